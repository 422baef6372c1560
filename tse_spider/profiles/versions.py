"""The parts of a site that are versions of one manual. Names propose them, and their text decides."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache
from itertools import pairwise
from zlib import crc32

import msgspec

from search.common.versions import may_name_version, precedence, versions_in

SAMPLES = 5  # pages that are compared with their namesakes in another version
MIN_SIMILARITY = 0.5  # the share of their pairs of words that two versions of a page have in common
MAX_VERSIONS = 200  # under one root
_WORD = re.compile(r"[^\W\d]+")

_Urls = dict[str, dict[str, str]]  # under one root, by label and by the rest of the URL


class Versions(msgspec.Struct, frozen=True):
    labels: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each root with its labels, the current one first
    unlabelled: frozenset[int] = frozenset()  # the CRC-32 of each URL that is a version and has no label

    @classmethod
    def learn(cls, urls: Collection[str], text_at: Callable[[str], str]) -> "Versions":
        paths: dict[str, _Urls] = defaultdict(lambda: defaultdict(dict))
        for url in filter(may_name_version, urls):
            for root, label, rest in versions_in(url):
                paths[root][label][rest] = url
                if root + rest in urls and rest:
                    paths[root][""][rest] = root + rest
        found = [(root, labels) for root in sorted(paths) if (labels := _alike(paths[root], text_at))]
        bare = (root + rest for root, labels in found if "" in labels for rest in paths[root][""])
        return cls(tuple(found), frozenset(crc32(url.encode()) for url in bare))

    def group_of(self, url: str) -> tuple[str, bool]:
        """The URL that all versions of a page share, or else ""; and whether this one is current."""
        roots = {root: labels for root, labels in self.labels if url.startswith(root)}
        for root, label, rest in versions_in(url) if roots else ():
            if label in roots.get(root, ()):
                return root + rest, label == roots[root][0]
        return url if roots and crc32(url.encode()) in self.unlabelled else "", True


def _alike(paths: _Urls, text_at: Callable[[str], str]) -> tuple[str, ...]:
    """The labels whose pages resemble those of the label before or after, the current one first."""

    @cache
    def pairs_at(label: str, rest: str) -> set[tuple[str, str]]:
        words = _WORD.findall(text_at(paths[label][rest]))
        return set(pairwise(words))

    def are_versions(label: str, other: str) -> bool:
        shared = sorted(paths[label].keys() & paths[other], key=lambda rest: crc32(rest.encode()))[:SAMPLES]
        texts = [(pairs_at(label, rest), pairs_at(other, rest)) for rest in shared]
        alike = sum(len(one & two) > MIN_SIMILARITY * max(len(one), len(two)) for one, two in texts)
        return 2 * alike >= len(shared) > 0

    labels = sorted(paths, key=lambda label: (precedence(label), label))[:MAX_VERSIONS]
    confirmed: set[str] = set()
    for place, label in enumerate(labels):
        for other in labels[max(place - 2, 0) : place]:
            if not confirmed.issuperset((label, other)) and are_versions(label, other):
                confirmed.update((label, other))
    return tuple(label for label in labels if label in confirmed)
