"""Which URLs a ban covers.

    example.com                   that host and its subdomains, on any port
    https://example.com/docs      that URL, with any query, and everything below it
    https://example.com/draft-*   every URL that starts so
    https://example.com/$         that URL alone

A ban holds for http and https alike, and however the URL is percent-encoded.
"""

from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

_END = "\0"  # appended to an address, so that "ends here" is one more prefix test


class BanList:
    """Matches URLs against canonical patterns, as `tse ban` stores them. More bans do not slow it."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._hosts: set[str] = set()
        self._prefixes: dict[int, set[str]] = defaultdict(set)  # by length
        for pattern in patterns:
            if "://" in pattern:
                for prefix in _prefixes_of(pattern):
                    self._prefixes[len(prefix)].add(prefix)
            else:
                self._hosts.add(pattern)

    def covers(self, url: str) -> bool:
        if not (self._hosts or self._prefixes):
            return False
        address = _address(url) + _END
        return self._covers_host(address) or any(
            address[:length] in prefixes for length, prefixes in self._prefixes.items()
        )

    def _covers_host(self, address: str) -> bool:
        authority = address.partition("/")[0]
        name, _, port = authority.rpartition(":")
        host = (name if port.isdigit() else authority).removesuffix(".")
        while host and host not in self._hosts:
            host = host.partition(".")[2]
        return bool(host)


def covering_ban(patterns: Iterable[str], url: str) -> str | None:
    return next((pattern for pattern in patterns if BanList([pattern]).covers(url)), None)


def clues_to(patterns: Iterable[str]) -> set[str]:
    """Substrings of which every banned URL has at least one."""
    prefixes = (_prefixes_of(each)[0] if "://" in each else each for each in patterns)
    return {"%", *(prefix.removesuffix(_END) for prefix in prefixes)}


def in_words(pattern: str) -> str:
    if "://" not in pattern:
        return f"the host {pattern} and its subdomains"
    if pattern.endswith("*"):
        return f"every URL that starts with {pattern[:-1]}"
    if pattern.endswith("$"):
        return f"{pattern[:-1]} alone"
    return f"{pattern} and everything below it"


def reach_of(pattern: str) -> str | tuple[str, ...]:
    """A key that is equal for two spellings of the same ban."""
    return tuple(_prefixes_of(pattern)) if "://" in pattern else pattern


def _address(url: str) -> str:
    return unquote(url.partition("://")[2])


def _prefixes_of(pattern: str) -> list[str]:
    """The address prefixes that a pattern covers. Each begins with the first one, less its _END."""
    if pattern.endswith("*"):
        return [_address(pattern[:-1])]
    if pattern.endswith("$"):
        return [_address(pattern[:-1]) + _END]
    address = _address(pattern)
    if "?" in pattern:
        return [address + _END, address + "&"]
    return [address.removesuffix("/") + boundary for boundary in (_END, "/", "?")]
