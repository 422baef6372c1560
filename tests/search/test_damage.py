import pickle
import random
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from whoosh.fields import TEXT, FieldConfigurationError, Schema
from whoosh.index import create_in, open_dir
from whoosh.util.varints import varint

from search import Searcher
from search.document import LinkSignals
from search.errors import DamagedIndexError, MissingIndexError, NewerIndexError
from search.index.arrayfile import read_arrays, write_arrays
from search.index.check import check_index
from search.index.columns import COLUMN_TYPES
from search.index.manifest import FORMAT, read_manifest, with_manifest
from search.index.postings import TYPES
from search.index.writer import IndexWriter
from tests.search.indexes import found, interpreted, page, prose, url_of, write


@pytest.fixture
def index(tmp_path):
    sections = [("top", "Crème", f"apple pie {prose(40)} 東京"), ("end", "End", "echo " * 260 + "apple")]
    pages = [page("a", sections, "Apple", language="en"), page("b", "apple tart"), page("c", "pie")]
    return write(tmp_path, pages, {"a": LinkSignals(2, {"apple pie": 2})}) / "index"


def answers(index):
    searcher = Searcher(index)
    queries = ['"apple pie" or tart', "ech* -tart", "aple", "東京", '"echo apple"']
    documents = [searcher.page(url_of(name)) for name in "abc"]
    return [*map(searcher.search, queries), *documents, searcher.suggest("a"), searcher.overview()]


def only(index, pattern):
    (path,) = index.glob(pattern)
    return path


@pytest.mark.parametrize("pattern", ["*.toc", "*.pages", "*.text", "*.links", "*.vectors"])
def test_a_flipped_bit_or_a_cut_gives_right_results_or_one_line(index, pattern):
    expected, path, chance = answers(index), only(index, pattern), random.Random(0)
    sound = path.read_bytes()
    places = {*range(16), *range(len(sound) - 24, len(sound)), *chance.sample(range(len(sound)), 150)}
    flipped = [sound[:at] + bytes([sound[at] ^ 1 << chance.randrange(8)]) + sound[at + 1 :] for at in places]
    for content in [*flipped, *(sound[:at] for at in places), sound + b"\0", None]:
        path.unlink()
        if content is not None:
            path.write_bytes(content)
        try:
            assert answers(index) == expected
        except (DamagedIndexError, NewerIndexError, MissingIndexError) as error:
            assert len(str(error).splitlines()) == 1
            with pytest.raises(type(error)):
                check_index(index)


@pytest.mark.parametrize("mode", [interpreted, nullcontext], ids=["bounds checked", "compiled"])
@pytest.mark.parametrize(
    ("pattern", "types"), [("*.pages", TYPES | COLUMN_TYPES), ("*.links", TYPES | {"pageranks": "f"})]
)
def test_wrong_contents_under_a_valid_checksum_never_crash_a_search(index, mode, pattern, types):
    path, chance = only(index, pattern), random.Random(1)
    sound = {name: array.copy() for name, array in read_arrays(path, types).items()}
    refused = 0
    for name in [name for name in sound if len(sound[name])] * 12:
        array = sound[name].copy()
        for at in chance.choices(range(len(array)), k=chance.choice([1, 1, len(array) // 4])):
            wrong = chance.choice([0, -1, 255, 2**31 - 1, int(array[at]) + 1, int(array[at]) // 2])
            array[at] = np.array(wrong).astype(array.dtype)
        path.unlink()
        write_arrays(path, sound | {name: array[:-1] if chance.random() < 0.1 else array})
        try:
            with mode():
                answers(index)
        except DamagedIndexError:
            refused += 1
    assert refused


def test_a_table_of_large_counts_that_is_out_of_order_is_refused(index):
    path = only(index, "*.pages")
    arrays = {name: array.copy() for name, array in read_arrays(path, TYPES | COLUMN_TYPES).items()}
    path.unlink()
    write_arrays(path, arrays | {"large_postings": arrays["large_postings"][::-1]})
    with pytest.raises(DamagedIndexError, match="inconsistent"):
        check_index(index)


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"x" * 99)])
def test_damage_to_any_of_many_segments_is_named(tmp_path, harm):
    for name in "abcde":
        write(tmp_path, [page(name, "apple")])
    assert len(found(Searcher(tmp_path), "apple")) == 5
    _, _, third, _, _ = (tmp_path / "index").glob("*.pages")
    harm(third)
    with pytest.raises(DamagedIndexError, match=third.name):
        Searcher(tmp_path)


def test_a_fresh_writer_replaces_a_damaged_index(index):
    only(index, "*.pages").write_bytes(b"junk")
    with pytest.raises(DamagedIndexError, match="tse index"):
        IndexWriter(index)
    with IndexWriter(index, fresh=True) as writer:
        writer.add(page("new", "apple"))
        writer.commit()
    assert found(Searcher(index), "apple") == {"new"}


def test_a_missing_index_is_named_and_not_created(tmp_path):
    with pytest.raises(MissingIndexError, match="nowhere"):
        Searcher(tmp_path / "nowhere")
    assert not any(tmp_path.iterdir())


def test_a_newer_index_is_neither_read_nor_replaced(index):
    toc = only(index, "*.toc")
    toc.write_bytes(toc.read_bytes()[:-1] + bytes([FORMAT + 1]))
    files = set(index.iterdir())
    for opening in (Searcher, check_index, IndexWriter, lambda index: IndexWriter(index, fresh=True)):
        with pytest.raises(NewerIndexError, match="upgrade"):
            opening(index)
    assert set(index.iterdir()) == files


def test_an_index_that_stock_whoosh_made_or_changed_is_refused(index, tmp_path):
    with open_dir(index).writer() as writer:
        writer.add_document(url="x", body="apple")
    (tmp_path / "stock").mkdir()
    create_in(tmp_path / "stock", Schema(body=TEXT))
    for directory in (index, tmp_path / "stock"):
        with pytest.raises(DamagedIndexError, match="another program"):
            Searcher(directory)


def test_a_pickle_in_the_table_of_contents_is_never_loaded(index, tmp_path):
    class Trap:
        def __reduce__(self):
            return shutil.copy, (__file__, str(tmp_path / "sprung"))

    toc, trap = only(index, "*.toc"), pickle.dumps(Trap(), 2)
    content = toc.read_bytes()
    start = content.index(b"\x80\x02")  # of the schema's pickle, after its two-byte length
    header = content[: start - 2]
    toc.write_bytes(with_manifest(header + varint(len(trap)) + trap, read_manifest(index)))
    hostile = shutil.copytree(index, tmp_path / "copy")
    assert found(Searcher(index), "tart") == {"b"}
    write(tmp_path, [page("d", "more")])
    assert not (tmp_path / "sprung").exists()
    with pytest.raises(FieldConfigurationError):
        open_dir(hostile)
    assert (tmp_path / "sprung").exists()  # which shows that the pickle does run when it is loaded
