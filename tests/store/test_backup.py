import shutil
import threading

import pytest

from search.errors import TseError
from search.moderation.usage import UsageCounts, query_counts, save_counts
from tests.loopback import hub
from tests.store.traces import A, B, found
from tse_spider.collection import backup, open_collection
from tse_spider.indexing.indexer import Indexer
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse

GRAPH = {
    A: ("common front", [(B, "zebra"), (B + "banned", "x")]),
    B: ("common", []),
    B + "banned": ("common b", []),
}


def test_a_backup_is_a_whole_data_directory(collection, tmp_path):
    collection.crawl(GRAPH, A)
    collection.tse("ban", B + "banned")
    tally = UsageCounts()
    tally.count_search("apple", 0)
    save_counts(collection.data, tally)
    shutil.rmtree(min(collection.data.rglob("index")))
    collection.tse("backup", copy := tmp_path / "backups/monday")
    shutil.rmtree(collection.data)
    copy.rename(collection.data)
    collection.tse("check")
    assert found(collection.data, "common") == {A, B}
    assert B in found(collection.data, "zebra")
    assert query_counts(collection.data, 1).frequent == [("apple", 1)]
    assert collection.tse("forget", "--list") == A + "\n"
    assert not list(copy.parent.iterdir())


def test_a_backup_appears_whole_or_not_at_all_and_replaces_nothing(collection, tmp_path, monkeypatch):
    collection.crawl(GRAPH, A)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes").write_text("mine")
    for target in (tmp_path / "mine", tmp_path / "mine/notes", collection.data / "inside"):
        with pytest.raises(TseError, match=r"already exists|inside the data directory"):
            collection.tse("backup", target)

    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setattr(backup, "copy_database", fail)
    with pytest.raises(OSError, match="disk is full"):
        collection.tse("backup", tmp_path / "mine/new")
    assert [path.read_text() for path in (tmp_path / "mine").iterdir()] == ["mine"]


def test_commits_during_the_copy_do_not_tear_the_index(tmp_path, monkeypatch):
    copy_file, urls = shutil.copyfile, [f"{A}{number}" for number in range(5)]
    with Store(tmp_path / "data", create=True) as store, Indexer(store) as indexer:

        def add_page():
            with store.transaction():
                store.pages.save(PageItem(urls.pop(), "common"), RawResponse(b""))
            indexer.finish()

        def commit_and_copy(*paths):
            if urls:
                add_page()
            copy_file(*paths)

        add_page()
        monkeypatch.setattr(shutil, "copyfile", commit_and_copy)
        (tmp_path / "copy").mkdir()
        backup.copy_directory(tmp_path / "data", tmp_path / "copy")
    assert "agree: 5 pages" in open_collection(tmp_path / "copy").check()


def test_a_backup_taken_during_a_crawl_resumes_that_crawl(serve_site, start_command):
    routes, asked, released = hub(6), threading.Event(), threading.Event()

    def slow(_):
        asked.set()
        released.wait(60)
        return "<title>slow</title>"

    site = serve_site(routes | {"/p4": slow})
    crawl = start_command("tse", "crawl", site.url, "--delay", 0)
    assert asked.wait(60)
    finished = start_command("tse", "backup", "copy").wait()
    released.set()
    assert (finished.status, crawl.wait().status) == (0, 0)
    assert start_command("tse", "check", "--data", "copy").wait().status == 0
    site.hits.clear()
    assert "7 pages to search" in start_command("tse", "crawl", "--data", "copy").wait().err
    assert "/p4" in site.paths
    assert "/" not in site.paths
