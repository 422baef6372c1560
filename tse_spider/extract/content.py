"""The input, the result and the error of every reader."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from search.document import Section, epoch_seconds
from search.errors import TseError
from tse_spider.protocols.decoding import decoded
from tse_spider.protocols.directives import robots_directives

RENDERED_HEADER = "x-tse-rendered"  # marks a body that the browser drew; the value says what it lacked

_TODAY = 36 * 3600  # seconds since the start of a day, in any time zone
_LITTLE_TEXT = 1000  # characters; past this, a page is more than a login form or a note on where it moved


class UnreadableError(TseError):
    """The page cannot be indexed. `reason` is the short name under which reports count it."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


@dataclass(frozen=True, slots=True)
class Selectors:
    """The CSS selectors of `--content` and `--remove`."""

    content: tuple[str, ...] = ()
    remove: tuple[str, ...] = ()


NO_SELECTORS = Selectors()


@dataclass(slots=True)
class RawDocument:
    url: str  # canonical
    body: bytes
    content_type: str
    headers: list[tuple[str, str]]  # with names in lower case
    selectors: Selectors = NO_SELECTORS
    converted_html: str = ""  # set by a reader that converts the document to HTML

    @classmethod
    def of(
        cls,
        url: str,
        body: bytes,
        content_type: str,
        headers: Iterable[tuple[str, str]],
        selectors: Selectors,
    ) -> Self:
        return cls(url, body, content_type, [(name.lower(), value) for name, value in headers], selectors)

    def header(self, name: str) -> str:
        return next(iter(self.header_values(name)), "")

    def header_values(self, name: str) -> list[str]:
        return [value for header, value in self.headers if header == name]

    def text(self) -> str:
        """The body, decoded as a browser decodes it. Binary data is refused, but not a stray control byte."""
        text = decoded(self.body, self.content_type, self.url)
        start = text[:1024]
        controls = sum(map(start.count, "\0\1\2\3\4\5\6"))
        if controls > max(3, len(start) // 100) and not start.startswith(("<!", "<h", "<?")):
            raise UnreadableError("content-type", "the body is binary data, not text")
        return text


@dataclass(slots=True)
class Link:
    url: str  # canonical, http or https, without a fragment other than a hash route
    text: str = ""
    navigation: bool = False  # in a menu, breadcrumb or footer
    nofollow: bool = False
    control: str = ""  # what its markup says that it does, such as "POST" or "confirm"; see html/controls.py


@dataclass(slots=True)
class Content:
    """What a reader found. A field that `search.document.Document` also has means the same as there."""

    title: str = ""
    sections: list[Section] = field(default_factory=list)
    boilerplate: str = ""  # doubtful text that is not in `sections`, one block a line; never to be shown
    heading: str = ""  # the main heading
    site_name: str = ""  # the part of the title that was left out
    has_chosen_text: bool = False
    listing_signs: int = 0
    description: str = ""
    keywords: str = ""
    alt_text: str = ""  # of images; also the other reading of each word that may be one word or two
    published: str | None = None
    modified: str | None = None
    language: str = ""
    filetype: str = "html"
    adult: bool = False
    links: list[Link] = field(default_factory=list)  # one for each distinct URL and text, frames included
    links_left_out: int = 0  # past the limit on links per page
    canonical: str | None = None  # rel=canonical
    refresh: str | None = None  # where a Refresh header or meta tag redirects to
    noindex: bool = False
    nofollow: bool = False
    nosnippet_text: str = ""
    max_snippet: int | None = None
    noarchive: bool = False
    unavailable_after: str | None = None
    not_found: bool = False  # an error page, whatever its status
    needs_javascript: bool = False
    asks_for_password: bool = False

    def obey(self, robots_tags: Sequence[str]) -> None:
        """Add the directives of `robots` meta tags or `X-Robots-Tag` headers. The strictest wins."""
        if robots_tags:
            for name, new in robots_directives(robots_tags)._asdict().items():
                known = [value for value in (getattr(self, name), new) if value is not None]
                setattr(self, name, any(known) if isinstance(new, bool) else min(known, default=None))

    def keep_dates_of(self, earlier: "Content") -> None:
        """Given the same text as earlier, do not believe a date of today: many pages print the clock."""
        for name in ("published", "modified"):
            moment = epoch_seconds(getattr(self, name))
            if moment and getattr(earlier, name) and time.time() - moment < _TODAY:
                setattr(self, name, getattr(earlier, name))

    @property
    def has_little_text(self) -> bool:
        texts = (self.nosnippet_text, self.boilerplate, *(section.text for section in self.sections))
        return sum(map(len, texts)) < _LITTLE_TEXT

    @property
    def is_login_wall(self) -> bool:
        return self.asks_for_password and self.has_little_text
