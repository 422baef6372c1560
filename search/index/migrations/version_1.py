"""Reads the pages out of a segment of index format 1. Frozen: it must use none of today's layouts.

Format 1 kept link text only as postings of folded words. The text is spelled again from their positions,
with the capitals and punctuation that make the tokenizer find the same parts and identifiers.
"""

import json
import mmap
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import zstandard
from xxhash import xxh3_64_intdigest

from search.document import Document, LinkSignals, Section
from search.index.arrayfile import Array, damaged
from search.index.manifest import SegmentEntry

_EXACT_ANCHOR = 10
_JOINERS = re.compile(r"([_.:-]+)")


class _ArrayFile:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._content = content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        if xxh3_64_intdigest(content[:-8]) != int.from_bytes(content[-8:], "little"):
            raise damaged(path, "fails its checksum")
        self._places = json.loads(bytes(content[-16 - int.from_bytes(content[-16:-8], "little") : -16]))

    def array(self, name: str, code: str = "<i4") -> Array:
        start, size = self._places[name]
        return np.frombuffer(self._content[start : start + size], code)

    def strings(self, name: str, starts: Array) -> Iterator[str]:
        text = self.array(name, "B").data
        return (str(text[start:end], "utf-8", "replace") for start, end in pairwise(starts.tolist()))


def read_segment(directory: Path, entry: SegmentEntry) -> Iterator[tuple[Document, LinkSignals]]:
    """Every page in order, the deleted ones too."""
    try:
        pages, links = _ArrayFile(directory / f"{entry.name}.pages"), _ArrayFile(directory / entry.links)
        pageranks = links.array("pageranks", "<f4").tolist()
        decompress = zstandard.ZstdDecompressor().decompress
        with (directory / f"{entry.name}.text").open("rb") as text:
            for label, flags, size, pagerank, anchors in zip(
                pages.strings("labels", pages.array("label_starts")),
                pages.array("flags", "B").tolist(),
                np.diff(pages.array("record_starts", "<i8")).tolist(),
                pageranks,
                _anchors(links, len(pageranks)),
                strict=True,
            ):
                yield _document(label, flags, decompress(text.read(size))), LinkSignals(pagerank, anchors)
    except (ValueError, LookupError, TypeError, FileNotFoundError, zstandard.ZstdError) as error:
        raise damaged(directory / entry.name, "is missing a file, or cannot be read") from error


def _document(label: str, flags: int, record: bytes) -> Document:
    url, language, filetype, title = label.split("\n", 3)
    *summaries, anchors, body = record.split(b"\xff", 4)
    description, keywords, alt_text = map(bytes.decode, summaries)
    sections = [
        Section(anchor.decode(), *map(bytes.decode, entry.split(b"\xfd", 1)))
        for anchor, entry in zip(anchors.split(b"\xfe"), body.split(b"\xfe"), strict=True)
        if body
    ]
    return Document(
        url, title, sections, description, keywords, alt_text, language, filetype, bool(flags & 1)
    )


def _anchors(links: _ArrayFile, page_count: int) -> Iterator[dict[str, int]]:
    """Each page's link texts. A text was repeated once for each doubling of the pages that used it."""
    first, end = links.array("field_starts")[_EXACT_ANCHOR : _EXACT_ANCHOR + 2]
    words = list(links.strings("term_text", links.array("term_starts")[first : end + 1]))
    posting_starts = links.array("posting_starts")[first : end + 1]
    counts, gaps = links.array("counts", "B").astype("i"), links.array("gaps", "<u2").astype("i")
    counts[links.array("large_postings")] = links.array("large_counts")
    gaps[links.array("wide_places")] = links.array("wide_gaps")
    gaps = gaps[counts[: posting_starts[0]].sum() :]
    counts = counts[posting_starts[0] :]

    # One element for each occurrence of a term, sorted by page and position.
    terms = np.arange(len(words), dtype="i").repeat(np.diff(posting_starts)).repeat(counts)
    pages = links.array("pages", "<u2")[posting_starts[0] :].repeat(counts)
    places = np.cumsum(gaps, dtype="q")
    places -= (places - gaps)[np.cumsum(counts) - counts].repeat(counts)
    order = np.argsort(places := places + (pages.astype("q") << 32), kind="stable")
    shares_position = np.diff(places[order], prepend=-1) == 0
    spellings = np.array([gap + word for word in words for gap in " \t"], object)
    tokens = 2 * terms[order] + shares_position
    for start, stop in pairwise(np.searchsorted(pages[order], np.arange(page_count + 1)).tolist()):
        texts = "".join(spellings[tokens[start:stop]]).split(" |")
        repeats = Counter(map(_respell, filter(None, texts)))
        yield {text: 1 << min(times - 1, 30) for text, times in repeats.items()}


@lru_cache(1 << 16)
def _respell(text: str) -> str:
    """In `text`, a space comes before each position, and tabs separate the terms that share it."""
    pieces = [""]  # what lies between words, and the words, by turns
    for position in text.split(" ")[1:]:
        terms = sorted(position.split("\t"), key=len)
        *parts, word = [term for term in terms if not _JOINERS.search(term)] or [""]
        pieces[-1] += " "
        pieces += [_with_capitals(word, parts), ""]
        for identifier in filter(_JOINERS.search, terms):
            between = re.split(r"[^_.:-]+", identifier)  # one more than it has words
            at = max(len(pieces) + 1 - 2 * len(between), 0)
            pieces[at::2] = [pieces[at].rpartition(" ")[0] + " " + between[0], *between[1:]]
    return "".join(pieces).strip()


def _with_capitals(word: str, parts: list[str]) -> str:
    """`maxpool` with the parts `max` and `pool` becomes `maxPool`."""
    if word in parts:  # as in URLs
        return word[:-1].upper() + word[-1:]
    cuts: set[int] = set()
    unused = word
    for part in reversed(parts):
        if (start := unused.find(part)) >= 0:
            cuts |= {start, start + len(part)}
            unused = unused.replace(part, " " * len(part), 1)
    return "".join(letter.upper() if at and at in cuts else letter for at, letter in enumerate(word))
