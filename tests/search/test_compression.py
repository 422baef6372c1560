"""What is compressed on disk comes back whole, and keeps nothing of a page that was expunged."""

import json
import random

import numpy as np
import pytest

from search.index.array_compression import compress, expand
from search.index.opening import open_index
from search.index.page_text import PIECE_BYTES
from search.index.writer import IndexWriter
from search.index.writing import compression_policy
from tests.search.indexes import page, prose, url_of, write


@pytest.mark.parametrize("code", "BHiIqf")
@pytest.mark.parametrize("rising", [False, True])
def test_an_array_is_expanded_to_the_same_bytes(code, rising):
    numbers = np.random.default_rng(0).integers(-1, 9, 30_000)
    array = (numbers.cumsum() // 8 ** (code in "Bf") if rising else numbers).astype(code)
    packed = compress(array)
    assert len(packed) < 0.6 * array.nbytes
    assert expand(memoryview(packed), array.nbytes) == array.tobytes()
    for wrong in (packed[: len(packed) // 2], b"\0" + packed[1:], b""):
        with pytest.raises(ValueError):
            expand(memoryview(wrong), array.nbytes)


def test_what_readers_must_expand_does_not_grow_with_the_index(tmp_path, monkeypatch):
    def expanded_bytes():
        total = 0
        for path in [*tmp_path.glob("index/*.pages"), *tmp_path.glob("index/*.links")]:
            content = path.read_bytes()
            places = json.loads(content[-16 - int.from_bytes(content[-16:-8], "little") : -16])
            total += sum(sum(places[name][2:]) for name in ("counts", "term_text"))
        return total

    monkeypatch.setattr(compression_policy, "SMALL_INDEX_BYTES", 400_000)
    sizes = []
    with IndexWriter(tmp_path / "index") as writer:
        for batch in range(7):
            for number in range(100):
                writer.add(page(f"{batch}/{number}", prose(100, number)))
            writer.commit()
            sizes.append(expanded_bytes())
    assert 0 < sizes[0] <= sizes[-3] == sizes[-1]


def test_any_part_of_a_page_can_be_read_by_itself(tmp_path):
    chance = random.Random(0)

    def text():
        return "é" * chance.randrange(3) + "x" * chance.choice([0, 1, 50, PIECE_BYTES - 3, 2 * PIECE_BYTES])

    pages = [
        page(
            str(number),
            [
                (chance.choice(["", f"a{i}"]) * (i < 40), f"{i}{text()}", text())
                for i in range(number % 9 + 150 * (number == 3))
            ],
            description=text(),
        )
        for number in range(60)
    ]
    (committed,) = open_index(write(tmp_path, pages) / "index")[1]
    for number, expected in enumerate(pages):
        assert committed.segment.document(number) == expected
        body = committed.segment.stored_fields(number).body
        start = chance.randrange(len(body) + 1)
        read = committed.segment.record(number, start, start + 5000)
        assert read.partition(b"\xff")[0] == body[start : start + 5000]


def test_the_dictionary_keeps_no_text_of_an_expunged_page(tmp_path):
    def dictionary():
        return open_index(tmp_path / "index")[1][0].segment.columns.dictionary.tobytes()

    secret = prose(100).replace(" ", " tangerine ")
    write(tmp_path, [page(str(n), prose(200, n) if n % 2 else secret) for n in range(200)])
    assert b"tangerine" in dictionary()
    with IndexWriter(tmp_path / "index") as writer:
        for number in range(0, 200, 2):
            writer.delete(url_of(str(number)))
        writer.expunge_deleted()
        writer.commit()
    assert dictionary()
    assert b"tangerine" not in dictionary()
