"""Text analysis, the index, queries, ranking and the web app. Needs no crawler."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from search.searcher import Searcher

__all__ = ["Searcher"]


def __getattr__(name: str) -> object:
    """Import on first use, so that the light modules of this package load without numpy."""
    if name != "Searcher":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from search.searcher import Searcher

    return Searcher
