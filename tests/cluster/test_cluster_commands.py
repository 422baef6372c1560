"""Commands on a cluster whose shards are all on this machine. None of them may need Ray."""

import json
import random
import shutil
import sys
from itertools import count

import pytest
from whoosh.index import open_dir

from search import Searcher
from search.document import Section
from search.moderation.curation import edit_rules
from search.shards.index_source import save_copies
from tests.cluster.simulation import crawl_alone, crawl_sharded, options
from tse_spider.cluster.crawl.spider import ShardIndexer
from tse_spider.cluster.partitioner import shard_of
from tse_spider.collection import open_collection, sharded
from tse_spider.extract.content import Content
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse

A, B = (next(url for n in count() if shard_of(url := f"http://h{n}.test/", 2) == shard) for shard in (0, 1))
GRAPH = {
    A: ("common front", [(B + "far", "zebra"), (A + "copy", "x"), (B + "missing", "x")]),
    B + "far": ("common far", [(A + "back", "x"), (B + "the-copy", "x")]),
    A + "back": ("common back", []),
    A + "copy": ("common twice", []),
    B + "the-copy": ("common twice", []),
    A + "other": ("common other", [(B + "far", "x")]),
}
SHOWN = {A, B + "far", A + "back", A + "copy"}


def without_ray():
    sys.modules["ray"] = None


@pytest.fixture
def data(tmp_path):
    crawl_sharded(tmp_path / "data", GRAPH, [A], options(), 2, random.Random(0))
    return tmp_path / "data"


@pytest.fixture
def tse(start_command):
    def run(*argv, status=0):
        finished = start_command("tse", *argv, prepare=without_ray).wait()
        assert finished.status == status, finished
        assert not status or finished.err.count("\n") == 1, finished
        return finished.out + finished.err

    return run


def found(data, query="common"):
    with Searcher(data) as searcher:
        results = searcher.search(query, fold=False)
    assert results.total == len(results.hits)
    return {hit.url for hit in results.hits}


def test_why_follows_links_and_duplicates_across_shards(data, tse):
    story = json.loads(tse("why", A + "back", "--json"))
    assert (story["depth"], story["path"], story["linked_from"]) == (2, [A, B + "far"], [B + "far"])
    assert f"is a duplicate of {A}copy" in tse("why", B + "the-copy")
    report = json.loads(tse("report", "--json"))
    assert (report["status"], report["pages"], report["duplicates"]) == ("complete", 4, 1)
    assert report["broken_links"]["listed"][0]["linked_from"] == [A]
    assert not list(data.glob(".merged_store*"))


def test_index_mends_a_shard_with_its_links_and_duplicates_in_other_shards(data, tse):
    with edit_rules(data) as rules:
        rules["bans"] = [A + "copy"]
    shutil.rmtree(data / "shards/1/index")
    assert "`tse index`" in tse("check", status=1)
    assert "Indexed 4 pages" in tse("index")
    assert "4 pages in all" in tse("check")
    assert found(data) == SHOWN - {A + "copy"} | {B + "the-copy"}
    assert B + "far" in found(data, "zebra")


def test_forget_keeps_what_another_seed_reaches_through_any_shard(data, tse):
    crawl_sharded(data, GRAPH, [A + "other"], options(), 2, random.Random(0))
    assert "4 left" in tse("forget", A)
    assert found(data) == {A + "other", B + "far", A + "back", B + "the-copy"}
    assert tse("forget", "--list") == A + "other\n"
    tse("check")


def test_exports_hold_each_page_once(data, tse, tmp_path):
    tse("export", "--format", "warc", "all.warc")
    tse("export", "--format", "whoosh", "stock")
    assert {page["url"] for page in open_dir(tmp_path / "stock").searcher().documents()} == SHOWN
    assert (tmp_path / "all.warc").read_text().count("WARC-Type: revisit") == 1


def test_a_ban_reaches_every_shard_at_once(data, tse):
    with Searcher(data) as searcher:
        assert "(-2)" in tse("ban", B + "far", A + "back")
        assert searcher.search("common").total == 2
    assert "(no change)" in tse("ban", A + "copy")
    assert found(data, "twice") == {B + "the-copy"}


