import json

from tests.loopback import hub, page
from tse_spider.demo.manual import MANUAL_URL, manual_folder
from tse_spider.store import Store

PIPELINES = """
from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem

class Mine:
    def process_item(self, item):
        url = ItemAdapter(item)["url"]
        if url.endswith("p0"):
            raise DropItem("not for us")
        if url.endswith("p1"):
            raise RuntimeError("a bug of my own")
        if url.endswith("p2"):
            item.title = None
            return item
        return ItemAdapter(item).asdict() | {"title": "stamped", "team": "docs"}
"""


def test_the_contracts_pass_and_touch_no_data(project, crawl):
    assert "Ran 3 contracts" in crawl.run("scrapy", "check")
    assert not crawl.data.exists()


def test_a_fresh_clone_crawls_its_own_manual(project, crawl):
    assert "WARNING" not in crawl.run("scrapy", "crawl", "tse", "-s", "DOWNLOAD_DELAY=0")
    assert MANUAL_URL in crawl.urls()
    assert len(crawl.urls()) == len(list(manual_folder().glob("*.md")))


def test_feeds_hold_each_page_once(project, serve_site, crawl):
    site = serve_site(hub(2))
    site.routes |= {"/p1": site.routes["/p0"] + "<!-- again -->"}
    (project / "mine.txt").write_text(site.url)
    settings = ("-s", "JOBDIR=job", "-s", "DEPTH_LIMIT=2", "-s", "DOWNLOAD_DELAY=0.001")
    crawl.run("scrapy", "crawl", "tse", "-a", "seeds=mine.txt", *settings, "-o", "items.jsonl")
    front, leaf = map(json.loads, (project / "items.jsonl").read_text().splitlines())
    assert (front["url"], front["depth"], leaf["url"], leaf["depth"]) == (site.url, 0, site / "p0", 1)
    assert [link["url"] for link in front["links"]] == [site / "p0", site / "p1"]
    assert "leaf0" in leaf["sections"][0]["text"]


def test_a_pipeline_of_ones_own_may_change_drop_or_fail_on_items(project, serve_site, crawl):
    site = serve_site(hub(4) | {"/p0": page("dropped", "/behind"), "/behind": page("behind")})
    (project / "seeds.txt").write_text(site.url)
    (project / "mine.py").write_text(PIPELINES)
    settings = ("-s", 'ITEM_PIPELINES={"mine.Mine": 100}', "-s", "DOWNLOAD_DELAY=0")
    finished = crawl.start("scrapy", "crawl", "tse", *settings).wait()
    assert finished.status == 0
    assert "a bug of my own" in finished.err
    assert sorted(crawl.search("stamped")) == [site.url, site / "behind", site / "p3"]
    assert crawl.skipped() == {"dropped": 1, "error": 2}
    with Store(crawl.data) as store:
        assert {stored.item.extra["team"] for stored in store.pages} == {"docs"}


def test_scrapy_exits_as_tse_does(project, serve_site, crawl):
    def scrapy(*arguments, status):
        return crawl.run("scrapy", "crawl", "tse", *arguments, status=status).splitlines()[-1]

    assert "absent.txt" in scrapy("-a", "seeds=absent.txt", status=1)
    assert "seeds.txt" in scrapy("-o", "seeds.txt/items.jsonl", status=1)
    assert "seeds=FILE" in scrapy("-a", "seed=mine.txt", status=2)
    assert "TSE_SCOPE" in scrapy("-s", "TSE_SCOPE=galaxy", status=2)
    (project / "seeds.txt").write_text(serve_site({}).url)
    assert "could reach no seed" in scrapy("-s", "DOWNLOAD_DELAY=0", status=1)


def test_a_wrong_log_level_is_named(serve_site, crawl):
    assert "'LOUD'" in crawl.run("tse", "crawl", serve_site({}).url, "-s", "LOG_LEVEL=LOUD", status=2)
