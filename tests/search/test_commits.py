import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from search import Searcher
from search.document import LinkSignals
from search.errors import TseError
from search.index.writer import IndexWriter
from tests.search.indexes import found, page, relink, url_of, write


def test_searches_in_threads_see_whole_commits_in_order(tmp_path):
    def edition(number):
        return [page(str(name), f"common edition{number}") for name in range(20)]

    shared, finished = Searcher(write(tmp_path, edition(0))), threading.Event()

    def watch(open_searcher):
        seen = []
        while not finished.wait(0.001):
            results = open_searcher().search("common", 100, fold=False)
            (snippet,) = {hit.snippet for hit in results.hits}
            assert results.total == len(results.hits) == 20
            seen.append(int(snippet.removeprefix("common edition")))
        return seen

    with ThreadPoolExecutor() as pool, IndexWriter(tmp_path / "index") as writer:
        watchers = [pool.submit(watch, each) for each in [lambda: shared] * 2 + [lambda: Searcher(tmp_path)]]
        try:
            for number in range(1, 25):
                for document in edition(number):
                    writer.add(document)
                    if number % 8 == 0 and document.url.endswith("5"):
                        relink(writer)  # writes and merges, but commits nothing
                writer.commit()
                assert shared.search(f"edition{number}").total == 20
        finally:
            finished.set()
    for seen in (watcher.result() for watcher in watchers):
        assert seen == sorted(seen) and len(set(seen)) > 1


@pytest.mark.parametrize("fresh", [False, True])
def test_what_is_not_committed_is_never_seen_and_leaves_no_file(tmp_path, fresh):
    searcher = Searcher(write(tmp_path, [page("old", "apple")]))
    files = set((tmp_path / "index").iterdir())
    with IndexWriter(tmp_path / "index", fresh=fresh) as writer:
        writer.delete(url_of("old"))
        writer.add(page("new", "apple"))
        relink(writer)
        assert found(searcher, "apple") == {"old"}
    assert found(Searcher(tmp_path), "apple") == {"old"}
    assert set((tmp_path / "index").iterdir()) == files


def test_one_writer_at_a_time_and_the_next_learns_the_checkpoint(tmp_path):
    with IndexWriter(tmp_path) as writer:
        writer.commit("página 7")
        with pytest.raises(TseError, match="another process"):
            IndexWriter(tmp_path)
    with IndexWriter(tmp_path) as writer:
        assert writer.checkpoint == "página 7"


def test_an_empty_index_answers_and_a_copied_index_is_enough(tmp_path):
    searcher = Searcher(write(tmp_path / "data", []))
    assert (searcher.search("apple").total, searcher.search("-apple").total) == (0, 0)
    write(tmp_path / "data", [page("a", "apple pie")])
    shutil.copytree(tmp_path / "data/index", tmp_path / "copy")
    assert Searcher(tmp_path / "copy").search("apple").hits[0].snippet == "apple pie"


def test_after_expunging_no_file_holds_a_deleted_or_replaced_page(tmp_path):
    others = [page(f"other{number}", "plain") for number in range(20)]
    gone = page("quince", "quince text", "Quince")
    write(tmp_path, [gone, page("edited", "quince"), *others], {"quince": LinkSignals(anchors={"quince": 1})})
    with IndexWriter(tmp_path / "index") as writer:
        writer.delete(gone.url)
        writer.add(page("edited", "damson"))
        writer.expunge_deleted()
        writer.commit()
    assert not [path for path in (tmp_path / "index").iterdir() if b"quinc" in path.read_bytes().lower()]
    assert Searcher(tmp_path).search("plain or damson").total == 21


OVERWRITE = """
import os, subprocess, sys, time
sys.modules.update(dict.fromkeys(["resource", "fcntl", "termios", "pwd", "grp"]))  # which only Unix has
del os.pread
from search import Searcher
served, new = sys.argv[1:]
searcher = Searcher(served)
assert searcher.search("apple").total == 1
for name in os.listdir(served):
    if not name.endswith(".toc"):
        open(f"{served}/{name}", "w").close()  # as `cp` does before it writes
assert searcher.search("apple", snippets=False).total == 1
subprocess.run(["cp", "-r", f"{new}/.", served], check=True)
time.sleep(0.01)
print(searcher.search("pear").hits[0].snippet, searcher.search("apple").total)
"""


def test_a_searcher_without_unix_modules_outlives_a_copy_over_its_index_and_serves_the_new_one(tmp_path):
    for _ in range(3):  # so that the new index has the lower commit number
        served = write(tmp_path / "served", [page("a", "apple")]) / "index"
    new = write(tmp_path / "new", [page("b", "pear tart")]) / "index"
    run = subprocess.run([sys.executable, "-c", OVERWRITE, served, new], capture_output=True, text=True)
    assert (run.returncode, run.stdout, run.stderr) == (0, "pear tart 0\n", "")