def test_repeating_a_ban_that_was_cut_short_lets_a_duplicate_become_canonical(data, tse, monkeypatch):
    with edit_rules(data) as rules:
        rules["bans"] = [A + "copy"]
    with monkeypatch.context() as patch:
        patch.setattr(sharded, "publish_signals", lambda *_, **__: sys.exit())
        with pytest.raises(SystemExit):
            open_collection(data).apply_bans()
    assert not found(data, "twice")
    tse("ban", A + "copy")
    assert found(data, "twice") == {B + "the-copy"}


def test_a_ban_while_a_shard_is_away_says_to_repeat_it(data, tse):
    (data / "shards/1").rename(data / "away")
    assert "repeat this command" in tse("ban", A + "copy")
    (data / "away").rename(data / "shards/1")
    tse("ban", A + "copy")
    assert found(data, "twice") == {B + "the-copy"}


def test_a_page_that_is_a_duplicate_no_longer_shows_before_the_crawl_ends(data, tse):
    with Store(data / "shards/1", write=True) as store, ShardIndexer(store) as indexer:
        for path, shown in (("far", {B + "far"}), ("the-copy", {B + "far", B + "the-copy"})):
            with store.transaction():
                item = PageItem.of(B + path, Content(sections=[Section(text="altered")]), 1)
                store.pages.save(item, RawResponse(b"altered"))
            indexer.catch_up()
            assert found(data, "altered") == shown
            assert found(data, "twice") == {A + "copy"}
    assert "5 pages in all" in tse("check")


@pytest.mark.parametrize("hidden", [None, [B + "far"], [B + "far", B + "the-copy"]])
def test_check_notices_a_missing_or_wrong_list_of_remote_duplicates(data, tse, hidden):
    (data / "shards/1/index/copies.keys").unlink()
    if hidden:
        save_copies(data / "shards/1/index", hidden)
    assert "copies.keys and the store disagree" in tse("check", status=1)
    tse("index")
    assert "4 pages in all" in tse("check")


def test_a_lost_shard_gives_a_partial_answer_that_says_so(data, tse):
    shutil.rmtree(data / "shards/1")
    assert found(data) == SHOWN - {B + "far"}
    assert "incomplete: 1 shard did not answer. `tse check` tells why" in tse("search", "common")
    assert json.loads(tse("search", "common", "--json"))["missing_shards"] == 1
    assert "shard 1 is missing" in tse("report", status=1)
    (data / "shards/1").mkdir()
    assert "shard 1 is empty" in tse("export", "--format", "jsonl", "-", status=1)
    shutil.rmtree(data / "shards/0")
    assert "no index" in tse("search", "common", status=1)


def test_a_cluster_is_searched_beside_a_plain_directory(data, tmp_path):
    crawl_alone(tmp_path / "plain", GRAPH, [A + "other"], options(TSE_DEPTH=1))
    assert found([data, tmp_path / "plain"]) == found([tmp_path / "plain", data]) == {*SHOWN, A + "other"}


@pytest.mark.parametrize(
    ("argv", "status", "cause"),
    [
        (["crawl", "--shards", "3"], 2, "has 2 shards, which cannot change"),
        (["crawl", "--shards", "0"], 2, "from 1 to"),
        (["crawl", "--ray", "127.0.0.1:1"], 2, "holds its shards itself"),
        (["crawl", "--ray", "ray://head", "--data", "new"], 2, "HOST:PORT"),
        (["crawl", "--ray", "127.0.0.1:1", "--data", "new"], 2, "needs --shards"),
        (["crawl", "--shards", "2", "--data", "data/shards/0"], 2, "without shards"),
        (["crawl", "--shards", "2", "--data", "new", A], 2, "--contact"),
        (["crawl", "-s", "JOBDIR=job"], 2, "JOBDIR cannot be used with shards"),
        (
            ["crawl", "--shards", "2", "--ray", "127.0.0.1:1", "--data", "ray", "http://127.0.0.1:1/"],
            1,
            ".[cluster]",
        ),
    ],
)
def test_a_wrong_call_gets_one_line_and_changes_nothing(data, tse, tmp_path, argv, status, cause):
    assert cause in tse(*argv, status=status)
    assert not (tmp_path / "new").exists()
    assert not (data / "store.sqlite").exists()


def test_pages_are_not_imported_into_a_cluster(data, tse, tmp_path):
    (tmp_path / "pages.jsonl").write_text('{"url": "http://a.test/", "title": "a", "text": "common"}\n')
    assert "use another --data" in tse("import", "pages.jsonl", status=1)
    assert not (data / "store.sqlite").exists()
