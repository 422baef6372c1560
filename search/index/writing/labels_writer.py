"""Collects the labels of a segment's pages, and keeps each distinct one once."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np

from search.index.arrayfile import Array, offsets_from
from search.index.packed import pack


class LabelsWriter:
    """Ids follow the order of first use, so the labels that only one page has lie together."""

    def __init__(self) -> None:
        self._id_of = defaultdict(count(1).__next__, {b"": 0})
        self._ids = array("i")

    def add(self, labels: Iterable[bytes]) -> None:
        self._ids.extend(map(self._id_of.__getitem__, labels))

    def finish(self) -> dict[str, Array]:
        """The columns. The writer is of no further use."""
        columns = {
            "label_ids": pack(np.frombuffer(self._ids, "i")),
            "label_starts": pack(offsets_from([*map(len, self._id_of)])),
            "labels": np.frombuffer(b"".join(self._id_of), "B"),
        }
        del self._id_of, self._ids
        return columns
