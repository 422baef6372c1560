"""Chooses the section that a hit opens, and the further ones that it lists."""

import re
from array import array
from collections.abc import Sequence
from urllib.parse import quote

from search.executor.lookups import SegmentArrays
from search.executor.passages import (
    COVERAGE,
    ROW_SIZE,
    SCORE,
    START,
    Question,
    SnippetTerms,
    rank_sections,
)
from search.executor.registers import Scratch
from search.executor.top_docs import PAGE_BITS, PAGE_MASK
from search.index.fields import BODY
from search.index.page_text import PageText
from search.index.segment import Segment
from search.jit import KernelArgs
from search.results import Hit, SectionLink
from search.snippets.section_meaning import by_meaning
from search.snippets.section_names import Label, SectionName

FURTHER_SECTIONS = 3
_RANKED = 6  # sections of a page whose labels may be read
_LEAST_COVERAGE = 0.4  # of a further section, as a share of the first one's
_LEAST_NAMED_SCORE = 0.5  # of a section that plain words name, as a share of the best score
_STEPS_PER_TERM = 400  # for one hit

_NOT_IN_FRAGMENT = re.compile(r"[^\w!$&'()*+,./:;=?@~-]+", re.ASCII)


class SectionChooser:
    """Serves the hits of one search, one after another."""

    def __init__(
        self, sought: SnippetTerms, segments: KernelArgs[SegmentArrays], scratches: KernelArgs[Scratch]
    ) -> None:
        self._sought, self._segments, self._scratches = sought, segments, scratches
        ranges = array("q", [0]) * (2 * sought.lookups.slots)
        self._name = SectionName(sought.name)
        self._job = (
            sought.lookups.encoded,
            ranges,
            sought.terms,
            sought.weights,
            sought.id_slot,
            *self._name.outline(),
        )
        self._table, self._best = array("d"), array("q", [0]) * _RANKED
        self._located = -1  # the segment whose terms the job has
        self.match_count = 0  # of the numbers that the latest hit left in `Scratch.matches`

    def open_section(self, hit: Hit, segment: Segment, address: int, stored: PageText) -> int | None:
        """Set a hit's heading, link and sections, and return the position of its passage, if it has one."""
        page, sections = address & PAGE_MASK, stored.sections + 1
        if len(self._table) < ROW_SIZE * sections:
            self._table = array("d", [0]) * (ROW_SIZE * sections)
        table, rank = self._table, rank_sections.sized(_STEPS_PER_TERM * len(self._sought.weights) + sections)
        is_located, self._located = self._located == address >> PAGE_BITS, address >> PAGE_BITS
        listed, self.match_count, has_id, has_name = rank(
            self._segments, address, is_located, self._job, table, self._best, self._scratches
        )
        ranked, label = self._best[:listed], stored.label
        may_be_named = has_name or (has_id and stored.body_size and (self._name.is_identifier or not listed))
        named = self._named(ranked, label, has_id, stored) if may_be_named else None
        if self._sought.question and named is None:
            ranked = self._with_meaning(self._sought.question, hit, ranked, stored)
        if (first := ranked[0] if ranked and named is None else named) is None:
            return None
        self._link(hit, first, ranked, label)
        if table[ROW_SIZE * first + SCORE] and (named is None or not self._name.is_in(hit.heading)):
            return int(table[ROW_SIZE * first + START])
        columns = segment.kernel_columns
        words = segment.kernel_postings.lengths[BODY * segment.page_count + page]
        opening = columns.breaks[columns.break_starts[page] + 2 * first - 1] if first else 0
        return int(min(opening, words - 1)) if words else None

    def _named(self, ranked: Sequence[int], label: Label, has_id: bool, stored: PageText) -> int | None:
        """The section that the query names. All ids are read only if the index says that one fits."""
        name, table = self._name, self._table
        least = (
            0
            if (name.is_identifier and has_id) or not ranked
            else _LEAST_NAMED_SCORE * table[ROW_SIZE * ranked[0] + SCORE]
        )
        named, is_whole = name.best_of(
            [each for each in ranked if table[ROW_SIZE * each + SCORE] >= least], label
        )
        if has_id and not is_whole and (name.is_identifier or not ranked):
            likely = [
                section for section, anchor in enumerate(stored.labels()[0]) if name.is_in(anchor.decode())
            ]
            return name.best_of([*ranked, *likely], label)[0]
        return named

    def _with_meaning(
        self, question: Question, hit: Hit, ranked: "array[int]", stored: PageText
    ) -> "array[int]":
        if ranked and hit.score < question.least_score:
            return ranked
        scores = {section: self._table[ROW_SIZE * section + SCORE] / question.weight for section in ranked}
        page = stored.stored_fields().document(hit.url, hit.title)
        return array("q", by_meaning(question.text, page, scores)[:_RANKED])

    def _link(self, hit: Hit, first: int, ranked: Sequence[int], label: Label) -> None:
        hit.heading, anchor = label(first)
        hit.link = _link_to(hit.url, anchor)
        further: dict[str, SectionLink] = {}
        least = _LEAST_COVERAGE * self._table[ROW_SIZE * first + COVERAGE]
        for section in ranked:
            if section != first and self._table[ROW_SIZE * section + COVERAGE] >= least:
                heading, other = label(section)
                if other and other != anchor and heading and heading != hit.title and other not in further:
                    further[other] = SectionLink(heading, _link_to(hit.url, other))
                    if len(further) == FURTHER_SECTIONS:
                        break
        hit.sections = [*further.values()] or ()


def _link_to(url: str, anchor: str) -> str:
    """An anchor replaces the hash route that a URL may end in."""
    if not anchor:
        return url
    if _NOT_IN_FRAGMENT.search(anchor):
        anchor = _NOT_IN_FRAGMENT.sub(lambda run: quote(run[0]), anchor)
    return f"{url.partition('#')[0]}#{anchor}"
