"""One commit of one index, as a shard."""

import math
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from re import Pattern
from weakref import WeakKeyDictionary

import numpy as np

from search.analysis.stemming import DEFAULT_STEMMER
from search.analysis.tokens import utf8
from search.document import Document
from search.executor.bitset import words_for
from search.executor.lookups import Lookups, count_pages
from search.executor.machine import execute
from search.executor.passages import SnippetTerms
from search.executor.planner import Plan
from search.executor.registers import discard_scratch, scratch_for
from search.executor.shard import Candidate, MatchSet, QueryVector, SpellingSample, addresses_of, counted_plan
from search.executor.similarity import PRESENCE, Statistics
from search.executor.top_docs import PAGE_BITS, PAGE_MASK, room_for
from search.index.arrayfile import Array
from search.index.columns import SKETCH_BYTES
from search.index.commit import SegmentCommit
from search.index.fields import DATE, FIELD_COUNT
from search.index.locations import page_keys
from search.index.segment import Segment
from search.index.vectors import Vectors
from search.jit import Buffer, KernelArgs
from search.moderation.curation import Curation
from search.query.leaves import phrase
from search.query.tree import Or
from search.ranking import collapse
from search.results import Hit, Overview
from search.shards import vocabulary
from search.shards.facets import FACETS, count_facets
from search.shards.hits import HitMaker
from search.shards.segment_reader import SegmentReader
from search.shards.spellings import sample_spellings
from search.shards.vector_reader import VectorReaders
from search.snippets.passage import add_snippets

_ZERO = array("q", [0])
_NO_PAGES = array("I", [0])  # one word of a bit set
_NO_MATCH_SET = memoryview(_NO_PAGES)
_NO_PROGRAM = array("d")
_NOTHING = np.zeros(0, "q")
_USUAL_MEMBERS = 64  # that `group_members` finds; it runs again if there are more

_band_index_of: WeakKeyDictionary[Segment, collapse.BandIndex] = WeakKeyDictionary()


