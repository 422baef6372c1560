"""The records that an import format yields."""

from dataclasses import dataclass

from search.common.wording import whole_number
from tse_spider.extract.content import Content
from tse_spider.store.pages import RawResponse

MAX_RECORD_BYTES = 64 << 20
MAX_DEPTH = 1_000_000
TOO_LARGE = f"larger than {MAX_RECORD_BYTES >> 20} MB"


@dataclass(slots=True)
class Capture:
    """A page as it was served."""

    url: str
    raw: RawResponse
    depth: int = 0
    is_dated: bool = False  # `raw.fetched` is when it was served, not just when its file was written


@dataclass(slots=True)
class TextRecord:
    """A page of which only the text is known."""

    url: str
    content: Content
    depth: int
    written: float


@dataclass(slots=True)
class RevisitRecord:
    """A URL that served the same bytes as another."""

    url: str
    same_as: str
    depth: int
    fetched: float


@dataclass(slots=True)
class Redirect:
    url: str
    target: str
    is_permanent: bool


@dataclass(slots=True)
class Skipped:
    """A valid record of something that a crawl would not store either."""

    reason: str


@dataclass(slots=True)
class BadRecord:
    place: str  # the file, and the line or record in it
    cause: str


Record = Capture | TextRecord | RevisitRecord | Redirect | Skipped | BadRecord


def depth_in(text: str) -> int | None:
    """None unless the text is a whole number that a depth can be."""
    return whole_number(text.strip(), most=MAX_DEPTH)
