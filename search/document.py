"""The input of the index: a page's content and its link signals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path

# Gives the HTML of the page at a URL from some data directories, or "". Only the crawler's package can.
OriginalHtml = Callable[[Sequence[Path], str], str]

_EPOCH = datetime.fromtimestamp(0, UTC)


@dataclass(slots=True)
class Section:
    """A heading and the text under it. Newlines in `text` separate blocks; `text` omits the heading."""

    anchor: str = ""  # the URL fragment that leads here, without "#" and not percent-encoded
    heading: str = ""
    text: str = ""


def text_of(sections: Sequence[Section]) -> str:
    """Join the headings and text of the sections, in order."""
    return "\n".join(part for section in sections for part in (section.heading, section.text) if part)


def epoch_seconds(date: str | None) -> int | None:
    """Read an ISO 8601 date, which may be only a year or a month. Without a zone, it is in UTC."""
    if not date:
        return None
    try:
        moment = datetime.fromisoformat(date + {4: "-01-01", 7: "-01"}.get(len(date), ""))
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).timestamp())
    except (ValueError, OverflowError):
        return None


@lru_cache(4096)
def iso_date(seconds: int) -> str:
    """The reverse of `epoch_seconds`, in UTC. Midnight stands for a date without a time."""
    return (_EPOCH + timedelta(seconds=seconds)).isoformat().removesuffix("T00:00:00+00:00")


@dataclass(slots=True)
class Document:
    """A page's own content, without its menus and footers. The URL is its key."""

    url: str
    title: str = ""
    sections: Sequence[Section] = ()
    description: str = ""
    keywords: str = ""
    alt_text: str = ""  # one image a line
    language: str = ""  # a lower-case primary subtag such as "de"; empty if unknown
    filetype: str = "html"  # the usual suffix of its format, such as "pdf" or "docx"
    adult: bool = False  # by the page's own labels
    published: str | None = None  # ISO 8601
    modified: str | None = None
    nosnippet_text: str = ""  # searchable, but never shown
    max_snippet: int | None = None  # characters; with 0, the saved text is not shown either
    noarchive: bool = False  # the saved text is not shown
    unavailable_after: str | None = None  # ISO 8601; from then on, the page is not found
    boilerplate: str = ""  # doubtful text: it is found after all main text, and never shown
    has_chosen_text: bool = False  # the user gave its text, so none of that is taken for a template
    listing_signs: int = 0  # that it only lists or quotes other pages: 0, 1 or 2
    version_group: str = ""  # the same for all versions of a page, which are shown as one hit
    is_current_version: bool = True
    private_site: str = ""  # the `site_key` of the site whose readers alone may find it

    @property
    def text(self) -> str:
        return text_of(self.sections)

    @property
    def has_saved_text(self) -> bool:
        """Whether the page allows its stored text to be shown."""
        return not self.noarchive and self.max_snippet != 0


@dataclass(slots=True)
class LinkSignals:
    """A page's PageRank and inbound link text."""

    pagerank: float = 1.0  # scaled so that the mean page has 1
    anchors: Mapping[str, int] = field(default_factory=dict)  # link text -> how many pages use it
