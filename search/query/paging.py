"""How far through the hits a request from others may go."""

from search.query.limits import MAX_OFFSET
from search.results import Results


def next_offset(results: Results, offset: int, limit: int) -> int | None:
    """None if there are no more hits, or none that may be asked for."""
    return offset + limit if results.more and offset + limit <= MAX_OFFSET else None
