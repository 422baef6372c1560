"""Writes the links file of a segment."""

import os
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from search.analysis.stemming import STEMMERS
from search.index.arrayfile import Array, offsets_from, write_arrays
from search.index.commit import SegmentCommit
from search.index.fields import ANCHOR, BOUNDARY_TEXT, EXACT_ANCHOR, without_numbering
from search.index.postings import Postings
from search.index.reading import page_stemmers
from search.index.segment import LinksFile, Segment
from search.index.stored_fields import ENTRY_END, FIELD_END
from search.index.writing.inverter import BATCH_BYTES, Inverter
from search.index.writing.link_table import LinkSource, LinkTable
from search.index.writing.slices import gather
from search.index.writing.term_sort import TermList

# Instead of the digest of the anchors that a links file was made from:
UNLINKED = "0"  # some pages were never given their anchors
MERGED = "1"


def is_linked(committed: SegmentCommit) -> bool:
    return f".{UNLINKED}" not in committed.links.path.suffixes


def write_links(
    segment: Segment, postings: Postings, pageranks: Array, digest: str, compressed: Collection[str]
) -> LinksFile:
    path = segment.path.with_name(f"{segment.name}.{digest}.{os.urandom(4).hex()}.links")
    write_arrays(path, postings._asdict() | {"pageranks": pageranks}, compressed)
    return LinksFile(path, segment.page_count)


def relinked(
    committed: SegmentCommit, source: LinkSource, compressed: Collection[str], *, keeps_ranks: bool = False
) -> LinksFile:
    """A links file with the source's signals. The present file, or its postings, are reused if unchanged."""
    segment, live = committed.segment, np.flatnonzero(committed.live()).astype("i")
    table, pageranks = source(segment.columns.keys[live]), committed.links.pageranks
    if not keeps_ranks:
        pageranks = np.ones(segment.page_count, "f")
        pageranks[live] = table.pageranks
    table = table._replace(pageranks=pageranks, pages=live[table.pages])
    digest = table.anchors_digest()
    if f".{digest}" not in committed.links.path.suffixes:
        return write_links(segment, _invert(segment, table.commonest_first()), pageranks, digest, compressed)
    if np.array_equal(pageranks, committed.links.pageranks):
        return committed.links
    return write_links(segment, committed.links.postings, pageranks, digest, compressed)


def _invert(segment: Segment, table: LinkTable) -> Postings:
    pieces, sequence, page_starts = _link_text(table)
    page_offsets = offsets_from(np.diff(pieces.starts)[sequence], "q")[page_starts[:-1]]
    batch_starts = np.flatnonzero(np.diff(page_offsets // BATCH_BYTES, prepend=-1))
    stemmers = [STEMMERS[number] for number in page_stemmers(segment.kernel_postings).tolist()]
    inverter = Inverter(segment.path.parent, [ANCHOR], EXACT_ANCHOR)
    for first, end in pairwise([*batch_starts, segment.page_count]):
        text = gather(pieces.text, pieces.starts, sequence[page_starts[first] : page_starts[end]])
        inverter.add([text.tobytes()], stemmers[first:end])
    return inverter.finish()


def _link_text(table: LinkTable) -> tuple[TermList, Array, Array]:
    """Lay out the ANCHOR field: pieces of text, their order, and where each page starts in that order.

    An anchor is repeated once more for each doubling of the pages that use it.
    """
    lines = without_numbering(ENTRY_END + table.wordings)[1:]
    wordings = TermList.from_lines(lines, ENTRY_END, BOUNDARY_TEXT)
    pieces = TermList.joined([wordings, TermList.of([BOUNDARY_TEXT, FIELD_END])])
    opening, closing = wordings.size, wordings.size + 1
    repeats = np.frexp(table.counts)[1]
    sizes = np.bincount(table.pages, repeats, len(table.pageranks)).astype("i")
    has_text = sizes > 0
    page_starts = offsets_from(has_text + sizes + 1)
    sequence = np.full(page_starts[-1], -1, "i")
    sequence[page_starts[:-1][has_text]] = opening
    sequence[page_starts[1:] - 1] = closing
    sequence[sequence < 0] = table.texts.repeat(repeats)
    return pieces, sequence, page_starts
