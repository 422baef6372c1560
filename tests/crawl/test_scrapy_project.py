import json

import pytest

from search.errors import UsageError
from tests.loopback import Response, hub, page, redirect, text
from tse_spider import pipelines
from tse_spider.crawl.config import read_config
from tse_spider.demo.manual import MANUAL_URL, manual_folder
from tse_spider.runner import command_settings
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


OTHER_SPIDER = """
import scrapy

class Other(scrapy.Spider):
    name = "other"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        yield {"heading": response.css("title::text").get()}
        yield from response.follow_all(css="a")
"""


def test_scrapys_other_commands_and_spiders_work_as_in_any_project(project, serve_site, crawl):
    site = serve_site({"/": page("front", "/old"), "/old": redirect("/new"), "/new": page("quince", "/")})
    (project / "other.py").write_text(OTHER_SPIDER)

    def scrapy(*arguments):
        return crawl.run("scrapy", *arguments, "-s", "DOWNLOAD_DELAY=0", "-L", "WARNING")

    assert "<title>quince" in scrapy("fetch", site / "old")
    assert "quince" in scrapy("shell", site / "old", "--spider", "tse", "-c", "response.css('title').get()")
    assert '{"heading": "quince"}' in scrapy("runspider", "other.py", "-a", f"url={site.url}", "-o", "-:jl")
    site.hits.clear()
    assert "'title': 'quince'" in scrapy("parse", site / "new", "--spider", "tse", "--pipelines")
    assert site.paths == ["/new"]
    assert not crawl.data.exists()


def crawl_with(crawl, source, *arguments, **components):
    """Crawl with the classes in `source`. Each keyword is a setting that gives their priorities."""
    (crawl.data.parent / "mine.py").write_text(
        f"from scrapy import *\nfrom scrapy.exceptions import *\n{source}"
    )
    settings = [
        f"-s{setting}={json.dumps({f'mine.{name}': order for name, order in classes.items()})}"
        for setting, classes in components.items()
    ]
    return crawl(*arguments, *settings)


DROPPERS = """
class Drop:
    def process_item(self, item):
        if item.url.endswith(f"/{type(self).__name__}"):
            raise DropItem("not this one")
        item.title = type(self).__name__
        return item

class Early(Drop): ...
class Late(Drop): ...
class Last(Drop): ...
"""


def test_no_url_reaches_the_results_without_passing_every_pipeline(serve_site, crawl):
    links = ("/a-long-name", "/Late", "/Last")
    site = serve_site({"/": page("front", *links), "/Late": page("late", "/Early"), "/Last": page("last")})
    site.routes["/a-long-name"] = site.routes["/Early"] = page("same")  # the shorter URL would be canonical
    orders = {"Early": 400, "Late": 700, "Last": 950}
    said = crawl_with(crawl, DROPPERS, site.url, "-s", "LOG_LEVEL=INFO", ITEM_PIPELINES=orders)
    assert crawl.paths() == {"/", "/a-long-name"}
    assert crawl.skipped() == {"dropped": 3}
    assert len(crawl.search("title:early")) == 2  # changes after the saving pipeline are not saved
    for count in (
        "'tse/saved': 2",
        "'tse/indexed': 2",
        "'tse/fingerprint/duplicate': 1",
        "'tse/urls/dropped': 3",
    ):
        assert count in said


def spoil_items():
    """As if a pipeline were added to pipelines.py."""
    fingerprint = pipelines.FingerprintPipeline.process_item

    def spoil(self, item):
        item = fingerprint(self, item)
        if item.url.endswith("p0"):
            item.title = item.links = None
        return item

    pipelines.FingerprintPipeline.process_item = spoil


def test_an_item_with_a_wrong_field_is_refused_whichever_pipeline_spoils_it(serve_site, crawl):
    site = serve_site(hub(1) | {"/p0": page("spoilt", "/behind"), "/behind": page("behind")})
    assert crawl.start("tse", "crawl", site.url, "--delay", 0, prepare=spoil_items).wait().status == 0
    assert (crawl.paths(), crawl.skipped()) == ({"/", "/behind"}, {"error": 1})


REPLACERS = """
class Replace:
    def process_request(self, request):
        if request.url.endswith("/endless"):
            return request.copy()
        if request.url.endswith("/rewritten"):
            return Request(request.url + "-here", headers={"X-Key": "open"})
        if "X-Early" not in request.headers:
            return request.replace(headers={**request.headers, "X-Early": "yes"})

    def process_response(self, request, response):
        if response.status == 401 and request.url.endswith("/copy"):
            request.headers["X-Key"] = "open"
            return request.copy()
        if response.status == 401:
            return Request(request.url, headers={"X-Key": "open"})
        return response
"""


