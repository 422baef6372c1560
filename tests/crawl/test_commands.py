import fcntl
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from search.common.data_dir import STORE_FILE
from search.errors import TseError
from search.index.writer import IndexWriter
from tests.loopback import hub
from tse_spider.cli import dispatch
from tse_spider.collection.check import check_directory
from tse_spider.indexing.indexer import Indexer
from tse_spider.items import PageItem
from tse_spider.store import FORMAT_VERSION, Store
from tse_spider.store.lock import is_locked
from tse_spider.store.pages import RawResponse


def fill(data):
    with Store(data, create=True) as store, Indexer(store) as indexer:
        for name in ("apple", "pear"):
            store.pages.save(
                PageItem(f"http://localhost/{name}", title=name), RawResponse(name.encode() * 99)
            )
        indexer.finish()


def tamper(data, statement):
    with closing(sqlite3.connect(data / STORE_FILE)) as db:
        db.executescript(statement)


def test_a_seeds_file_names_its_bad_line_and_the_rest_are_crawled(serve_site, crawl, tmp_path):
    one, two = serve_site(hub(0)), serve_site(hub(0))
    lines = ["\ufeff# my sites", "", one.url, "not a url", f"127.0.0.1:{two.server_port}  # bare"]
    (tmp_path / "mine.txt").write_text("\r\n".join(lines))
    said = crawl("--seeds", "mine.txt", "--data", "data")
    assert "mine.txt, line 4" in said
    assert crawl.urls() == {one.url, two.url}
    assert said.splitlines()[-1].startswith("Next: tse search")


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("", 2, "name one"),
        ("--seeds absent.txt", 1, "absent.txt"),
        ("--seeds /dev/null", 1, "no seed"),
        ("ftp://localhost/", 2, "http"),
        ("URL --depth -1", 2, "--depth"),
        ("URL --depth 1 -s DEPTH_LIMIT=1", 2, "not both"),
        ("URL --delay nan", 2, "--delay"),
        ("URL --max-pages 0", 2, "--max-pages"),
        ("URL --include (", 2, "regular expression"),
        ("URL --order sideways", 2, "--order"),
        ("URL --contact nobody", 2, "email"),
        ("URL --header secret", 2, "NAME: VALUE"),
        ("URL -s CONCURRENT_REQUESTS=many", 2, "many"),
        ('URL -s ITEM_PIPELINES={"absent.Pipeline":1}', 2, "absent"),
        ("URL -s TSE_MAXPAGES=1", 2, "TSE_MAX_PAGES"),
        ("URL --data /dev/null/data", 1, "/dev/null/data"),
    ],
)
def test_a_wrong_call_gets_one_line_and_fetches_nothing(serve_site, crawl, arguments, status, cause):
    site = serve_site(hub(0))
    said = crawl.run("tse", "crawl", *arguments.replace("URL", site.url).split(), status=status)
    assert cause in said
    assert said.count("\n") == 1
    assert "secret" not in said
    assert not site.hits


def test_a_directory_that_may_not_be_written_can_be_read(tmp_path, monkeypatch):
    data = tmp_path / "100% odd?"
    fill(data)
    files = set(data.iterdir())
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions would not bind a test run by root
    with Store(data) as store:
        assert len(store.pages) == 2
        assert set(data.iterdir()) == files


def test_a_damaged_index_is_reported_and_rebuilt(serve_site, crawl):
    fill(crawl.data)
    segment = next((crawl.data / "index").glob("*.pages"))
    segment.write_bytes(segment.read_bytes()[:-40])
    for command in (["check"], ["crawl", serve_site({}).url]):
        assert "tse index" in crawl.run("tse", *command, status=1)
    assert "Indexed 2 pages" in crawl.run("tse", "index")
    assert "2 pages" in crawl.run("tse", "check")
    assert crawl.search("pear") == ["http://localhost/pear"]


def test_an_index_from_elsewhere_is_not_overwritten(tmp_path):
    fill(tmp_path / "theirs")
    shutil.copytree(tmp_path / "theirs/index", tmp_path / "mine/index")
    assert "2 pages" in check_directory(tmp_path / "mine")
    with pytest.raises(TseError, match="was not made from"):
        fill(tmp_path / "mine")


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        (f"PRAGMA user_version = {FORMAT_VERSION + 1}", "newer release"),
        (
            "UPDATE contents SET record = substr(record, 1, 12) WHERE id = 1",
            "damaged: http://localhost/apple;",
        ),
        ("UPDATE contents SET dictionary = 64 WHERE id = 1", "damaged: http://localhost/apple;"),
        ("UPDATE pages SET is_canonical = 0", "without exactly one canonical URL"),
        ("DELETE FROM links", "2 pages is damaged"),
        ("DELETE FROM pages WHERE url = 1; DELETE FROM contents WHERE id = 1", "disagree on 1"),
    ],
)
def test_check_finds_each_kind_of_fault(tmp_path, statement, complaint):
    fill(tmp_path)
    tamper(tmp_path, statement)
    with pytest.raises(TseError, match=complaint):
        check_directory(tmp_path)


def test_check_finds_an_index_that_lacks_a_page_or_is_missing(tmp_path):
    fill(tmp_path)
    with IndexWriter(tmp_path / "index") as writer:
        writer.delete("http://localhost/pear")
        writer.commit(writer.checkpoint)
    with pytest.raises(TseError, match="pear"):
        check_directory(tmp_path)
    shutil.rmtree(tmp_path / "index")
    with pytest.raises(TseError, match="tse index"):
        check_directory(tmp_path)


@pytest.mark.parametrize("command", [["check"], ["index"], ["forget", "--list"]])
def test_commands_say_when_there_is_no_store_or_not_a_store(tmp_path, command):
    with pytest.raises(TseError, match="holds no crawl"):
        dispatch([*command, "--data", str(tmp_path / "absent")])
    assert not (tmp_path / "absent").exists()
    (tmp_path / STORE_FILE).write_text("something else entirely" * 10)
    with pytest.raises(TseError, match="not a database"):
        dispatch([*command, "--data", str(tmp_path)])


def test_an_old_sqlite_is_named_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(TseError, match=r"needs 3\.35 or newer"):
        Store(tmp_path / "data", create=True)
    assert not (tmp_path / "data").exists()


def test_a_report_that_looks_at_the_lock_does_not_turn_a_writer_away(tmp_path, monkeypatch):
    fill(tmp_path)
    with (tmp_path / "lock").open() as looking:
        fcntl.flock(looking, fcntl.LOCK_SH)
        monkeypatch.setattr(time, "sleep", lambda _: looking.close())
        with Store(tmp_path, write=True):
            assert is_locked(tmp_path)
