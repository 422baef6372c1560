"""What a crawl is asked to do, read from Scrapy's settings and checked before anything is touched."""

import json
import math
import re
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from search.common.files import replace_durably
from search.common.terminal import default_data
from search.errors import UsageError
from tse_spider import settings as project_settings
from tse_spider.frontier.options import SCOPES, CrawlOptions
from tse_spider.frontier.order import load_order

MAX_DELAY = 24 * 3600

_EMAIL = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(?:\.[\w-]+)*", re.ASCII)
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([^\x00-\x1f\x7f]*)", re.ASCII)
_OPTION_SETTINGS = {
    "depth": ("TSE_DEPTH", "DEPTH_LIMIT"),
    "max_pages": ("TSE_MAX_PAGES",),
    "scope": ("TSE_SCOPE",),
    "include": ("TSE_INCLUDE",),
    "exclude": ("TSE_EXCLUDE",),
    "delay": ("DOWNLOAD_DELAY",),
    "order": ("TSE_ORDER",),
    "allow_private": ("TSE_ALLOW_PRIVATE",),
    "avoid_traps": ("TSE_AVOID_TRAPS",),
    "max_url_length": ("URLLENGTH_LIMIT",),
    "max_redirects": ("REDIRECT_MAX_TIMES",),
}


@dataclass(frozen=True)
class CrawlConfig:
    data: Path
    options: CrawlOptions
    given: dict[str, Any]  # the options that this command names itself
    headers: dict[str, str]
    contact: str
    job_directory: Path | None
    checkpoint: float
    give_up_after: float
    retries: int
    parallel_requests: int
    obeys_robots: bool
    confirms_removals: bool

    def job(self) -> str:
        """The identity of the JOBDIR, which is all that the directory holds; empty without one."""
        if self.job_directory is None:
            return ""
        path = self.job_directory / "tse-job"
        if not path.exists():
            self.job_directory.mkdir(parents=True, exist_ok=True)
            replace_durably(path, uuid.uuid4().hex.encode())
        return path.read_text()


def read_config(settings: BaseSettings) -> CrawlConfig:
    _check_names(settings)
    headers = _headers(settings["TSE_HEADERS"])
    options = _options(settings, needs_headers=bool(headers))
    _check_scrapy_numbers(settings)
    contact = str(settings["TSE_CONTACT"] or "").strip()
    if contact and not _EMAIL.fullmatch(contact):
        raise UsageError(f"--contact (TSE_CONTACT) takes an email address, not {contact!r}")
    given = [
        name for name, names in _OPTION_SETTINGS.items() if any(_is_given(settings, each) for each in names)
    ]
    return CrawlConfig(
        data=Path(settings["TSE_DATA"] or default_data()),
        options=options,
        given={name: getattr(options, name) for name in given},
        headers=headers,
        contact=contact,
        job_directory=Path(settings["JOBDIR"]) if settings["JOBDIR"] else None,
        checkpoint=_number(settings, "TSE_CHECKPOINT", float, "--checkpoint", least=0.01),
        give_up_after=_number(settings, "TSE_PATIENCE", float),
        retries=_number(settings, "RETRY_TIMES", int),
        parallel_requests=_number(settings, "CONCURRENT_REQUESTS_PER_DOMAIN", int, least=1),
        obeys_robots=_flag(settings, "ROBOTSTXT_OBEY"),
        confirms_removals=_flag(settings, "TSE_CONFIRM_REMOVALS"),
    )


def _check_names(settings: BaseSettings) -> None:
    """A mistyped limit must not let the crawl run without it."""
    known = [name for name in vars(project_settings) if name.startswith("TSE_")]
    for name in map(str, settings):
        if name.startswith("TSE_") and name not in known:
            (nearest,) = get_close_matches(name, known, n=1, cutoff=0)
            raise UsageError(f"there is no setting {name}; the nearest is {nearest}")


