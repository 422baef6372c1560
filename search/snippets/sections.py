"""Chooses the section that a hit opens, and the further ones that it lists."""

from array import array
from collections.abc import Mapping, Sequence

import numpy as np

from search.errors import TseError
from search.executor import hit_rows as row
from search.executor.hit_passages import find_passages
from search.executor.hit_rows import HIT_SIZE, MAX_RANKED
from search.executor.lookups import SegmentArrays
from search.executor.passages import SnippetTerms
from search.executor.registers import Scratch
from search.executor.top_docs import PAGE_MASK
from search.index.arrayfile import damaged
from search.index.page_text import PageText
from search.index.segment import Segment
from search.index.stored_fields import FIELD_END
from search.jit import Buffer, KernelArgs
from search.results import Hit, SectionLink
from search.snippets.section_meaning import by_meaning
from search.snippets.section_names import SectionName

_LEAST_NAMED_SCORE = 0.5  # of a section that plain words name, as a share of the best score
_STEPS_PER_TERM = 400  # for one hit
_STEPS_PER_HIT = 1000
_USUAL_ROOM = 8192  # for `find_passages`, which runs again if it needs more
_ROOM_PER_HIT = 800

Place = tuple[Segment, int]  # a hit's segment and its address


def misplaced(place: Place) -> TseError:
    return damaged(place[0].path, "has positions outside its text")


class SectionChooser:
    """Serves the hits of one search. Their words choose the sections, unless a name or a question does."""

    def __init__(
        self, sought: SnippetTerms, segments: KernelArgs[SegmentArrays], scratches: KernelArgs[Scratch]
    ) -> None:
        self._sought, self._segments, self._scratches = sought, segments, scratches
        name = self._name = SectionName(sought.name)
        ending, most_pieces = name.outline()
        ranges = array("q", [0]) * (2 * sought.lookups.slots)
        self._job = sought.lookups.encoded, ranges, sought.terms, sought.weights, ending
        self._naming = sought.id_slot, most_pieces, name.is_identifier

    def open_sections(self, hits: Sequence[Hit], places: Sequence[Place]) -> Buffer:
        """Set each hit's heading, link and sections, and return the table of hit_rows.py."""
        rows = memoryview(array("q", [0]) * (HIT_SIZE * len(hits)))
        for number, (_, address) in enumerate(places):
            rows[number * HIT_SIZE + row.ADDRESS] = address
        scores = array("d", [0]) * (MAX_RANKED * len(hits))
        labels, question = self._find(rows, scores), self._sought.question
        for number, hit in enumerate(hits):
            at, written = number * HIT_SIZE, labels
            if not rows[at + row.LONGEST]:
                continue
            try:
                if question or rows[at + row.MAY_BE_NAMED]:
                    own = rows[at : at + HIT_SIZE]
                    if self._choose_again(
                        hit, places[number], own, memoryview(scores)[number * MAX_RANKED :]
                    ):
                        written = self._find(own, scores)
                if rows[at + row.LISTED]:
                    _link(hit, written[rows[at + row.LABELS_START] : rows[at + row.LABELS_END] - 1])
            except (IndexError, ValueError) as error:
                raise misplaced(places[number]) from error
        return rows

    def _find(self, rows: Buffer, scores: Buffer) -> bytes:
        """Fill some rows, and return their labels."""
        hits = len(rows) // HIT_SIZE
        steps = hits * (_STEPS_PER_HIT + _STEPS_PER_TERM * len(self._sought.weights))
        size = max(_USUAL_ROOM, _ROOM_PER_HIT * hits)
        while True:
            labels = np.empty(size, "B").data
            room = rows, scores, np.empty(size, "d").data, labels
            needed = find_passages.sized(steps)(
                self._segments, self._job, self._naming, room, self._scratches
            )
            if needed <= size:
                return bytes(labels[:needed])
            size = 2 * needed

    def _choose_again(self, hit: Hit, place: Place, own: Buffer, scores: Sequence[float]) -> bool:
        """Let a name or a question choose the sections in a hit's row, and return whether the row changed."""
        ranked = dict(zip(own[row.SECTIONS : row.SECTIONS + own[row.LISTED]], scores, strict=False))
        stored, question = place[0].text(place[1] & PAGE_MASK), self._sought.question
        named = self._named(ranked, own[row.HAS_ID], stored) if own[row.MAY_BE_NAMED] else None
        if named is not None:
            chosen = [named, *ranked]
            is_in_heading = self._name.is_in(stored.label(named)[0])
            own[row.CHOICE] = row.GIVEN_FROM_START if is_in_heading else row.GIVEN
        elif question and not (ranked and hit.score < question.least_score):
            shares = {section: score / question.weight for section, score in ranked.items()}
            page = stored.stored_fields().document(hit.url, hit.title)
            chosen, own[row.CHOICE] = by_meaning(question.text, page, shares)[:MAX_RANKED], row.GIVEN
        else:
            return False
        own[row.LISTED], own[row.SECTIONS : row.SECTIONS + len(chosen)] = len(chosen), array("q", chosen)
        return True

    def _named(self, ranked: Mapping[int, float], has_id: bool, stored: PageText) -> int | None:
        """The section that the query names. All ids are read only if the index says that one fits."""
        name = self._name
        least = 0 if name.is_identifier and has_id else _LEAST_NAMED_SCORE * max(ranked.values(), default=0)
        named, is_whole = name.best_of([each for each in ranked if ranked[each] >= least], stored.label)
        if has_id and not is_whole and (name.is_identifier or not ranked):
            likely = [
                section for section, anchor in enumerate(stored.labels()[0]) if name.is_in(anchor.decode())
            ]
            return name.best_of([*ranked, *likely], stored.label)[0]
        return named


def _link(hit: Hit, labels: bytes) -> None:
    """Give a hit the headings and fragments of its sections. A fragment replaces a URL's hash route."""
    texts, page = map(bytes.decode, labels.split(FIELD_END)), hit.url.partition("#")[0]
    hit.heading = next(texts)
    if fragment := next(texts):
        hit.link = f"{page}#{fragment}"
    hit.sections = [SectionLink(heading, f"{page}#{next(texts, '')}") for heading in texts] or ()
