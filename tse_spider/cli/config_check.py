"""Checks all of `tse.toml`, so that any command refuses a mistake, and not only the one that it is for."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import search.cli
import search.web.cli
from search.common.config import SITE_KEYS, TOKEN_KEYS, Config, values
from search.common.config.table import Table, UnsetVariableError
from tse_spider.crawl.seeds import seed_url
from tse_spider.crawl.site_specs import configured_sites, run_settings
from tse_spider.options.config_file import (
    CRAWL_KEYS,
    cluster_options,
    refresh_in,
    setting_readers,
    settings_in,
)

_FOR_SITES = (*CRAWL_KEYS, "refresh", "set")
_TOP_ONLY = ("data", "seeds", "shards", "ray")
_TABLES = ("site", "token", "search", "serve", "index", "report", "export")


def check_config(config: Config) -> None:
    """A value that needs an unset variable passes here, and is refused by the command that uses it."""
    root, searching, serving = config.root, search.cli.create_parser(), search.web.cli.create_parser()
    _refuse_wrong_keys(
        {
            "above the first table": ([root], (*_TOP_ONLY, *_FOR_SITES, *_TABLES)),
            "under a [[site]]": (root.tables("site"), (*SITE_KEYS, *_FOR_SITES)),
            "under [search]": ([root.table("search")], searching.known_keys()),
            "under [serve]": ([root.table("serve")], serving.known_keys()),
            "under a [[token]]": (root.tables("token"), TOKEN_KEYS),
        }
    )
    checks: list[Callable[[], object]] = [partial(root.read, "data", values.texts, ())]
    checks.append(partial(cluster_options, root))
    for table in (root, *(site.table for site in config.sites)):
        checks += [partial(refresh_in, table), *setting_readers(table)]
    for parser in (searching, serving):
        table = parser.table_of(config)
        checks += [partial(parser.words_for, table, key) for key in parser.table_keys()]
    for check in checks:
        with suppress(UnsetVariableError):
            check()


def _refuse_wrong_keys(places: dict[str, tuple[list[Table], Sequence[str]]]) -> None:
    """Each place has its tables and their keys. A key that belongs in another place is directed there."""
    for tables, known in places.values():
        for table in tables:
            for key in (key for key in table.values if key not in known):
                if homes := [place for place, (_, keys) in places.items() if key in keys]:
                    raise table.error(key, f"{key} does not belong here; move it {' or '.join(homes)}")
            table.refuse_unknown(known)


def check_for_service(config: Config) -> None:
    """A service must not take up a file that it cannot follow, so every variable must be set."""
    check_config(config)
    config.tokens()
    run_settings(config, configured_sites(config))
    for table in (config.root, *(site.table for site in config.sites)):
        for key in ("header", "login-field"):
            table.read(key, str, "")
        for key in filter(table.__contains__, ("set", "order")):
            table.read(key, partial(_try_settings, table, key), None)
    for site in config.sites:
        site.table.read("login", seed_url, "")
        if len({key for key in ("login", "login-field") if key in site.table or key in config.root}) == 1:
            raise site.table.error(None, "login and login-field go together; give both")
        if "base-url" in site.table and not site.url.startswith("/"):
            raise site.table.error("base-url", "base-url is for a folder")


def _try_settings(table: Table, key: str, value: object) -> None:
    """Check a key that only the crawler can judge. Importing the crawler is slow."""
    from tse_spider.crawl.config import read_config
    from tse_spider.runner import command_settings

    read_config(command_settings(settings_in(replace(table, values={key: value}))))
