import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from search.errors import TseError
from search.moderation.curation import Curation
from search.moderation.usage import UsageCounts, forget_usage, query_counts, save_counts, words_in
from search.web.usage_recorder import UsageRecorder
from tests.cluster.simulation import crawl_alone, options
from tests.loopback import page
from tests.store.traces import A, B, files_with, found
from tse_spider.collection import forget, open_collection
from tse_spider.indexing.indexer import Indexer
from tse_spider.store import Store

GRAPH = {
    A: ("common front", [(B + "hr/", "staff"), (A + "team", "team"), (A + "index.php", "wiki")]),
    A + "team": ("common team", [(A + "index.php?title=x", "x")]),
    A + "index.php": ("common wiki zqzwiki", []),
    A + "index.php?title=x": ("common article", []),
    B + "hr/": ("common zqzlist", [(B + "hr/zqzpath", "zqzlabel"), (A + "zqzold", "x")]),
    A + "zqzold": B + "hr/zqzpath",
    B + "hr/zqzpath": ("common " + "zqztext " * 50, [(A + "team", "zqzfired"), (A + "zqzbroken", "x")]),
}
PUBLIC = {A, A + "team", A + "index.php", A + "index.php?title=x"}
SECRETS = ["zqzlist", "zqzpath", "zqzlabel", "zqzold", "zqztext", "zqzfired", "zqzbroken"]


def traces(data):
    return {word: files for word in SECRETS if (files := files_with(data, word))}


def test_no_file_holds_a_forgotten_directory(collection):
    data = collection.data
    collection.crawl(GRAPH, A)
    tally = UsageCounts()
    tally.count_search("zqztext", 1)
    tally.count_search("team article", 1)
    tally.votes.update([B + "hr/zqzpath", A + "team"])
    save_counts(data, tally)
    (data / ".boosts.json.0000.draft").write_text("zqzpath")
    assert list(traces(data)) == SECRETS
    with closing(sqlite3.connect(next(data.rglob("store.sqlite")))) as idle_reader:  # it keeps the log alive
        idle_reader.execute("SELECT 1 FROM urls").fetchall()
        said = collection.tse("forget", B + "hr/")
        assert not traces(data)
    assert "2 pages removed, 4 left" in said
    assert "can find these pages again" in said
    assert found(data, "common") == PUBLIC
    assert query_counts(data, 9).frequent == [("team article", 1)]
    assert list(Curation.load(data).click_boosts) == [A + "team"]
    assert json.loads(collection.tse("why", B + "hr/", "--json"))["outcome"] == "forgotten"
    collection.tse("check")
    collection.crawl(GRAPH, A)
    assert found(data, "zqztext") == {B + "hr/zqzpath"}


def test_a_running_server_does_not_save_earlier_searches_and_clicks_afterwards(collection):
    collection.crawl(GRAPH, A)
    recorder = UsageRecorder([collection.data], True, pytest.fail)

    async def run_until_saved():
        async with recorder.running():
            pass

    recorder.count_search("zqztext", 1)
    recorder.count_click("192.0.2.1", B + "hr/zqzpath")
    collection.tse("forget", B + "hr/")
    asyncio.run(run_until_saved())
    assert not traces(collection.data)
    recorder.count_search("team", 1)
    asyncio.run(run_until_saved())
    assert query_counts(collection.data, 9).frequent == [("team", 1)]


def test_a_recorded_query_goes_in_any_form_that_found_the_page(tmp_path):
    tally = UsageCounts()
    for query in ("mergers", "quokkaplann", "prufung", "合併計画", "holiday", "休暇"):
        tally.count_search(query, 1)
    save_counts(tmp_path, tally)
    forget_usage(tmp_path, [], words_in("Merger, Quokkaplan, Prüfung: 来年の合併計画について"))
    assert query_counts(tmp_path, 9).frequent == [("holiday", 1), ("休暇", 1)]


def test_forgetting_every_seed_leaves_not_even_a_host_name(collection):
    action = (A + "post?action=delete&_wpnonce=0123456789", "Delete")
    collection.crawl(GRAPH | {A + "index.php?title=x": ("article", [action])}, A)
    with open_collection(collection.data).write() as writer:  # as --exclude leaves a page that it removed
        writer.on_stores(lambda store: store.urls.set_url_status(store.urls.ids[A + "old"], "excluded"))
    collection.tse("forget", A)
    assert not files_with(collection.data, ".test")
    collection.tse("check")


