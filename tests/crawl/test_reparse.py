import json
import shutil
import signal
from dataclasses import replace

import pytest

from search.common.cluster_layout import ClusterLayout
from tests.loopback import hub, page
from tests.processes import ROOT
from tse_spider.crawl import reparse
from tse_spider.extract import pool
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse

STAMP = """
import os, signal
from pathlib import Path
from scrapy.exceptions import DropItem

class Stamp:
    def process_item(self, item):
        if item.url.endswith("/p3") and not Path("killed").exists():
            Path("killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        with open("seen", "a") as seen:
            print(item.url, file=seen)
        if item.url.endswith("/p0"):
            raise DropItem("unwanted")
        item.title = "stamped"
        return item
"""
COMMAND = ("tse", "index", "--reparse", "-s", 'ITEM_PIPELINES={"mine.Stamp": 100}')


@pytest.fixture(autouse=True)
def pipeline(tmp_path):
    (tmp_path / "mine.py").write_text(STAMP)


def test_a_reparse_makes_no_request_and_resumes_after_a_kill(serve_site, crawl, tmp_path):
    site = serve_site(hub(5))
    site.routes["/p4"] = site.routes["/p1"]
    crawl(site.url)
    (tmp_path / "in.jsonl").write_text(json.dumps({"url": "http://else.test/", "text": "imported quince"}))
    crawl.run("tse", "import", "in.jsonl")
    site.hits.clear()
    assert crawl.start(*COMMAND).wait().status == -signal.SIGKILL
    assert "Indexed 5 pages" in crawl.run(*COMMAND)
    assert not site.hits
    seen = (tmp_path / "seen").read_text().split()
    assert sorted(seen) == sorted([site / path for path in site.routes] + ["http://else.test/"])
    assert len(crawl.search("stamped")) == 5
    assert crawl.search("stamped quince") == ["http://else.test/"]
    assert (crawl.why(site / "p0").outcome, crawl.why(site / "p4").outcome) == ("dropped", "duplicate")
    crawl(site.url)
    assert {hit.path for hit in site.hits if hit.status == 200} == {"/p0", "/p4"}


def test_a_reparse_that_changes_nothing_keeps_every_validator(serve_site, crawl):
    site = serve_site(hub(2))
    site.routes["/p1"] = site.routes["/p0"]
    crawl(site.url)
    crawl.run("tse", "ban", site.url + "p0")
    crawl(site.url)
    with Store(crawl.data) as store:
        before = store.db.execute("SELECT * FROM pages").fetchall()
    assert "Reparsed 3 pages" in crawl.run("tse", "index", "--reparse")
    with Store(crawl.data) as store:
        assert store.db.execute("SELECT * FROM pages").fetchall() == before


def upgrade_extractor():
    """As a release would whose extractor finds a better title."""
    read = pool.read_document
    pool.read_document = lambda document: replace(read(document), title="better")
    reparse.EXTRACTOR_VERSION += 1


def test_the_first_crawl_after_an_upgrade_reparses_its_own_pages(serve_site, crawl):
    site, other = serve_site(hub(12)), serve_site(hub(0))
    crawl(site.url)
    crawl(other.url)
    site.hits.clear()
    assert "Reparsed 13 stored pages" in crawl(site.url, prepare=upgrade_extractor)
    assert {hit.status for hit in site.hits if hit.path != "/robots.txt"} == {304}
    assert len(crawl.search("title:better")) == 13
    crawl(prepare=upgrade_extractor)
    assert len(crawl.search("title:better")) == 14
    assert "Reparsed" not in crawl(site.url, prepare=upgrade_extractor)


def test_every_shard_is_reparsed(crawl):
    crawl.data.mkdir()
    layout = ClusterLayout("test", None, ["shards/0", "shards/1"])
    layout.save(crawl.data)
    for number, folder in enumerate(layout.folders):
        with Store(crawl.data / folder, create=True) as store:
            raw = RawResponse(page("old", text=f"word{number}").encode(), [("Content-Type", "text/html")])
            store.pages.save(PageItem(f"http://site{number}.test/"), raw, imported=True)
    assert "Reparsed 2 pages" in crawl.run(*COMMAND)
    assert crawl.search("stamped word1") == ["http://site1.test/"]
    assert len(crawl.search("stamped")) == 2


def test_the_pages_of_a_version_1_store_are_outdated(tmp_path):
    data = shutil.copytree(ROOT / "tests/formats/store-1-index-1", tmp_path / "old")
    with Store(data, write=True) as store:
        reparse.queue_outdated(store, [], store.history.passes())
        assert len(list(store.reparse_queue)) == 7


def test_pages_that_a_wrong_selector_made_duplicates_come_back_with_the_right_one(serve_site, crawl):
    routes = {f"/{word}": f"<title>Same</title><p id=a>common<p id=b>{word}" for word in ("fig", "quince")}
    site = serve_site(routes | {"/": page("front", *routes)})
    crawl(site.url)
    crawl.run("tse", "index", "--reparse", "-s", "TSE_REMOVE=#b")
    assert crawl.paths() == {"/", "/fig"}
    assert crawl.last_pass().options["remove"] == ["#b"]
    crawl(site.url)
    assert [crawl.search(word) for word in ("fig", "quince")] == [[site / "fig"], [site / "quince"]]
