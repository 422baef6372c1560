"""What a search returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

Span = tuple[int, int]


def pieces(text: str, marks: Sequence[Span]) -> Iterator[tuple[str, bool]]:
    """Split a text at its sorted marks. Yields each piece, and whether it is marked."""
    done = 0
    for start, end in marks:
        yield text[done:start], False
        yield text[start:end], True
        done = end
    yield text[done:], False


@dataclass(slots=True)
class SectionLink:
    """A further section of a hit that matches the query."""

    heading: str
    link: str


@dataclass
class Hit:
    """One page. Its text is as crawled: escape it for wherever it is shown."""

    url: str
    title: str
    score: float
    link: str  # the URL, with the fragment of the section that the snippet is from
    snippet: str = ""
    marks: Sequence[Span] = ()  # where the snippet matches, as slices of it
    heading: str = ""  # of the section that the snippet is from
    duplicates: Sequence["Hit"] = ()  # near-duplicates folded under this hit, without snippets
    explanation: Mapping[str, float] | None = None  # signal -> its share of the score
    has_saved_text: bool = True  # whether `Searcher.page` gives it; only a search with snippets finds out
    sections: Sequence[SectionLink] = ()  # best first; only a search with snippets finds them
    date: str | None = None  # ISO 8601: when the page was modified, or else published

    def as_json(self) -> dict[str, Any]:
        shown: dict[str, Any] = {
            "url": self.url,
            "link": self.link,
            "title": self.title,
            "snippet": self.snippet,
            "score": round(self.score, 6),
            "heading": self.heading,
            "date": self.date,
            "marks": self.marks,
            "sections": [{"heading": section.heading, "link": section.link} for section in self.sections],
            "duplicates": [{"url": duplicate.url, "title": duplicate.title} for duplicate in self.duplicates],
        }
        if self.explanation is not None:
            shown["explanation"] = self.explanation
        return shown


class _DeferredHits:
    """Stands for `Results.hits` while the instance has no such attribute, and sets it when it is read."""

    def __get__(self, results: "Results | None", _: type) -> list[Hit]:
        if results is None:
            raise AttributeError("hits")  # the field has no default
        hits = results.hits = results._load_hits()
        return hits


class _Deferring:
    """In a base class, these are no fields."""

    _load_hits: Callable[[], list[Hit]]
    if not TYPE_CHECKING:
        hits = _DeferredHits()


@dataclass
class Results(_Deferring):
    """One page of hits, best first."""

    query: str
    total: int  # exact; counts folded near-duplicates, and no banned or hidden page
    hits: list[Hit]
    more: bool = False  # whether a larger offset would give further hits
    corrected: str | None = None  # the query that was answered instead
    relaxed: bool = False  # whether the hits may lack some of the words
    hidden: int = 0  # matching pages that safe search left out
    missing_shards: int = 0  # of a cluster; they are down, so the hits and the total lack their pages
    suggestion: str | None = None  # a query to offer, which was not the one answered

    def defer_hits(self, load: Callable[[], list[Hit]]) -> None:
        """Load the hits when they are first read, since that can cost more than the search."""
        del self.hits
        self._load_hits = load

    def __reduce__(self) -> tuple[Any, ...]:
        return Results, tuple(getattr(self, field.name) for field in fields(self))

    def as_json(self) -> dict[str, Any]:
        return {
            "query": self.query,
            "total": self.total,
            "corrected": self.corrected,
            "suggestion": self.suggestion,
            "relaxed": self.relaxed,
            "hidden": self.hidden,
            "missing_shards": self.missing_shards,
            "more": self.more,
            "hits": [hit.as_json() for hit in self.hits],
        }


@dataclass(slots=True)
class Overview:
    """The number of searchable pages, in all and by each value of each filter."""

    pages: int
    facets: Mapping[str, Mapping[str, int]]  # filter -> value -> pages
    missing_shards: int = 0
    dated: int = 0  # pages that have a date

    @property
    def sites(self) -> Mapping[str, int]:
        return self.facets["site"]

    @property
    def languages(self) -> Mapping[str, int]:
        return self.facets["lang"]

    @property
    def filetypes(self) -> Mapping[str, int]:
        return self.facets["filetype"]
