"""What a response's headers say about its document. The document's own markup comes first."""

import re

from tse_spider.extract.content import Content, Link, RawDocument
from tse_spider.extract.strings import primary_language
from tse_spider.protocols.urls import canonical

MAX_REFRESH_SECONDS = 10  # a later refresh is a time-out or a slide show, not a redirect

_LINK = re.compile(r"""<([^<>]*+)>((?:[^<,"]++|"[^"]*+")*+)""")  # RFC 8288
_REL = re.compile(r""";\s*rel\s*=\s*(?:"([^"]*)"|([^\s;]*))""")
_REFRESH = re.compile(
    r"""\s*(\d{1,9})?[\d.]*+[\s;,]++(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.IGNORECASE | re.DOTALL
)


def apply_headers(document: RawDocument, content: Content) -> None:
    url = document.url
    content.obey(document.header_values("x-robots-tag"))
    for value in document.header_values("content-language"):
        content.language = content.language or primary_language(value)
    for value in document.header_values("refresh"):
        content.refresh = content.refresh or refresh_target(value, url, url)
    for href, parameters in _LINK.findall(",".join(document.header_values("link"))):
        rel = _REL.search(parameters := parameters.lower())
        relations = (rel[1] or rel[2] or "").split() if rel else []
        if "canonical" in relations:
            content.canonical = content.canonical or canonical(href, url)
        elif "alternate" in relations and "hreflang" in parameters:
            target = canonical(href, url)
            if target and target != url and all(link.url != target for link in content.links):
                content.links.append(Link(target, navigation=True))


def refresh_target(value: str, url: str, base: str) -> str | None:
    """Where a `Refresh` header or meta tag redirects the page at `url`, if it does."""
    match = _REFRESH.match(value)
    if match is None or int(match[1] or 0) > MAX_REFRESH_SECONDS:
        return None
    written = match[2] or match[3] or match[4]
    target = canonical(written, base) if written else None
    return target if target != url else None
