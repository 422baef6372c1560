"""Measures how much of a page's text a new copy loses. Texts are compared as shingles of two words."""

import heapq
import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Self
from urllib.parse import unquote
from zlib import crc32

from search.document import text_of
from tse_spider.items import PageItem

LARGE_LOSS = 0.25  # the share of its text that a page may lose without waiting for the end of the pass
MAX_VOLATILE_WORDS = 16  # up to so many new numbers may be a time or a request's id; more are content
_MIN_HASHES = 4
_CACHED_REWRITES = 256

_WORD = re.compile(r"\w+")
_VOLATILE = re.compile(r"\d+$|(?:\D*\d){3}")

Shingles = set[tuple[str, str]]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _shingles(words: list[str]) -> Shingles:
    return set(pairwise(["", *words, ""]))


def lost_share(old: PageItem, new: PageItem) -> float:
    """The share of the old copy's text that the new copy lacks."""
    before, after = (_shingles(_words(text_of(item.sections))) for item in (old, new))
    return len(before - after) / len(before)


class Rewrite(NamedTuple):
    """A page's text before and after a large change."""

    old: Shingles
    new: Shingles  # without what any error page can echo: the URL, the old title, a time or an id

    @classmethod
    def of(cls, old: PageItem, new: PageItem) -> Self:
        old_words, echoes = _words(text_of(old.sections)), set(_words(f"{unquote(old.url)} {old.title}"))
        new_words = _words(text_of(new.sections))
        if [*filter(str.isalpha, old_words)] == [*filter(str.isalpha, new_words)]:  # only its figures changed
            return cls(set(), set())
        volatile = set(filter(_VOLATILE.match, set(new_words).difference(old_words)))
        if len(volatile) <= MAX_VOLATILE_WORDS:
            echoes |= volatile
        return cls(_shingles(old_words), _shingles([word for word in new_words if word not in echoes]))

    def converges_with(self, other: Self) -> bool:
        """Whether this page is now mostly the same as the other, and has lost what told them apart."""
        own_now, own_before = len(self.new - other.new), max(len(self.old - other.old), 1)
        return 2 * own_now <= len(self.new) and 4 * own_now < own_before

    def min_hashes(self) -> list[int]:
        return heapq.nsmallest(_MIN_HASHES, (crc32(" ".join(pair).encode()) for pair in self.new))


def soft_errors(contents: Iterable[int], read: Callable[[int], Rewrite]) -> set[int]:
    """The rewritten contents that now show the same text as another, as error pages and empty shells do.

    Each is compared only with the latest ones that share a MinHash with it, so the time is linear.
    """
    read = lru_cache(_CACHED_REWRITES)(read)
    latest: dict[int, int] = {}
    found: set[int] = set()
    for content in contents:
        keys = read(content).min_hashes()
        for other in {latest[key] for key in keys if key in latest}:
            found.update(
                a for a, b in ((content, other), (other, content)) if read(a).converges_with(read(b))
            )
        latest.update(dict.fromkeys(keys, content))
    return found
