"""The limits of a search."""

from typing import Final

from search.results import Results

MATCHES = ("auto", "all", "any")
RANKS = ("default", "bm25", "count")
SORTS = ("relevance", "date")

MAX_QUERY_LENGTH = 4096  # characters
MAX_EXPLAINED_LENGTH = 200  # characters; an explanation takes a pass for each signal and field
MAX_NESTING = 32  # parentheses within parentheses

# The postings that one query may read: this many, or so many for each page.
MAX_POSTINGS: Final = 20_000_000
MAX_POSTINGS_PER_PAGE: Final = 1000

# For the API and MCP. A program that calls Searcher itself may ask for every hit.
MAX_LIMIT = 100
MAX_OFFSET = 10_000


def next_offset(results: Results, offset: int, limit: int) -> int | None:
    """The offset of the next page of hits, or None if there is none within MAX_OFFSET."""
    return offset + limit if results.more and offset + limit <= MAX_OFFSET else None
