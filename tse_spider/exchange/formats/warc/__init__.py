"""WARC, the web archive format (ISO 28500)."""

from collections.abc import Iterable

DEPTH_FIELD = "TSE-Depth"

# They describe a transfer that has been undone, or hold a session.
_NOT_KEPT = frozenset(
    ["content-encoding", "content-length", "transfer-encoding", "set-cookie", "set-cookie2"]
)


def lasting_headers(headers: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name.lower() not in _NOT_KEPT]
