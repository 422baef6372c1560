"""The crawl options in `tse.toml`. Those at its top hold for every site that does not give its own."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from search.common.config import values
from search.common.config.table import Table
from tse_spider.options import OPTIONS, parsers
from tse_spider.options.declaration import Option

DEFAULT_REFRESH = 24 * 3600.0
CRAWL_KEYS = {option.flag[2:]: option for option in OPTIONS if option.flag}

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 24 * 3600}
_DURATION = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?([smhd])", re.ASCII)
_HOLD_SECRETS = (parsers.headers, parsers.form_fields)  # their variables are read at each crawl


class ClusterOptions(NamedTuple):
    shards: int | None
    ray: str | None


def cluster_options(table: Table) -> ClusterOptions:
    shards = table.read("shards", lambda value: int(parsers.number(int, least=1)(values.scalar(value))), None)
    return ClusterOptions(shards, table.read("ray", values.text, None))


def duration(value: Any) -> float:
    """The seconds in a duration such as "6h"."""
    found = _DURATION.fullmatch(str(value).strip().lower())
    if not found or (seconds := float(found[1]) * _UNITS[found[2]]) < 1:
        raise ValueError(f'takes a second or more, with s, m, h or d, as in "6h", not {value!r}')
    return seconds


def refresh_in(table: Table, default: float = DEFAULT_REFRESH) -> float:
    return table.read("refresh", duration, default)


def setting_readers(table: Table) -> list[Callable[[], dict[str, object]]]:
    """For each crawl option in the table, a function that validates it and returns it as Scrapy settings."""
    readers: list[Callable[[], dict[str, object]]] = [partial(table.read, "set", _scrapy_settings, {})]
    for key, option in CRAWL_KEYS.items():
        expands = option.parse not in _HOLD_SECRETS
        readers.append(partial(table.read, key, partial(_setting, table, option), {}, expands=expands))
    return readers


def settings_in(table: Table) -> dict[str, object]:
    return {name: value for read in setting_readers(table) for name, value in read().items()}


def _setting(table: Table, option: Option, value: Any) -> dict[str, object]:
    if isinstance(option.default, bool):
        value = values.switch(value)
    elif isinstance(value, dict) and option.parse in _HOLD_SECRETS:
        value = {name: values.scalar(each) for name, each in value.items()}
    elif isinstance(option.default, tuple):
        value = list(values.texts(value))
    elif option.parse is parsers.absolute_path:
        value = str(table.path(values.text(value)))
    else:
        value = values.scalar(value)
    option.parse(value)
    return {option.setting: value}


def _scrapy_settings(value: Any) -> dict[str, object]:
    if not isinstance(value, dict):
        raise ValueError("takes Scrapy's settings, as in { DOWNLOAD_TIMEOUT = 60 }")
    return value
