"""The link signals of many pages, as arrays."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64

from search.analysis.tokens import utf8
from search.document import LinkSignals
from search.index.arrayfile import Array
from search.index.stored_fields import ENTRY_END
from search.index.writing.term_sort import TermList, build_dictionary

MAX_ANCHORS = 200  # for one page; the commonest are kept


class LinkTable(NamedTuple):
    """PageRanks and anchors. An anchor is one text with which other pages link to one page."""

    pageranks: Array  # of each page
    pages: Array  # anchor -> the page that it describes
    texts: Array  # anchor -> the number of its wording
    counts: Array  # anchor -> how many pages use it
    wordings: bytes  # UTF-8, each followed by ENTRY_END

    @classmethod
    def of(cls, signals: Iterable[LinkSignals]) -> "LinkTable":
        pageranks = []
        numbers: dict[str, int] = {}
        anchors: list[int] = []
        for page, each in enumerate(signals):
            pageranks.append(each.pagerank)
            for text, count in each.anchors.items():
                anchors += page, numbers.setdefault(text, len(numbers)), count
        pages, texts, counts = np.array(anchors, "i").reshape(-1, 3).T
        return cls(np.array(pageranks), pages, texts, counts, ENTRY_END.join([*map(utf8, numbers), b""]))

    def signals(self) -> list[LinkSignals]:
        table = self.commonest_first()
        wordings = [wording.decode() for wording in self.wordings.split(ENTRY_END)]
        anchors: list[dict[str, int]] = [{} for _ in self.pageranks]
        for page, text, count in np.column_stack((table.pages, table.texts, table.counts)).tolist():
            anchors[page][wordings[text]] = count
        return list(map(LinkSignals, self.pageranks.tolist(), anchors))

    def commonest_first(self) -> "LinkTable":
        """Sort by page, then count, then text, and keep at most MAX_ANCHORS for each page."""
        _, [[alphabetical]] = build_dictionary([[TermList.from_lines(self.wordings, ENTRY_END)]])
        order = np.argsort(alphabetical[self.texts])
        by_page_and_count = (self.pages.astype("q") << 32) - self.counts
        order = order[np.argsort(by_page_and_count[order], kind="stable")]
        pages = self.pages[order]
        is_surplus = pages[MAX_ANCHORS:] == pages[:-MAX_ANCHORS]
        order = np.delete(order, MAX_ANCHORS + np.flatnonzero(is_surplus))
        return self._replace(pages=self.pages[order], texts=self.texts[order], counts=self.counts[order])

    def anchors_digest(self) -> str:
        digest = xxh3_64(self.wordings)
        digest.update(np.concatenate((self.pages, self.texts, self.counts)).data)
        return digest.hexdigest()


LinkSource = Callable[[Array], LinkTable]  # given the keys of some pages, their table
