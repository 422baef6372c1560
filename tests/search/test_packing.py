"""Bit-packed numbers and positions read back as they were written."""

import random
from collections import defaultdict
from contextlib import nullcontext

import numpy as np
import pytest

from search import Searcher
from search.index.check import check_index
from search.index.fields import BODY
from search.index.opening import open_index
from search.index.packed import ONE_ZERO, count_of, number_at, numbers_at, pack, span_of, unpack
from search.index.reading import positions_of, postings_of, terms_with
from search.index.writer import IndexWriter
from tests.search.indexes import found, interpreted, page, url_of, write

MODES = pytest.mark.parametrize("mode", [interpreted, nullcontext], ids=["interpreted", "compiled"])


@MODES
def test_packed_numbers_of_any_width_are_read_back(mode):
    chance = np.random.default_rng(0)
    for width in range(32):
        size = chance.choice([0, 1, 63, 64, 65, 300])
        numbers = chance.integers(0, 1 << width, size) + chance.integers(0, 2**31 - 2**width + 1)
        with mode():
            packed = pack(numbers)
        assert count_of(packed.data) == size
        assert [number_at(packed.data, at) for at in range(size)] == numbers.tolist()
        assert unpack(packed, size // 3).tolist() == numbers[size // 3 :].tolist()
        assert len(packed) <= 16 + (8 + 8 * width) * -(-size // 64)
    assert np.array_equal(pack(np.zeros(1)), ONE_ZERO)


def test_any_bytes_give_a_span_within_the_limit():
    chance = random.Random(0)
    for size in range(16, 200):
        junk = chance.randbytes(size)
        start, end = span_of(junk, chance.randrange(500), chance.randrange(500), 1000)
        assert 0 <= start <= end <= 1000
        assert numbers_at(junk, np.arange(500)).min() >= 0


def test_positions_survive_packing_and_merging_whatever_their_counts_and_gaps(tmp_path):
    chance, words = random.Random(0), ["ant", "bee", "cow", "doe", "elk"]
    texts = {
        str(number): chance.choices(words, [900, 300, 30, 3, 1], k=chance.choice([1, 9, 60, 350, 1300]))
        for number in range(90)
    }
    texts["far"] = ["elk", *["ant"] * 70_000, "elk", "fox", "doe"]
    for names in (list(texts)[:40], list(texts)[40:]):
        write(tmp_path, [page(name, " ".join(texts[name])) for name in names])
    with IndexWriter(tmp_path / "index") as writer:
        for name in ("3", "50"):
            writer.delete(url_of(name))
            del texts[name]
        writer.expunge_deleted()
        writer.commit()
    check_index(tmp_path / "index")
    expected, read = defaultdict(list), {}
    for name, text in texts.items():
        for position, word in enumerate(text):
            expected[url_of(name), word].append(position)
    for committed in open_index(tmp_path / "index")[1]:
        postings = committed.segment.kernel_postings
        for word in [*words, "fox"]:
            for term in terms_with(postings, BODY, word.encode(), as_prefix=False):
                for posting in postings_of(postings, term):
                    url = committed.segment.doc_meta(postings.pages[posting])[0]
                    read[url, word] = list(positions_of(postings, posting))
    assert read == expected
    searcher = Searcher(tmp_path)
    for phrase in ("elk fox", "fox doe", "doe cow", "cow cow", "doe ant bee", "bee elk"):
        holding = {name for name, text in texts.items() if f" {phrase} " in f" {' '.join(text)} "}
        assert found(searcher, f'"{phrase}"') == holding


def test_a_label_is_kept_once_and_goes_with_the_last_page_that_has_it(tmp_path):
    sections = [[("top", "See also", "text"), (f"own{n}", f"Own {n}", "text")] for n in range(3)]
    write(tmp_path, [page(str(n), each) for n, each in enumerate(sections)])
    with IndexWriter(tmp_path / "index") as writer:
        writer.delete(url_of("1"))
        writer.expunge_deleted()
        writer.commit()
    (committed,) = open_index(tmp_path / "index")[1]
    assert committed.segment.columns.labels.tobytes() == b"topown0See alsoOwn 0own2Own 2"
