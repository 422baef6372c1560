"""Converts the segments of an older index format to the present one.

Each older format has one frozen reader, which recovers the documents and link signals of a segment. They are
written again by today's code, so a change to the tokenizer, the fields or a layout needs nothing here.
"""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from search.document import LinkSignals
from search.index.commit import SegmentCommit
from search.index.locations import page_key
from search.index.manifest import SegmentEntry
from search.index.migrations import version_1
from search.index.writing.anchors_writer import relinked
from search.index.writing.compression_policy import arrays_to_compress
from search.index.writing.link_table import LinkTable
from search.index.writing.segment_writer import SegmentBuilder

READERS = {1: version_1.read_segment}  # by format


def convert_segment(
    source: Path, version: int, entry: SegmentEntry, target: Path, earlier: Sequence[SegmentCommit]
) -> SegmentCommit:
    """Write a new segment to `target`, after `earlier`. Pages keep their numbers, and `source` stays."""
    signals: dict[int, LinkSignals] = {}
    with SegmentBuilder(target) as builder:
        for document, links in READERS[version](source, entry):
            signals[key := page_key(document.url)] = links
            builder.add(key, document)
        built = builder.finish(earlier)
    committed = SegmentCommit(built.segment, built.links, entry.deleted)
    links_file = relinked(
        committed,
        lambda keys: LinkTable.of(map(signals.__getitem__, keys.tolist())),
        arrays_to_compress([*earlier, committed]),
    )
    return SegmentCommit(committed.segment, links_file, entry.deleted)


def convert_temporarily(source: Path, version: int, entry: SegmentEntry) -> SegmentCommit:
    """Convert a segment into files that are deleted at once, and last only while they are open."""
    with TemporaryDirectory(prefix="tse-index-") as folder:
        return convert_segment(source, version, entry, Path(folder), ())
