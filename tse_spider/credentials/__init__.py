"""The credentials of a crawl: headers, cookies and a login form's fields. They are kept in memory only."""

from dataclasses import dataclass, field
from pathlib import Path

from search.common.config.table import expanded
from search.errors import UsageError
from tse_spider.credentials.cookies_file import GivenCookie, read_cookies_file
from tse_spider.options import CrawlOptions
from tse_spider.options.secrets import Pairs
from tse_spider.protocols.urls import origin


@dataclass(frozen=True)
class Credentials:
    """The credentials of one group of seeds, with every variable and file read."""

    headers: Pairs = field(default=(), repr=False)
    cookies: tuple[GivenCookie, ...] = field(default=(), repr=False)
    login_url: str = ""
    login_fields: Pairs = field(default=(), repr=False)


def read_credentials(
    seeds: list[str], options: CrawlOptions, headers: Pairs = (), fields: Pairs = ()
) -> Credentials:
    """`headers` and `fields` are those that the command gives; they replace stored ones of the same name."""
    all_headers = dict((*options.headers, *headers))
    all_fields = dict((*options.login_fields, *fields))
    if bool(all_fields) != bool(options.login):
        raise UsageError("--login URL and --login-field NAME=VALUE go together; give both")
    cookies = read_cookies_file(Path(options.cookies)) if options.cookies else []
    origins = set(map(origin, seeds))
    wanted = [cookie for cookie in cookies if any(map(cookie.is_for, origins))]
    if options.cookies and not wanted:
        raise UsageError(f"{options.cookies} has no unexpired cookie for {origin(seeds[0])}; export it again")
    return Credentials(
        tuple((name, expanded(value, f"--header for {seeds[0]}")) for name, value in all_headers.items()),
        tuple(wanted),
        options.login,
        tuple((name, expanded(value, f"--login-field for {seeds[0]}")) for name, value in all_fields.items()),
    )
