"""Serve the search page, the API and the widget."""

import re
from argparse import ArgumentTypeError
from functools import partial
from urllib.parse import SplitResult, urlsplit

from search.common.arguments import Parser
from search.common.wording import whole_number
from search.web.options import ServerOptions

MAX_WORKERS = 256
DEFAULT_PORTS = {"http": 80, "https": 443}


def parse_options(argv: list[str]) -> ServerOptions:
    return ServerOptions(**vars(create_parser().parse_args(argv)))


def create_parser() -> Parser:
    defaults = ServerOptions(data=())
    parser = Parser("serve", __doc__)
    parser.add_many_data()
    add = parser.add_argument
    add("--host", default=defaults.host, help="the address to listen on (default: %(default)s)")
    add("--port", type=port, default=defaults.port, help="0 picks a free one (default: %(default)s)")
    add(
        "--workers",
        type=partial(_number, least=1, most=MAX_WORKERS),
        default=defaults.workers,
        metavar="N",
        help="processes (default: 1)",
    )
    add("--title", default=defaults.title, help="the name on the page and in browsers")
    add("--public-url", type=public_url, metavar="URL", help="the address behind a reverse proxy")
    add(
        "--groups-header",
        type=_header_name,
        metavar="NAME",
        help="the header in which a proxy on this machine lists the visitor's groups",
    )
    add(
        "--allow-origin",
        type=origin,
        action="append",
        default=[],
        dest="origins",
        metavar="ORIGIN",
        help="let pages of this origin read results, as the widget does; repeatable; * is any origin",
    )
    add(
        "--safe-search",
        choices=("on", "off", "always"),
        default=defaults.safe_search,
        help="on and off are defaults that a query can override; always is not (default: %(default)s)",
    )
    add(
        "--no-learning",
        action="store_false",
        dest="learning",
        help="record no queries or clicks, and rank without earlier clicks",
    )
    return parser


def port(text: str) -> int:
    return _number(text, 0, 65_535)


def origin(text: str) -> str:
    """The origin of a URL, spelled as browsers send it."""
    if text == "*":
        return text
    url = _http_url(text)
    authority = url.netloc.lower().removesuffix(f":{DEFAULT_PORTS[url.scheme]}")
    return f"{url.scheme}://{authority.encode('idna').decode()}"


def public_url(text: str) -> str:
    path = _http_url(text).path
    return f"{origin(text)}{path.rstrip('/')}/"


def _header_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", text):
        raise ArgumentTypeError(f"{text!r} is not the name of a header, such as X-Forwarded-Groups")
    return text


def _number(text: str, least: int, most: int) -> int:
    if (number := whole_number(text, least, most)) is None:
        raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
    return number


def _http_url(text: str) -> SplitResult:
    url = urlsplit(text)
    if url.scheme not in DEFAULT_PORTS or not url.hostname or "*" in url.netloc:
        raise ArgumentTypeError(f"{text!r} is not an address such as https://example.com")
    return url
