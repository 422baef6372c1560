"""An index of format 1 is converted when it is first opened, with nothing lost."""

import errno
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from whoosh.filedb.filestore import FileStorage

from search import Searcher
from search.analysis.tokenizer import WORD
from search.analysis.tokens import tokens_of
from search.errors import DamagedIndexError, TseError
from search.index.check import check_index
from search.index.commit import open_commit
from search.index.locations import page_keys
from search.index.manifest import FORMAT, read_manifest
from search.index.migrations import version_1
from search.index.writer import IndexWriter
from search.index.writing import segment_writer
from search.shards.index_source import COPIES_FILE

KILLED_AT_SYNC = """
import itertools, os, sys
from search import Searcher
calls, sync = itertools.count(1), os.fsync
os.fsync = lambda file: os.kill(os.getpid(), 9) if next(calls) == int(sys.argv[2]) else sync(file)
Searcher(sys.argv[1])
"""


@pytest.fixture
def index(tmp_path):
    return shutil.copytree(Path(__file__).with_name("store-1-index-1") / "index", tmp_path / "index")


def assert_whole(searcher):
    assert [hit.title for hit in searcher.search('"apple pie" max_pool_size 東京').hits] == ["Apples"]
    assert (searcher.search("secret", match="all").total, searcher.search("racy").hidden) == (0, 1)
    assert (searcher.overview().pages, searcher.overview().languages) == (4, {"de": 1})


def contents(index):
    return {path.name: path.read_bytes() for path in index.iterdir() if not path.name.endswith("LOCK")}


def test_an_index_alone_keeps_its_pages_bans_links_copies_and_checkpoint(index):
    before = read_manifest(index)
    old = [page for entry in before.segments for page in version_1.read_segment(index, entry)]
    searcher = Searcher(index)
    assert_whole(searcher)
    after = read_manifest(index)
    assert (before.version, after.version, after.checkpoint) == (1, FORMAT, before.checkpoint)
    assert not [name for name in contents(index) if name.startswith(before.segments[0].name)]
    assert len({signals.pagerank for _, signals in old}) > 1
    [german] = [document for document, _ in old if urlsplit(document.url).path == "/de"]
    assert searcher.page(german.url) == german
    [part] = open_commit(index)[1]
    assert part.links.pageranks.tolist() == [signals.pagerank for _, signals in old]
    [(word, _)] = next(signals.anchors for document, signals in old if document is german).items()
    assert german.url in [hit.url for hit in searcher.search(word).hits] and word not in german.text
    (index / COPIES_FILE).write_bytes(page_keys([german.url]).tobytes())
    assert Searcher(index).page(german.url) is None


@pytest.mark.parametrize(
    "text",
    [
        "Annual leave",
        "config.maxPool_size()",
        "see --dry-run, __init__",
        "HTMLParser getX URLs",
        "C++ 東京 sqlite3",
    ],
)
def test_link_text_is_spelled_again_so_that_it_gives_the_same_terms(text):
    def postings(text):
        return "".join(
            (" " if kind == WORD else "\t") + form.decode() for *_, kind, form in tokens_of(text.encode())
        )

    assert postings(version_1._respell(postings(text))) == postings(text)


@pytest.mark.parametrize("sync", [2, 7, 8])
def test_a_kill_leaves_one_whole_index_and_the_next_writer_clears_up(index, sync):
    assert subprocess.run([sys.executable, "-c", KILLED_AT_SYNC, index, str(sync)]).returncode == -9
    assert read_manifest(index).version == (FORMAT if sync == 8 else 1)
    assert_whole(Searcher(index))
    IndexWriter(index).close()
    assert len(contents(index)) == 6


def test_searchers_and_a_writer_that_start_at_once_all_succeed(index):
    with ThreadPoolExecutor() as pool:
        searchers = [pool.submit(Searcher, index) for _ in range(3)]
        IndexWriter(index).close()
    for searcher in searchers:
        assert_whole(searcher.result())
    assert len(check_index(index).urls) == 6 and len(contents(index)) == 6


@pytest.mark.parametrize("everywhere", [False, True])
@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_an_index_that_cannot_be_written_is_unchanged_and_answers_or_says_why(
    index, monkeypatch, code, everywhere
):
    def write_arrays(path, *arguments, write=segment_writer.write_arrays):
        if everywhere or path.parent == index:
            path.write_bytes(b"a part")
            raise OSError(code, "no writing")
        write(path, *arguments)

    before, scratch = contents(index), index.with_name("scratch")
    scratch.mkdir()
    monkeypatch.setattr(segment_writer, "write_arrays", write_arrays)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    if everywhere:
        with pytest.raises(TseError, match=r"older format.*no writing.*make room"):
            Searcher(index)
    else:
        assert_whole(Searcher(index))
    assert contents(index) == before and not any(scratch.iterdir())


def test_an_index_that_an_older_release_is_writing_is_searched_and_left_alone(index, monkeypatch):
    monkeypatch.setattr("search.index.writer._LOCK_WAIT", 0)
    lock = FileStorage(str(index)).lock("MAIN_WRITELOCK")
    assert lock.acquire()
    assert_whole(Searcher(index))
    lock.release()
    assert read_manifest(index).version == 1


@pytest.mark.parametrize("pattern", ["*.pages", "*.text", "*.links"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_a_damaged_old_index_is_reported_as_damaged(index, pattern, harm):
    harm(next(index.glob(pattern)))
    with pytest.raises(DamagedIndexError, match="tse index"):
        Searcher(index)
