"""A small refresh of a large collection reads little more than what changed, and the rest follows in time."""

import asyncio
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from search import Searcher
from search.document import Section
from search.index.commit import open_commit
from search.index.locations import page_keys
from tse_spider.extract import Link
from tse_spider.indexing import batches
from tse_spider.indexing.indexer import Indexer
from tse_spider.indexing.link_analysis import LinkAnalysis
from tse_spider.items import PageItem
from tse_spider.profiles import update_profiles
from tse_spider.profiles.profile import SiteProfile
from tse_spider.store import Store, staleness
from tse_spider.store.group_commit import GroupCommit
from tse_spider.store.pages import RawResponse

PAGES = 100


def url(name):
    return f"http://a/{name}"


def save(store, name, *links, text="text"):
    sections = [Section(text=f"{text}\npage {name}")]
    links = [Link(url(target), words) for target, words in links]
    item = PageItem(url(name), sections=sections, links=links, fingerprint=f"{name} {text}")
    store.pages.save(item, RawResponse(b""))


def refresh(store):
    with store.transaction():
        update_profiles(store, may_wait=True)
    with Indexer(store) as indexer:
        indexer.finish_refresh()


def found(store, query):
    return {hit.url.removeprefix(url("")) for hit in Searcher(store.data).search(query).hits}


def rank_of(store, name):
    segments = open_commit(store.data / "index")[1]
    places = [(each, page) for each in segments for page in each.segment.pages_with(page_keys([url(name)]))]
    (rank,) = [each.links.pageranks[page] for each, page in places if each.live()[page]]
    return rank


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(staleness, "LARGE_PAGES", PAGES)
    with Store(tmp_path, create=True) as store:
        for name in range(PAGES):
            save(store, name, *[(0, "quince"), ("new", "medlar")][: name % 3])
        refresh(store)
        yield store


@pytest.mark.parametrize("cause", ["changes", "time", "bans", "removal", "request"])
def test_changed_pages_get_their_link_text_at_once_and_the_others_later(store, monkeypatch, cause):
    rank = rank_of(store, 0)
    save(store, 0, (7, "damson"), text="rewritten")
    save(store, "new")
    refresh(store)
    assert (found(store, "quince"), found(store, "medlar")) == ({"0"}, {"new"})
    assert rank_of(store, 0) == rank > 2
    assert rank_of(store, "new") == 1
    assert not found(store, "damson")
    if cause == "changes":
        for name in (10, 11, 12):
            assert not found(store, "damson")
            save(store, name, text="rewritten")
            refresh(store)
    elif cause == "request":
        with Indexer(store) as indexer:
            indexer.finish()
    else:
        if cause == "bans":
            store.db.raise_ban_version()
        elif cause == "removal":
            store.pages.remove(store.urls.ids[url(99)])
        else:
            later = time.time() + staleness.MAX_SECONDS
            monkeypatch.setattr(time, "time", lambda: later)
        refresh(store)
    assert found(store, "damson") == {"7"}
    assert rank_of(store, "new") > 2


def test_a_run_with_no_further_change_catches_up_when_the_time_is_over(store, monkeypatch):
    save(store, 0, (7, "damson"), text="rewritten")
    refresh(store)
    later = time.time() + staleness.MAX_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    monkeypatch.setattr(batches, "LEAST_INDEX_INTERVAL", 0.01)
    seen = []

    async def idle(indexer):
        def look_and_close(_):
            seen.append(found(store, "damson"))
            idle_run.close()

        idle_run = batches.Batches(store, indexer, GroupCommit(store, pytest.fail), lambda: 0, cores=1)
        await idle_run.run(look_and_close)

    with Indexer(store) as indexer, ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, idle(indexer)).result()
    assert seen[0] == {"7"}


def test_the_profile_of_a_large_site_waits_for_enough_changes_or_a_request(store):
    learned = store.profiles.get("http://a")
    assert learned
    SiteProfile().save(store, "http://a")
    save(store, 0, text="rewritten")
    refresh(store)
    assert not store.profiles.get("http://a")
    with store.transaction():
        update_profiles(store)
    assert store.profiles.get("http://a")
    SiteProfile().save(store, "http://a")
    for name in range(1, 6):
        assert not store.profiles.get("http://a")
        save(store, name, text="rewritten")
        refresh(store)
    assert store.profiles.get("http://a")


@pytest.mark.parametrize("seed", range(5))
def test_the_link_text_of_a_few_pages_is_that_of_the_whole_analysis(tmp_path, seed):
    chance = random.Random(seed)
    origins = ["http://a", "https://a", "http://a.b", "http://a:81", "file://"]
    urls = [f"{origin}/{name}" for origin in origins for name in range(12)]
    with Store(tmp_path, create=True) as store:
        for source in urls[5:]:
            links = [
                Link(target, chance.choice("xyz"), chance.random() < 0.2) for target in chance.sample(urls, 9)
            ]
            item = PageItem(
                source, links=[*links, Link(urls[9], "home")], fingerprint=str(chance.randrange(150))
            )
            store.pages.save(item, RawResponse(b""))
        for moved in urls[:3]:
            store.urls.set_url_status(
                store.urls.ids[moved], "moved", target=store.urls.ids[chance.choice(urls)]
            )
        store.db.execute("UPDATE links SET targets = CAST(targets || x'ff' AS BLOB) WHERE source % 13 = 0")
        some = [urls[9], "http://a/unknown", *chance.sample(urls, 15)]
        whole, part = (LinkAnalysis(store, only).signals_of(some) for only in (None, some))
    assert any(each.anchors for each in whole)
    assert [each.anchors for each in part] == [each.anchors for each in whole]
