"""Which seeds a run crawls, with which options and credentials."""

from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from search.common.loopback import is_loopback
from search.common.terminal import say
from search.errors import TseError, UsageError
from tse_spider.crawl.config import CrawlConfig
from tse_spider.credentials import Credentials, read_credentials
from tse_spider.frontier.passes import options_of
from tse_spider.options import CrawlOptions
from tse_spider.options.secrets import storable_fields, storable_headers
from tse_spider.protocols.file_urls import is_file_url, path_of
from tse_spider.protocols.urls import host
from tse_spider.store.history import Pass

_CREDENTIAL_OPTIONS = ("login", "cookies")


class SeedGroup(NamedTuple):
    seeds: list[str]
    options: CrawlOptions
    credentials: Credentials = Credentials()
    full: bool = False
    confirms_removals: bool = False


def named_groups(config: CrawlConfig, seeds: list[str]) -> list[SeedGroup]:
    """The seeds that a command names: one group for all that are on the web, and one for each folder."""
    folders, sites = list(filter(is_file_url, seeds)), list(filterfalse(is_file_url, seeds))
    if config.options.base_url and len(folders) != 1:
        raise UsageError("--base-url is the address of one folder, as in: tse crawl FOLDER --base-url URL")
    for folder in folders:
        if Path(path_of(folder)).resolve().is_relative_to(config.data.resolve()):
            raise UsageError(f"{path_of(folder)} is inside the data directory; choose another --data")
    groups = [SeedGroup([folder], replace(config.options, login="", cookies="")) for folder in folders]
    if sites:
        groups.insert(0, _with_given_credentials(config, sites, replace(config.options, base_url="")))
    return _with_switches(config, groups)


def remembered_groups(config: CrawlConfig, passes: list[Pass]) -> list[SeedGroup]:
    """Every remembered seed with its own options, changed only by those that this command gives."""
    if not passes:
        raise UsageError(f"{config.data} remembers no seed; name one: tse crawl URL")
    if "base_url" in config.given:
        raise UsageError("name the folder that --base-url is for")
    if "delay" in config.given and len(passes) > 1:
        raise UsageError("name the seeds that --delay is for")
    for_all = {name: value for name, value in config.given.items() if name not in _CREDENTIAL_OPTIONS}
    gives_credentials = config.headers or config.login_fields or for_all != config.given
    recipient = _recipient(passes) if gives_credentials else None
    groups, skips = [], []
    for each in passes:
        options = replace(options_of(each), **(config.given if each is recipient else for_all))
        if each is recipient:
            groups.append(_with_given_credentials(config, each.seeds, options))
        elif options.needs_headers:
            flag = "--login-field" if options.login else "--header"
            skips.append(
                f"skipped {each.seeds[0]}: it needs {flag} again, as secrets are not stored;"
                " a value with ${NAME} is remembered"
            )
        else:
            groups.append(SeedGroup(each.seeds, options, read_credentials(each.seeds, options)))
    if not groups:
        raise TseError("; ".join(skips))
    for skip in skips:
        say(f"tse: {skip}")
    return _with_switches(config, groups)


def _with_switches(config: CrawlConfig, groups: list[SeedGroup]) -> list[SeedGroup]:
    return [each._replace(full=config.full, confirms_removals=config.confirm_removals) for each in groups]


def _recipient(passes: list[Pass]) -> Pass:
    """The only pass that credentials which are given without seeds can be meant for."""
    needing = [each for each in passes if options_of(each).needs_headers]
    having = [each for each in passes if options_of(each).is_logged_in or options_of(each).headers]
    candidates = needing or having
    if len(candidates) != 1:
        raise UsageError("name the seeds that --header, --login or --cookies is for")
    return candidates[0]


def _with_given_credentials(config: CrawlConfig, seeds: list[str], options: CrawlOptions) -> SeedGroup:
    """The options gain the given values that may be stored; the others go only into the credentials."""
    given_headers = tuple((name.title(), value) for name, value in config.headers)
    headers = dict(options.headers) | dict(storable_headers(given_headers))
    fields = dict(options.login_fields) | dict(storable_fields(config.login_fields))
    has_unstored = bool(dict(given_headers).keys() - headers or dict(config.login_fields).keys() - fields)
    options = replace(
        options,
        headers=tuple(headers.items()),
        login_fields=tuple(fields.items()),
        needs_headers=has_unstored,
    )
    return SeedGroup(seeds, options, read_credentials(seeds, options, given_headers, config.login_fields))


def check_contact(groups: list[SeedGroup], contact: str) -> None:
    require_contact(groups, contact)
    if not contact and any(group.options.scope == "web" for group in groups):
        say("tse: without --contact, links that leave this machine are not followed")


def require_contact(groups: list[SeedGroup], contact: str) -> None:
    if contact:
        return
    for group in groups:
        named = filter(None, (*filterfalse(is_file_url, group.seeds), group.options.login))
        if remote := next((url for url in named if not is_loopback(host(url))), None):
            raise UsageError(
                f"{remote} is on another machine, so its owner must be able to reach you:"
                " add --contact EMAIL (or -s TSE_CONTACT=EMAIL), or put contact in tse.toml"
            )
