"""A store of version 1 is converted whole, or not at all.

`unfinished-store-1` is a crawl that was killed after three of its five pages. `cluster-store-1` has two
shards, with a duplicate across them. Each has a ban and a click.
"""

import itertools
import multiprocessing
import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from search import Searcher
from search.common.data_dir import STORE_FILE
from search.errors import TseError
from search.moderation.curation import Curation
from tests.cluster.simulation import crawl_alone
from tse_spider.collection import open_collection
from tse_spider.frontier.passes import options_of
from tse_spider.store import Store, StoreError
from tse_spider.store.lock import lock_directory
from tse_spider.store.migrations import FORMAT_VERSION

HERE = Path(__file__).parent


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(HERE / "store-1-index-1", tmp_path / "data")


def sql(data, query):
    with closing(sqlite3.connect(data / STORE_FILE)) as db, db:
        return db.execute(query).fetchall()


def dump(data):
    with closing(sqlite3.connect(data / STORE_FILE)) as db:
        return db.execute("PRAGMA user_version").fetchone(), sorted(db.iterdump())


def paths(data, query):
    with Searcher(data) as searcher:
        return {urlsplit(hit.url).path for hit in searcher.search(query, fold=False).hits}


def in_child(function):
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join()
    return child.exitcode


def schema(data):
    """Columns in order, indexes, triggers and views, without comments and layout."""
    objects = {name: sql(data, f"PRAGMA {name}") for name in ("auto_vacuum", "page_size", "user_version")}
    for kind, name, text in sql(data, "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL"):
        code = "".join(line.partition("--")[0] for line in text.splitlines())
        objects[kind, name] = "".join(code.replace('"', "").split())
    return objects


@pytest.mark.parametrize("fixture", ["store-1-index-1", "cluster-store-1/shards/1"])
def test_a_migrated_store_has_the_schema_of_a_new_one(tmp_path, fixture):
    Store(shutil.copytree(HERE / fixture, tmp_path / "old")).close()
    Store(tmp_path / "new", create=True).close()
    assert schema(tmp_path / "old") == schema(tmp_path / "new")


def test_a_kill_at_any_moment_leaves_the_old_store_or_the_new(data, tmp_path):
    old, connect = dump(data), sqlite3.connect
    Store(done := shutil.copytree(data, tmp_path / "done")).close()

    def migrate_until_killed():
        def doomed(*arguments, **keywords):
            db = connect(*arguments, **keywords)
            db.set_progress_handler(lambda: next(steps) == limit and os.kill(os.getpid(), signal.SIGKILL), 1)
            return db

        sqlite3.connect, steps = doomed, itertools.count()
        Store(data).close()

    limit, seen = 50, []
    while in_child(migrate_until_killed) == -signal.SIGKILL:
        seen.append(dump(data))
        limit = int(limit * 1.4)
    assert seen.count(old) > 5
    assert all(each in (old, dump(done)) for each in seen)
    assert dump(data) == dump(done)


def test_a_full_disk_leaves_the_old_store_and_says_what_to_do(data):
    old = dump(data)

    def migrate_without_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        with pytest.raises(StoreError, match="make room"):
            Store(data)

    assert in_child(migrate_without_room) == 0
    assert dump(data) == old
    open_collection(data).check()


def test_a_reader_keeps_its_view_during_a_migration(data):
    with closing(sqlite3.connect(data / STORE_FILE)) as old_reader:
        old_reader.execute("BEGIN")
        before = old_reader.execute("SELECT fate FROM urls").fetchall()
        Store(data).close()
        assert old_reader.execute("SELECT fate FROM urls").fetchall() == before
    assert dump(data)[0] == (FORMAT_VERSION,)


def test_a_store_that_an_older_crawl_is_writing_is_read_and_left_alone(data):
    old = dump(data)
    with lock_directory(data), Store(data) as store:
        assert len(list(store.pages)) == 6
    assert dump(data) == old


def test_a_read_only_directory_is_read_and_a_writer_is_told_what_to_do(data, monkeypatch):
    files = {path: path.read_bytes() for path in data.iterdir() if path.is_file()}
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions would not bind a test run by root
    with Store(data) as store:
        assert len(list(store.pages)) == 6
    with pytest.raises(TseError, match="read-only; allow writing"):
        Store(data, write=True)
    assert {path: path.read_bytes() for path in data.iterdir() if path.is_file()} == files


def test_a_page_that_was_damaged_does_not_stop_the_migration(data):
    sql(data, "UPDATE contents SET item = substr(item, 1, 20) WHERE id = 1")
    sql(data, "UPDATE contents SET body = substr(body, 1, 20) WHERE id = 2")
    with Store(data) as store:
        assert (len(list(store.pages)), len(store.pages.damaged)) == (4, 2)


def test_an_unfinished_crawl_resumes_with_its_seed_options_ban_and_click(tmp_path):
    data = shutil.copytree(HERE / "unfinished-store-1", tmp_path / "data")
    with Store(data) as store:
        (past,) = store.history.passes()
    (seed,), options = past.seeds, options_of(past)
    assert (past.status, past.stored, list(options.exclude)) == ("interrupted", 3, ["private"])
    crawl_alone(data, {seed + name: (name, []) for name in ("cherries", "dates")}, [seed], options)
    assert paths(data, "orchard OR apples OR secret OR cherries OR dates") == {
        "/",
        "/apples",
        "/cherries",
        "/dates",
    }
    assert list(Curation.load(data).click_boosts) == [seed + "apples"]
    with Store(data) as store:
        assert [(each.id, each.status, each.stored) for each in store.history.passes()] == [
            (past.id, "complete", 5)
        ]


def test_shards_keep_their_pages_seeds_duplicates_ban_and_click(tmp_path):
    collection = open_collection(data := shutil.copytree(HERE / "cluster-store-1", tmp_path / "data"))
    everything = "orchard OR apples OR pears OR secret"
    assert paths(data, everything) == {"/", "/apples", "/pears"}
    assert "3 pages in all" in collection.check()
    with collection.read(contents=True) as store:
        assert {page.item.title for page in store.pages} == {"Orchard", "Apples", "Pears", "Secret"}
        assert [(len(each.seeds), each.status) for each in store.history.passes()] == [(1, "complete")]
    collection.apply_bans()
    assert (paths(data, everything), paths(data, "fired")) == ({"/", "/apples", "/pears"}, set())
    assert "/pears" in paths(data, "zebra")
    assert [urlsplit(url).path for url in Curation.load(data).click_boosts] == ["/apples"]
