"""The options of a crawl. Each is one field here, and its flag, setting and remembered value follow."""

from dataclasses import dataclass, replace
from typing import Self

from search.common.config.values import switch
from tse_spider.options import parsers
from tse_spider.options.declaration import option, options_in
from tse_spider.options.secrets import Pairs, is_public_header

MAX_DELAY = 24 * 3600


@dataclass(frozen=True, slots=True, kw_only=True)
class CrawlOptions:
    """The options that are remembered with a seed. One that an older store lacks has its default."""

    depth: int | None = option(  # without TSE_DEPTH, DEPTH_LIMIT decides; None is no limit
        None,
        parsers.number(int),
        "N",
        "follow at most N links from a seed; 0 is the seeds only (default: 500)",
    )
    max_pages: int | None = option(
        None, parsers.number(int, least=1), "N", "stop when this pass has stored N pages", resumes=True
    )
    scope: str = option(
        "directory",
        parsers.choice("directory", "host", "domain", "web"),
        "SCOPE",
        "how far to go: directory (the default), host, domain or web",
    )
    include: tuple[str, ...] = option(
        (), parsers.patterns, "REGEX", "follow only URLs that match one of these"
    )
    exclude: tuple[str, ...] = option((), parsers.patterns, "REGEX", "leave out URLs that match")
    content: tuple[str, ...] = option(
        (), parsers.selectors, "SELECTOR", "CSS for the main text; rarely needed", extracts=True
    )
    remove: tuple[str, ...] = option(
        (), parsers.selectors, "SELECTOR", "CSS for what to leave out of the text", extracts=True
    )
    render: str = option(
        "auto",
        parsers.choice("auto", "always", "never"),
        "WHEN",
        "run a page's scripts: auto (the default; if it needs them), always or never",
    )
    delay: float = option(
        1.0,
        parsers.number(float, most=MAX_DELAY),
        "SECONDS",
        "least gap between requests to a host (default: 1); 0 for your own",
        setting="DOWNLOAD_DELAY",
        resumes=True,
    )
    order: str = option(
        "breadth", str, "ORDER", "breadth (the default), depth, inlinks or the path of a class", resumes=True
    )
    allow_private: bool = option(
        False, switch, help="also fetch from non-public addresses that no seed names"
    )
    ignore_robots: bool = option(
        False, switch, help="the seed's site is yours: ignore its robots.txt, noindex and nofollow"
    )
    base_url: str = option("", parsers.base_url, "URL", "for a folder: the address at which it is published")
    keep_views: bool = option(
        False, switch, help="also fetch and keep views that add nothing, such as sorted lists"
    )
    avoid_traps: bool = option(True, switch)
    max_url_length: int = option(2083, parsers.number(int), setting="URLLENGTH_LIMIT")
    max_redirects: int = option(20, parsers.number(int), setting="REDIRECT_MAX_TIMES")
    login: str = option("", str, "URL", "sign in through the form at this URL")
    cookies: str = option("", parsers.absolute_path, "FILE", "send the cookies in this cookies.txt")
    headers: Pairs = ()  # those of --header that hold no secret, or take it from the environment
    login_fields: Pairs = ()  # the same, of --login-field
    needs_headers: bool = False  # another --header or --login-field was given, and could not be stored
    http_auth: bool = False  # HTTPAUTH_USER is set

    @property
    def is_logged_in(self) -> bool:
        """Whether the crawl has credentials."""
        has_secret_header = not all(is_public_header(name) for name, _ in self.headers)
        return bool(self.needs_headers or has_secret_header or self.login or self.cookies or self.http_auth)

    def extraction(self) -> dict[str, object]:
        """The options that change what is extracted from a page."""
        return {each.name: getattr(self, each.name) for each in options_in(CrawlOptions) if each.extracts}

    def can_resume(self, earlier: Self) -> bool:
        """Whether a frontier that was built with the earlier options is right for these."""
        free = {each.name: getattr(self, each.name) for each in options_in(CrawlOptions) if each.resumes}
        return self == replace(earlier, **free)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The options that hold for one run, whatever its seeds."""

    contact: str = option(
        "", parsers.email, "EMAIL", "sent to sites; needed once for any site on another machine"
    )
    headers: tuple[tuple[str, str], ...] = option(
        (),
        parsers.headers,
        "'NAME: VALUE'",
        "send to the seeds' origins only; ${NAME} is read from the environment",
        flag="--header",
    )
    login_fields: tuple[tuple[str, str], ...] = option(
        (),
        parsers.form_fields,
        "NAME=VALUE",
        "a field of the login form; ${NAME} is read from the environment",
        flag="--login-field",
    )
    checkpoint: float = option(
        3.0, parsers.number(float, least=0.01), "SECONDS", "most work that a power cut can cost (default: 3)"
    )
    full: bool = option(False, switch, help="fetch every page in full, with no conditional request")
    confirm_removals: bool = option(
        False, switch, help="accept the changes that are held back because they lose much of a site"
    )
    give_up_after: float = option(60.0, parsers.number(float), setting="TSE_PATIENCE")  # seconds of failures
    browser: str = option("", str)  # the program; by default, a Chromium that is found on the machine
    browser_sandbox: bool = option(True, switch)
    render_timeout: float = option(30.0, parsers.number(float, least=0.1))  # seconds for a page's scripts
    retries: int = option(2, parsers.number(int), setting="RETRY_TIMES")
    parallel_requests: int = option(  # to one host, if its delay is 0
        16, parsers.number(int, least=1), setting="CONCURRENT_REQUESTS_PER_DOMAIN"
    )
    obeys_robots: bool = option(True, switch, setting="ROBOTSTXT_OBEY")
    robots_agent: str | None = option(None, parsers.product_token, setting="ROBOTSTXT_USER_AGENT")
    follows_redirects: bool = option(True, switch, setting="REDIRECT_ENABLED")
    retries_enabled: bool = option(True, switch, setting="RETRY_ENABLED")
    slots: tuple[parsers.Slot, ...] = option((), parsers.slots, setting="DOWNLOAD_SLOTS")


OPTIONS = (*options_in(CrawlOptions), *options_in(RunOptions))
