"""What reading a fetched page yields."""

from dataclasses import dataclass, field

from search.document import Section
from search.errors import TseError

_LITTLE_TEXT = 1000  # characters; past this, a page is more than a login form or a note on where it moved


class UnreadableError(TseError):
    """The page cannot be indexed. `reason` is the short name under which reports count it."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


@dataclass(slots=True)
class Link:
    url: str  # canonical, http or https, without a fragment
    text: str = ""
    navigation: bool = False  # in a menu, breadcrumb or footer
    nofollow: bool = False


@dataclass(slots=True)
class Content:
    """The fields shared with `search.document.Document` mean the same as there."""

    title: str = ""
    sections: list[Section] = field(default_factory=list)
    description: str = ""
    keywords: str = ""
    alt_text: str = ""
    language: str = ""
    filetype: str = "html"
    adult: bool = False
    links: list[Link] = field(default_factory=list)  # one for each distinct URL and text, frames included
    links_left_out: int = 0  # past the limit on links per page
    canonical: str | None = None  # rel=canonical
    refresh: str | None = None  # where a meta refresh redirects to
    noindex: bool = False
    nofollow: bool = False
    needs_javascript: bool = False
    asks_for_password: bool = False

    @property
    def has_little_text(self) -> bool:
        return sum(len(section.text) for section in self.sections) < _LITTLE_TEXT

    @property
    def is_login_wall(self) -> bool:
        return self.asks_for_password and self.has_little_text