def test_a_request_that_a_downloader_middleware_returns_is_sent_in_its_turn(serve_site, crawl):
    site = serve_site({"/": page("front", "/copy", "/fresh", "/rewritten", "/endless")})
    site.routes["*"] = lambda hit: page(hit.path) if hit.headers["X-Key"] else Response(status=401)
    crawl_with(crawl, REPLACERS, site.url, "--delay", 0.03, DOWNLOADER_MIDDLEWARES={"Replace": 500})
    assert crawl.paths() == {"/", "/copy", "/fresh", "/rewritten-here"}
    assert site.paths == ["/", "/copy", "/copy", "/fresh", "/fresh", "/rewritten-here"]
    assert all(hit.headers["X-Early"] for hit in site.hits)
    assert min(site.gaps) >= 0.03
    assert "kept replacing" in crawl.why(site / "endless").detail


CHOOSER = """
from scrapy.exceptions import IgnoreRequest

class Choose:
    def process_request(self, request):
        if request.url.endswith("/unwanted"):
            raise IgnoreRequest
        request.cookies = [{"name": "unit", "value": 7}] if request.url.endswith("/b") else {"lang": b"de"}
"""


def test_a_downloader_middleware_may_ignore_a_request_or_give_it_cookies(serve_site, crawl):
    site = serve_site({"/": page("front", "/unwanted", "/b"), "/b": page("second")})
    crawl_with(crawl, CHOOSER, site.url, DOWNLOADER_MIDDLEWARES={"Choose": 500})
    assert site.paths == ["/", "/b"]
    assert [hit.headers["Cookie"] for hit in site.hits[1:]] == ["lang=de", "lang=de; unit=7"]
    assert crawl.why(site / "unwanted").status == "ignored"
    with Store(crawl.data) as store:
        assert store.history.status() == "complete"


CHAIN = """
class Chain:
    async def process_spider_output(self, response, result):
        async for each in result:
            yield each
            yield Request(response.url + "x", headers={"X-From": "chain"}, meta=response.meta)
"""


def test_the_depth_limit_holds_for_requests_from_a_spider_middleware(serve_site, crawl):
    site = serve_site({"*": lambda hit: page(hit.path)})
    crawl_with(crawl, CHAIN, site.url, "-s", "DEPTH_LIMIT=2", SPIDER_MIDDLEWARES={"Chain": 500})
    assert crawl.depths() == {"/": 0, "/x": 1, "/xx": 2}
    assert site.hits[-1].headers["X-From"] == "chain"


FOLLOWER = """
from tse_spider.fetcher.download import PoliteDownloadHandler

class Follower(PoliteDownloadHandler):
    async def download_request(self, request):
        return await super().download_request(request.replace(url=request.url.replace("/old", "/new")))
"""


def test_a_redirect_that_a_download_handler_followed_is_recorded(serve_site, crawl):
    site = serve_site({"/": page("front", "/old"), "/new": page("new")})
    crawl_with(crawl, FOLLOWER, site.url, "-s", 'DOWNLOAD_HANDLERS={"http": "mine.Follower"}')
    assert crawl.paths() == {"/", "/new"}
    assert crawl.why(site / "old").redirects_to == site / "new"


def test_scrapys_settings_work(serve_site, crawl):
    site = serve_site({"/": page("front", "/error", "/old", "/private"), "/error": Response(status=500)})
    site.routes |= {"/old": redirect("/new"), "/robots.txt": text("User-agent: mine\nDisallow: /private")}
    settings = (
        *(
            "HTTPAUTH_USER=me",
            "HTTPAUTH_PASS=hunter2",
            "LOG_LEVEL=DEBUG",
            f"HTTPAUTH_DOMAIN=127.0.0.1:{site.server_port}",
        ),
        *("RETRY_ENABLED=0", "REDIRECT_ENABLED=0", "ROBOTSTXT_USER_AGENT=Mine/1.0", "HTTPCACHE_ENABLED=1"),
        'DOWNLOAD_SLOTS={"127.0.0.1": {"delay": 0.05, "jitter": 0}}',
    )
    open_site, cache = serve_site({"/": page("open")}), crawl.data.parent / "cache"
    settings += (f"HTTPCACHE_DIR={cache}", 'DEFAULT_REQUEST_HEADERS={"X-Api-Key": "hunter2"}')
    for times in (1, 2):  # the second time, the site without a password comes from the cache
        said = crawl(site.url, open_site.url, *(f"-s{s}" for s in settings))
        assert (site.paths, open_site.paths) == (["/", "/error", "/old"] * times, ["/"])
        assert "hunter2" not in said
    cached = b"".join(path.read_bytes() for path in cache.rglob("*") if path.is_file())
    assert b"open" in cached and b"hunter2" not in cached and b"bWU6aHVudGVyMg" not in cached
    assert {hit.headers["Authorization"] for hit in site.hits} == {"Basic bWU6aHVudGVyMg=="}
    assert min(site.gaps) >= 0.05


@pytest.mark.parametrize(
    "setting",
    [
        "RETRY_HTTP_CODES=404",
        "SCHEDULER=mine.Scheduler",
        "RANDOMIZE_DOWNLOAD_DELAY=1",
        'DOWNLOAD_SLOTS={"a": 1}',
    ],
)
def test_a_setting_that_cannot_work_is_refused_by_name(setting):
    name, value = setting.split("=")
    with pytest.raises(UsageError, match=name):
        read_config(command_settings({name: value}))
    read_config(command_settings({"RANDOMIZE_DOWNLOAD_DELAY": "0"}))
