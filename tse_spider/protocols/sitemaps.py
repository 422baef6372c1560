"""The URLs in a sitemap: XML, text, or an RSS or Atom feed, gzipped or not.

Real sitemaps are often not well-formed, with a bare `&` or a blank first line, so the locations are picked
out without an XML parser. That also leaves a document type's entities unexpanded.
"""

import html
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from gzip import BadGzipFile, GzipFile
from io import BytesIO
from itertools import chain, islice

from tse_spider.protocols.decoding import decoded
from tse_spider.protocols.urls import canonical

# The protocol's own limits.
MAX_SITEMAP_URLS = 50_000
MAX_SITEMAP_BYTES = 50 * 1024 * 1024

_RSS_1 = "http://purl.org/rss/1.0/"  # its namespace
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_LAYERS = 2  # a .gz file that the server compressed again
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_ROOT = re.compile(r"<(?P<prefix>[\w.-]{1,40}:|)(?P<name>\w+)")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});")
_ATTRIBUTE = re.compile(r"""\s(rel|href)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_ENTRY = re.compile(r"<(?:[\w.-]{1,40}:)?(?:url|sitemap|item|entry)[\s>]")
_DATE_TAGS = r"(?:[\w.-]{1,40}:)?(?:lastmod|updated|modified|pubDate|date)"
_LINE = re.compile(r"\S[^\r\n]*")
_URL_LINE = re.compile(r"\s*https?://\S+[ \t]*(?:[\r\n]|\Z)", re.IGNORECASE)


@dataclass(slots=True)
class Sitemap:
    pages: list[str] = field(default_factory=list)  # canonical URLs
    sitemaps: list[str] = field(default_factory=list)  # those that an index names
    left_out: int = 0  # entries past the limits; a lower bound if the file is past the limit on size
    text: str = field(default="", compare=False, repr=False)  # of an XML file, without comments

    def dates(self, url: str) -> dict[str, str]:
        """For each URL, its dates as they are written. `url` is that of the file."""
        dates: dict[str, str] = {}
        for entry in islice(_ENTRY.split(self.text), 1, MAX_SITEMAP_URLS + 1):
            places = chain(_texts(entry, r"(?:[\w.-]{1,40}:)?(?:loc|link)"), _alternates(entry, ""))
            if page := canonical(next(filter(None, places), ""), url):
                dates[page] = dates.get(page, "") + " ".join(_texts(entry, _DATE_TAGS))
        return dates


def read_sitemap(url: str, body: bytes) -> Sitemap | None:
    """Returns None if the body is not a sitemap."""
    body = _unzipped(body)
    is_cut = len(body) > MAX_SITEMAP_BYTES
    text = decoded(body[:MAX_SITEMAP_BYTES], url=url)
    entries: Iterator[str]
    if _URL_LINE.match(text):
        kind, entries = "urlset", (line[0] for line in _LINE.finditer(text))
    else:
        text = _COMMENT.sub("", text)
        root = _ROOT.search(text)
        kind, prefix = (root["name"], re.escape(root["prefix"])) if root else ("", "")
        if kind == "RDF" and _RSS_1 in text:
            kind, prefix = "rss", ""
        if kind not in ("urlset", "sitemapindex", "rss", "feed"):
            return None
        if kind == "feed":
            entries = _alternates(text, prefix)
        else:
            entries = _texts(text, prefix + ("link" if kind == "rss" else "loc"))
    resolved = (canonical(entry, url) for entry in islice(entries, MAX_SITEMAP_URLS) if entry)
    urls = list(dict.fromkeys(filter(None, resolved)))
    left_out = sum(1 for _ in islice(entries, 20 * MAX_SITEMAP_URLS)) + is_cut
    return Sitemap([], urls, left_out, text) if kind == "sitemapindex" else Sitemap(urls, [], left_out, text)


def _unzipped(body: bytes) -> bytes:
    for _ in range(_GZIP_LAYERS):
        if body.startswith(_GZIP_MAGIC):
            body = _gunzipped(body)
    return body


def _gunzipped(zipped: bytes) -> bytes:
    """Decompress up to the limit, or to where the file is cut or damaged."""
    stream, text = GzipFile(fileobj=BytesIO(zipped)), BytesIO()
    with suppress(EOFError, BadGzipFile, zlib.error):
        while text.tell() <= MAX_SITEMAP_BYTES and (part := stream.read1()):
            text.write(part)
    return text.getvalue()


def _texts(text: str, tag: str) -> Iterator[str]:
    """The text of each element with this tag. Images and videos have another prefix, and are left out."""
    location = rf"<{tag}\s*+>\s*+(?:<!\[CDATA\[([^<]*?)\]\]>|([^<]*+)(?=<))"
    for match in re.finditer(location, text):
        yield (match[1] or _unescaped(match[2] or "")).strip()


def _alternates(text: str, prefix: str) -> Iterator[str]:
    """The page URLs of an Atom feed, without enclosures and the feed's own URL."""
    for link in re.finditer(rf"<{prefix}link(\s[^<>]*+)", text):
        attributes = {name: value[1:-1] for name, value in _ATTRIBUTE.findall(link[1])}
        if attributes.get("rel", "alternate") == "alternate":
            yield _unescaped(attributes.get("href", ""))


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
