"""Normalises URLs by the WHATWG rules, and removes the parts that do not identify a page."""

import re

from can_ada import URL, parse

MAX_URL_LENGTH = 8192  # servers refuse longer ones

_SCHEMES = ("http:", "https:")
_LOCAL = "file:///"

# Only names that never select content: `ref`, `id` and `sid` often do.
_TRACKING = (
    r"utm_\w+|mtm_\w+|pk_(?:campaign|kwd|source|medium)|_ga|_gl|_hsenc|_hsmi|__hs(?:sc|tc|fp)"
    r"|gclid|gclsrc|gbraid|wbraid|gad_source|srsltid|dclid|fbclid|msclkid|yclid|twclid|ttclid|igshid"
    r"|mc_cid|mc_eid|mkt_tok"
)
_SESSION = r"jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid"
_SESSION_IF_A_TOKEN = r"(?:sid|sessid|session_?id)=(?=\d*[a-z])[\w-]{20,}$"
_NOISE_PARAMETER = re.compile(rf"(?:{_TRACKING}|{_SESSION})(?:=|$)|{_SESSION_IF_A_TOKEN}", re.IGNORECASE)
_PATH_SESSION = re.compile(r";jsessionid=[^/;]*", re.IGNORECASE)
_ROUTE = re.compile(r"#(?:!/?+|/)[^/]")  # `#/` and `#!` alone are the document's own page
_MAY_HOLD_NOISE = re.compile("[#@;?]")


def canonical(url: str, base: str | None = None) -> str | None:
    """The absolute URL without credentials, tracking and session parameters, or a fragment.

    A hash route, such as `#/guide` or `#!guide`, names a page, so it stays.

    Escapes and the order of parameters stay as written, since a server may depend on either.
    Returns None unless it is a valid http or https URL within MAX_URL_LENGTH. Only a base that is itself a
    file: URL can also give one of those, so nothing on the web can name a local file.
    """
    parsed = _parse(url, base)
    if parsed is None:
        return None
    url = parsed.href
    if not url.startswith(_SCHEMES) and not (base and base.startswith(_LOCAL) and url.startswith(_LOCAL)):
        return None
    if _MAY_HOLD_NOISE.search(url):
        url = _without_noise(parsed)
    return url if len(url) <= MAX_URL_LENGTH else None


def stored_url(url: str) -> str | None:
    """The canonical URL of a page in an exported file, where a file: URL is only a name."""
    return canonical(url, _LOCAL if url.startswith(_LOCAL) else None)


def _without_noise(parsed: URL) -> str:
    route = parsed.hash if _ROUTE.match(parsed.hash) and parsed.protocol != "file:" else ""
    parsed.hash = parsed.username = parsed.password = ""
    if ";" in parsed.pathname:
        parsed.pathname = _PATH_SESSION.sub("", parsed.pathname)
    page, _, query = parsed.href.partition("?")
    query = "&".join(pair for pair in query.split("&") if not _NOISE_PARAMETER.match(pair))
    return f"{page}?{query}{route}" if query else page + route


def without_route(url: str) -> str:
    """The URL of the document whose scripts draw this page."""
    return url.partition("#")[0]


def _parse(url: str, base: str | None) -> URL | None:
    if len(url) > MAX_URL_LENGTH:
        return None
    try:
        return parse(url) if base is None else parse(base) + url
    except (ValueError, TypeError):  # the binding raises TypeError for a lone surrogate
        return None


def origin(url: str) -> str:
    """The scheme, host and port of a canonical URL, as in `https://example.org:8443`."""
    return url[: url.index("/", len("http://") + (url[4] == "s"))]


def authority(url: str) -> str:
    """The host with its port. The http and https spellings of a site share it."""
    return origin(url).partition("//")[2]


def host(url: str) -> str:
    """The host of a canonical URL, without its port. An IPv6 address keeps its brackets."""
    return parse(url).hostname