@pytest.mark.parametrize("step", ["forget_usage", "apply_erasure", "purge", "_remove_temporary_files"])
def test_the_same_command_finishes_a_forget_that_was_cut_off(collection, monkeypatch, step):
    collection.crawl(GRAPH, A)
    original = getattr(forget, step)

    def die_after(*arguments):
        original(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(forget, step, die_after)
        collection.tse("forget", B + "hr")
    with pytest.raises(TseError, match="run it again"):
        collection.tse("check")
    assert "2 pages removed" in collection.tse("forget", B + "hr")
    assert not traces(collection.data)
    assert found(collection.data, "common") == PUBLIC


def test_a_page_goes_with_its_duplicates_and_with_nothing_else(collection):
    graph = GRAPH | {A + "team": ("common team", [(A + "index.php?title=x", "x"), (B + "copy", "x")])}
    collection.crawl(graph | {B + "copy": GRAPH[A + "index.php"]}, A)
    before = found(collection.data, "common")
    assert f"deleted at {B}copy" in collection.tse("forget", A + "index.php")
    collection.tse("forget", A + "index.php", A + "$")
    assert found(collection.data, "common") == before - {A, A + "index.php", B + "copy"}
    assert not files_with(collection.data, "zqzwiki")
    assert collection.tse("forget", "--list") == A + "\n"


def test_a_mistyped_url_forgets_nothing(collection):
    collection.crawl(GRAPH, A)
    with pytest.raises(TseError, match="tea is not a seed, a page or a directory"):
        collection.tse("forget", B + "hr/", A + "tea")
    assert len(collection.pages()) == 6


def test_imported_pages_and_an_unfinished_crawl_are_forgotten_too(serve_site, start_command, tmp_path):
    def tse(*argv):
        finished = start_command("tse", *argv).wait()
        assert finished.status == 0, finished

    routes = {"/": page("front", "/a", "/b"), "/a": page("zqztitle", "/zqzqueued"), "/b": page("other")}
    site = serve_site(routes)
    (tmp_path / "in.jsonl").write_text('{"url": "http://zqzhost.test/x", "title": "zqzimport", "text": "a"}')
    tse("import", "in.jsonl")
    tse("crawl", site.url, "--delay", 0, "--max-pages", 2)
    assert all(files_with(tmp_path / "data", word) for word in ("zqztitle", "zqzqueued", "zqzimport"))
    tse("forget", site / "a", "http://zqzhost.test/x")
    assert not files_with(tmp_path / "data", "zqz")
    site.hits.clear()
    tse("crawl", site.url, "--delay", 0, "--max-pages", 9)
    assert site.paths == ["/b"]


def test_the_work_of_forgetting_many_seeds_is_that_of_forgetting_one(tmp_path, monkeypatch):
    seeds = [f"http://s{number}.test/" for number in range(200)]
    crawl_alone(tmp_path, {seed: (seed, []) for seed in seeds}, seeds, options())
    statements, open_store = [], Store.__init__

    def traced(store, *arguments, **keywords):
        open_store(store, *arguments, **keywords)
        store.db.set_trace_callback(statements.append)

    monkeypatch.setattr(Store, "__init__", traced)
    forget.forget(open_collection(tmp_path), seeds[:1])
    for_one = len(statements)
    assert forget.forget(open_collection(tmp_path), seeds[1:51])[1] == 149
    assert len(statements) - for_one < 2 * for_one


def test_a_banned_page_lends_no_link_text_until_the_ban_is_lifted(collection):
    collection.crawl(GRAPH, A)
    assert A + "team" in found(collection.data, "zqzfired")
    collection.tse("ban", B + "hr/zqzpath")
    assert not found(collection.data, "zqzfired")
    assert "5 pages" in collection.tse("check").splitlines()[-1]
    collection.tse("index")
    assert not found(collection.data, "zqzfired")
    collection.tse("ban", "--remove", B + "hr/zqzpath")
    assert A + "team" in found(collection.data, "zqzfired")


def test_a_running_crawl_drops_a_banned_pages_link_text_at_its_next_commit(tmp_path):
    crawl_alone(tmp_path, GRAPH, [A], options())
    with Store(tmp_path, write=True) as store, Indexer(store) as indexer:
        store.pages.apply_bans(Curation([B + "hr/"]))
        assert A + "team" in found(tmp_path, "zqzfired")
        indexer.catch_up()
        assert not found(tmp_path, "zqzfired")