class LocalShard:
    """A `Shard` on this machine. `shadowed` has the keys of pages to leave to another shard."""

    missing = 0

    def __init__(
        self,
        segments: Sequence[SegmentCommit],
        curation: Curation,
        shadowed: Array = _NOTHING,
        model_vectors: Sequence[Vectors] = (),
    ) -> None:
        boosted = page_keys(curation.click_boosts)
        self.readers = [SegmentReader(committed, curation, boosted, shadowed) for committed in segments]
        self._vectors = VectorReaders(self.readers, model_vectors)
        self.statistics = Statistics(
            sum(int(reader.live.sum()) for reader in self.readers),
            tuple(
                sum((reader.field_lengths for reader in self.readers), np.zeros(FIELD_COUNT, "q")).tolist()
            ),
            tuple(sorted({code for reader in self.readers for code in reader.stemmers}))
            or (DEFAULT_STEMMER,),
            not any(reader.has_forbidden_links for reader in self.readers),
            models=self._vectors.models,
        )
        self._longest_field = max((reader.longest_field for reader in self.readers), default=0)
        self.next_expiry = min((reader.next_expiry for reader in self.readers), default=math.inf)
        self._set_words = sum(words_for(reader.segment.page_count) for reader in self.readers)
        self._files = [reader.segment for reader in self.readers]
        self._hit_maker = HitMaker(self.readers)
        self._overviews: dict[bool, Overview] = {}
        self._segments = KernelArgs(reader.arrays(self.statistics.uses_links) for reader in self.readers)
        if curation.adult_words:
            self._hide_pages_with(curation.adult_words)

    def keys(self) -> Array:
        return np.concatenate(
            [_NOTHING, *(reader.segment.columns.keys[reader.live] for reader in self.readers)]
        )

    def count(self, lookups: Lookups) -> "array[int]":
        counts, segments = _ZERO * lookups.slots, self._segments
        if segments:
            count_pages.sized(lookups.slots * len(segments))(segments, lookups.encoded, counts * 2, counts)
        return counts

    def top(self, plan: Plan, count: int, safe: bool) -> tuple[list[Candidate], int, int, MatchSet]:
        best = room_for((count if count < self.statistics.pages else self.statistics.pages) or 1)
        matches = _NO_PAGES * self._set_words if plan.saves_matches else _NO_PAGES
        room = memoryview(matches) if plan.saves_matches else _NO_MATCH_SET
        total, hidden = self._execute(plan, safe, best, plan.work, room)
        candidates = [*zip(*best)]  # noqa: B905
        return candidates if 0 < count <= total else candidates[: min(count, total)], total, hidden, matches

    def rescore(self, plan: Plan, addresses: Sequence[int]) -> Sequence[float]:
        scores, keys, _ = room_for(len(addresses))
        work = len(plan.program) * len(addresses) // 2
        self._execute(plan, False, (scores, keys, array("q", addresses)), work)
        return list(scores)

    def _execute(
        self,
        plan: Plan,
        safe: bool,
        best: tuple[Buffer, Buffer, Buffer],
        work: int | Callable[[], int],
        matches: Buffer = _NO_MATCH_SET,
    ) -> tuple[int, int]:
        if not self._segments:
            return 0, 0
        program = _NO_PROGRAM * 0
        program.frombytes(plan.program)  # twice as fast as the constructor
        job = plan.lookups.encoded, _ZERO * (2 * plan.lookups.slots), plan.counts, plan.table, program
        try:
            return execute.sized(work)(
                self._segments, job, safe, scratch_for(self._longest_field), best, matches
            )
        except BaseException:
            discard_scratch()
            raise

    def newest(self, matches: MatchSet, count: int) -> list[Candidate]:
        found: list[Candidate] = []
        for number, (reader, matching) in enumerate(self._pages(False, matches)):
            dates, keys = reader.segment.numbers[DATE], reader.segment.columns.keys
            pages = np.flatnonzero(matching & reader.dated)
            if len(pages) > count:
                pages = pages[dates[pages] >= np.partition(dates[pages], -count)[-count]]
                pages = pages[np.lexsort((keys[pages], dates[pages]))[-count:]]
            addresses = pages | number << PAGE_BITS
            found += zip(dates[pages].tolist(), keys[pages].tolist(), addresses.tolist(), strict=True)
        return sorted(found, reverse=True)[:count]

    def nearest(self, query: QueryVector, count: int, among: MatchSet) -> list[Candidate]:
        masks = None if among is None else [mask for _, mask in self._pages(False, among)]
        return self._vectors.of(query).nearest(query.vector, count, masks)

    def compare(self, query: QueryVector, addresses: Sequence[int]) -> Array:
        return self._vectors.of(query).compare(query.vector, addresses)

    def sketches(self, addresses: Sequence[int]) -> bytes:
        joined = bytearray(len(addresses) * SKETCH_BYTES)
        if addresses:
            collapse.copy_sketches.sized(len(joined) // 4)(self._segments, array("q", addresses), joined)
        return bytes(joined)

    def group_members(
        self, matches: MatchSet, known: Sequence[int], leaders: bytes, first: int
    ) -> list[tuple[int, int, int]]:
        room, steps = _USUAL_MEMBERS, len(leaders) * len(self.readers)
        while self.readers:
            found = _ZERO * (3 * room)
            table = collapse.table_for(len(leaders) // SKETCH_BYTES)
            buffers = (memoryview(matches[:]), array("q", known), leaders, table, found)
            written = collapse.find_members.sized(steps)(self._segments, self._band_indexes, first, buffers)
            if written <= len(found):
                return list(zip(found[:written:3], found[1:written:3], found[2:written:3], strict=True))
            room = written // 3
            steps += room * collapse.STEPS_PER_PAGE
        return []

    @cached_property
    def _band_indexes(self) -> KernelArgs[collapse.BandIndex]:
        """Built on first use, and kept for each segment, since every commit makes a new shard."""
        for segment in self._files:
            if segment not in _band_index_of:
                _band_index_of[segment] = collapse.band_index(segment.columns.sketches)
        return KernelArgs(_band_index_of[segment] for segment in self._files)

    def describe(self, candidates: Sequence[Candidate], snippet_terms: SnippetTerms | None) -> list[Hit]:
        hits = self._hit_maker.hits_for(candidates)
        if snippet_terms and hits:
            scratches = scratch_for(self._longest_field)
            add_snippets(
                hits, addresses_of(candidates), snippet_terms, self._files, self._segments, scratches
            )
        return hits

    def forms_near(self, form: bytes, edits: int, safe: bool) -> dict[bytes, int]:
        return sum(
            (Counter(vocabulary.forms_near(reader, form, edits, safe)) for reader in self.readers), Counter()
        )

    def forms_from(self, prefix: bytes, count: int, safe: bool, among: MatchSet = None) -> dict[bytes, int]:
        forms = Counter[bytes]()
        for reader, counted in self._pages(safe, among):
            forms.update(vocabulary.forms_from(reader, prefix, count, counted))
        return forms

    def forms_containing(
        self, part: bytes, pattern: Pattern[bytes], languages: Sequence[str], count: int
    ) -> list[bytes]:
        parts = (
            vocabulary.forms_containing(reader, part, pattern, languages, count) for reader in self.readers
        )
        return vocabulary.shortest_forms(parts, count)

    def spellings(self, forms: Sequence[bytes], safe: bool) -> list[list[SpellingSample]]:
        return [sample_spellings(self.readers, form, safe) for form in forms]

    def page(self, url: str, safe: bool) -> Document | None:
        for reader in self.readers:
            for page in reader.segment.pages_with(page_keys([url])).tolist():
                if reader.shown(safe)[page]:
                    return reader.segment.document(page)
        return None

    def overview(self, safe: bool, among: MatchSet = None) -> Overview:
        if among is None and safe in self._overviews:
            return self._overviews[safe]
        pages, dated, facets = 0, 0, {name: Counter[str]() for name in FACETS}
        for reader, counted in self._pages(safe, among):
            pages += int(np.count_nonzero(counted))
            dated += int(np.count_nonzero(counted & reader.dated))
            count_facets(reader.segment, counted, facets)
        overview = Overview(pages, facets, dated=dated)
        return self._overviews.setdefault(safe, overview) if among is None else overview

    def _pages(self, safe: bool, among: MatchSet) -> Iterator[tuple[SegmentReader, Array]]:
        """Each segment with a truth value for each page: whether it is among the matches, or is shown."""
        if among is None:
            yield from ((reader, reader.shown(safe)) for reader in self.readers)
            return
        bits = np.unpackbits(np.frombuffer(among, "B"), bitorder="little").view(bool)
        for reader in self.readers:
            yield reader, bits[: reader.segment.page_count]
            bits = bits[32 * words_for(reader.segment.page_count) :]

    def _hide_pages_with(self, phrases: Sequence[str]) -> None:
        texts = [text for entry in phrases if (text := phrase(utf8(entry)))]
        plan, bound = counted_plan(self, Or(texts), PRESENCE)
        plan.find(bound)
        for _, _, address in self.top(plan, self.top(plan, 0, safe=True)[1], safe=True)[0]:
            self.readers[address >> PAGE_BITS].adult[address & PAGE_MASK] = True
        self._segments = KernelArgs(reader.arrays(self.statistics.uses_links) for reader in self.readers)