def _check_scrapy_numbers(settings: BaseSettings) -> None:
    """Scrapy would meet a wrong one later, with a traceback."""
    for name, default in vars(default_settings).items():
        if type(default) in (int, float, bool) and _is_given(settings, name):
            if isinstance(default, bool) or name.endswith("_ENABLED"):
                _flag(settings, name)
            else:
                _number(settings, name, float, least=-1)


def _options(settings: BaseSettings, *, needs_headers: bool) -> CrawlOptions:
    if settings["TSE_SCOPE"] not in SCOPES:
        raise UsageError(f"--scope (TSE_SCOPE) takes {', '.join(SCOPES)}, not {settings['TSE_SCOPE']!r}")
    load_order(str(settings["TSE_ORDER"]))
    has_limit = settings["TSE_MAX_PAGES"] not in (None, "")
    return CrawlOptions(
        depth=_depth(settings),
        max_pages=_number(settings, "TSE_MAX_PAGES", int, "--max-pages", least=1) if has_limit else None,
        scope=settings["TSE_SCOPE"],
        include=_patterns(settings["TSE_INCLUDE"], "--include"),
        exclude=_patterns(settings["TSE_EXCLUDE"], "--exclude"),
        delay=_number(settings, "DOWNLOAD_DELAY", float, "--delay", most=MAX_DELAY),
        order=str(settings["TSE_ORDER"]),
        allow_private=_flag(settings, "TSE_ALLOW_PRIVATE"),
        avoid_traps=_flag(settings, "TSE_AVOID_TRAPS"),
        max_url_length=_number(settings, "URLLENGTH_LIMIT", int),
        max_redirects=_number(settings, "REDIRECT_MAX_TIMES", int),
        needs_headers=needs_headers,
    )


def _depth(settings: BaseSettings) -> int | None:
    if settings["TSE_DEPTH"] is None:
        return _number(settings, "DEPTH_LIMIT", int) or None
    if _is_given(settings, "DEPTH_LIMIT"):
        raise UsageError("give --depth or DEPTH_LIMIT, not both")
    return int(_number(settings, "TSE_DEPTH", int, "--depth"))


def _is_given(settings: BaseSettings, name: str) -> bool:
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["project"]


def _number(
    settings: BaseSettings,
    name: str,
    kind: Callable[[Any], float],
    option: str = "",
    least: float = 0,
    most: float = 1e12,
) -> Any:
    number = math.nan
    with suppress(ValueError, TypeError):
        number = kind(settings[name])
    if not least <= number <= most:
        label = f"{option} ({name})" if option else name
        noun = "a whole number" if kind is int else "a number"
        bound = f"up to {most:g}" if number > most else f"from {least:g} up"
        raise UsageError(f"{label} takes {noun} {bound}, not {settings[name]!r}")
    return number


def _flag(settings: BaseSettings, name: str) -> bool:
    try:
        return settings.getbool(name)
    except ValueError:
        raise UsageError(f"{name} takes 0 or 1, not {settings[name]!r}") from None


def _several(value: Any) -> list[str]:
    """A setting that holds one string, or several: as a list, a mapping, or either of them in JSON."""
    if isinstance(value, str) and value.startswith(('["', '{"')):
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, Mapping):
        return [f"{name}: {each}" for name, each in value.items()]
    return [value] if value and isinstance(value, str) else [str(each) for each in value or ()]


def _patterns(value: Any, option: str) -> tuple[str, ...]:
    for pattern in _several(value):
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise UsageError(f"{option} {pattern!r} is not a regular expression: {error}") from None
    return tuple(_several(value))


def _headers(value: Any) -> dict[str, str]:
    headers = {}
    for line in _several(value):
        header = _HEADER.fullmatch(line.strip())
        if header is None:  # not shown, since it may hold a secret
            raise UsageError("--header (TSE_HEADERS) takes 'NAME: VALUE' on one line")
        headers[header[1]] = header[2]
    return headers
