"""Chooses the section that a hit opens, and the further ones that it lists."""

from array import array
from collections.abc import Sequence
from itertools import islice

import numpy as np

from search.executor import hit_rows as row
from search.executor.hit_passages import find_passages
from search.executor.hit_rows import HIT_SIZE, MAX_RANKED
from search.executor.lookups import SegmentArrays
from search.executor.passages import Question, SnippetTerms
from search.executor.registers import Scratch
from search.executor.section_names import section_name
from search.executor.top_docs import PAGE_BITS, PAGE_MASK
from search.index.segment import Segment
from search.index.stored_fields import FIELD_END
from search.jit import KernelArgs
from search.results import Hit, SectionLink
from search.snippets.section_meaning import by_meaning

_STEPS_PER_TERM = 400  # for one hit
_STEPS_PER_HIT = 1000
_USUAL_ROOM = 8192  # for `find_passages`, which runs again if it needs more
_ROOM_PER_HIT = 800
_ZERO, _NO_SCORE = array("q", [0]), array("d", [0])


class SectionChooser:
    """Serves the hits of one search. Their words choose the sections, unless a name or a question does."""

    def __init__(
        self,
        addresses: Sequence[int],
        sought: SnippetTerms,
        kernel_segments: KernelArgs[SegmentArrays],
        scratches: KernelArgs[Scratch],
    ) -> None:
        self._sought, self._kernel_segments, self._scratches = sought, kernel_segments, scratches
        self._scores = _NO_SCORE * (MAX_RANKED * len(addresses))
        self.rows = _ZERO * (HIT_SIZE * len(addresses))  # the table of hit_rows.py
        self.rows[row.ADDRESS :: HIT_SIZE] = array("q", addresses)

    def open_sections(self, hits: Sequence[Hit], segments: Sequence[Segment]) -> None:
        """Set each hit's heading, link and sections. In a damaged index, this may raise ValueError."""
        labels = self._find(len(hits))
        if question := self._sought.question:
            for number, hit in enumerate(hits):
                self._choose_by_meaning(question, number, hit, segments)
            labels = self._find(len(hits))
        texts = map(bytes.decode, labels.split(FIELD_END))
        for hit, shown in zip(hits, self.rows[row.SHOWN :: HIT_SIZE], strict=True):
            if shown:
                page = hit.url.partition("#")[0]  # a fragment replaces a hash route
                hit.heading = next(texts)
                if fragment := next(texts):
                    hit.link = f"{page}#{fragment}"
                if shown > 1:
                    sections = hit.sections = []
                    for heading in islice(texts, shown - 1):
                        sections.append(SectionLink(heading, f"{page}#{next(texts)}"))

    def _find(self, hits: int) -> bytes:
        """Fill the rows, and return their labels."""
        lookups, terms, weights, id_slot, name, _ = self._sought
        job = lookups.encoded, _ZERO * (2 * lookups.slots), terms, weights
        steps = hits * (_STEPS_PER_HIT + _STEPS_PER_TERM * len(weights))
        size = max(_USUAL_ROOM, _ROOM_PER_HIT * hits)
        while True:
            labels = np.empty(size, "B").data
            room = memoryview(self.rows), self._scores, np.empty(size, "d").data, labels
            needed = find_passages.sized(steps)(
                self._kernel_segments, job, id_slot, section_name(name), room, self._scratches
            )
            if needed <= size:
                return bytes(labels[:needed])
            size = 2 * needed

    def _choose_by_meaning(
        self, question: Question, number: int, hit: Hit, segments: Sequence[Segment]
    ) -> None:
        own = memoryview(self.rows)[number * HIT_SIZE :]
        is_weak = own[row.LISTED] and hit.score < question.least_score
        if is_weak or own[row.CHOICE] != row.BY_WORDS or not own[row.LONGEST]:
            return
        ranked = own[row.SECTIONS : row.SECTIONS + own[row.LISTED]]
        scores = zip(ranked, self._scores[number * MAX_RANKED : (number + 1) * MAX_RANKED], strict=False)
        shares = {section: score / question.weight for section, score in scores}
        page = segments[own[row.ADDRESS] >> PAGE_BITS].document(own[row.ADDRESS] & PAGE_MASK)
        chosen = by_meaning(question.text, page, shares)[:MAX_RANKED]
        own[row.CHOICE], own[row.LISTED] = row.GIVEN, len(chosen)
        own[row.SECTIONS : row.SECTIONS + len(chosen)] = array("q", chosen)
