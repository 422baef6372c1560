"""Gives the MCP server a stored page's HTML, from which it restores code blocks, lists, tables and links."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from search.errors import TseError


def original_html(directories: Sequence[Path], url: str) -> str:
    """A page's HTML, from the first directory that stores it. Empty if none does, or it has no markup."""
    from tse_spider.collection import open_collection  # late, so that a server starts without the crawler
    from tse_spider.extract.registry import html_of

    for data in directories:
        with suppress(TseError):  # the index's plain text is still there to read
            if raw := open_collection(data).raw_response(url):
                return html_of(url, raw.body, raw.header("content-type"), raw.headers)
    return ""
