import pytest

from search.moderation.curation import edit_rules
from tests.crawl.faults import hurry
from tests.loopback import Response, hub, page, redirect, text
from tse_spider.indexing.indexer import Indexer
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse


def test_a_second_crawl_asks_only_for_what_changed(serve_site, crawl):
    site = serve_site(hub(3))
    crawl(site.url)
    site.routes |= {"/p1": page("rewritten", "/new"), "/new": page("fresh")}
    site.hits.clear()
    assert "1 added, 1 changed, 3 unchanged" in crawl()
    statuses = {hit.path: hit.status for hit in site.hits}
    assert statuses == {"/robots.txt": 404, "/": 304, "/p0": 304, "/p1": 200, "/p2": 304, "/new": 200}
    assert crawl.search("rewritten") == [site / "p1"]
    assert not crawl.search("leaf1")


def test_a_page_leaves_only_on_evidence(serve_site, crawl):
    site = serve_site(hub(20))
    crawl(site.url)
    evidence = {
        "/p0": Response(status=404),
        "/p1": Response(status=410),
        "/p2": redirect("/p19"),
        "/p3": page("hidden", head='<meta name="robots" content="noindex">'),
        "/p4": Response(site.routes["/p4"], headers={"X-Robots-Tag": "noindex"}),
    }
    no_evidence = {"/p10": Response(status=500), "/p12": redirect("/p19", 302)}
    robots = text("User-agent: *\nDisallow: /p5")
    site.routes |= evidence | no_evidence | {"/robots.txt": robots}
    site.routes["/"] = page("front", *(f"/p{number}" for number in range(1, 18)))  # two are now orphans
    said = crawl(site.url, "--exclude", "p6")
    assert crawl.paths() == {"/", *(f"/p{number}" for number in range(7, 20))}
    assert "7 removed, 2 kept as they were" in said
    assert crawl.search("leaf12") == [site / "p12"]
    assert crawl.why(site / "p10")[2:4] == ("stored", "server-error")
    assert crawl.last_pass().status == "partial"


@pytest.mark.parametrize(
    "outage",
    [
        {"*": Response(status=404)},
        {"*": Response(status=503)},
        {"*": Response(status=401)},
        {"*": redirect("/parked"), "/parked": page("for sale")},
        {"/robots.txt": text("User-agent: *\nDisallow: /")},
    ],
    ids=["404", "503", "401", "parked", "disallowed"],
)
def test_a_bad_night_empties_nothing(serve_site, crawl, outage):
    site = serve_site(hub(60))
    crawl(site.url)
    before = crawl.urls()
    site.routes, site.hits = outage, []
    said = crawl(site.url, "-s", "TSE_PATIENCE=0.2", prepare=hurry, status=1)
    assert crawl.urls() >= before
    assert len(site.hits) < 35 or "/parked" in outage
    assert "can still be searched" in said or "--confirm-removals" in said
    assert crawl.last_pass().status != "complete"


def test_a_site_that_is_down_keeps_its_pages(serve_site, crawl):
    site = serve_site(hub(3))
    crawl(site.url)
    site.close()
    said = crawl(site.url, prepare=hurry, status=1)
    assert "connection was refused" in said
    assert said.count("\n") == 1
    assert len(crawl.urls()) == 4


def test_a_mass_removal_waits_to_be_confirmed(serve_site, crawl):
    site = serve_site(hub(20))
    crawl(site.url)
    site.routes = {path: site.routes[path] for path in ("/", "/p0")}
    assert "--confirm-removals" in crawl(status=1)
    assert len(crawl.urls()) == 21
    crawl.run("tse", "crawl", "--confirm-removals")
    assert crawl.paths() == {"/", "/p0"}


def test_a_site_that_moves_is_followed_without_confirmation(serve_site, crawl):
    routes = hub(12)
    site = serve_site(routes)
    crawl(site.url)
    alias = site.url.replace("127.0.0.1", "localhost")
    site.routes = {
        "*": lambda hit: (
            routes[hit.path] if "localhost" in hit.headers["Host"] else redirect(alias + hit.path[1:])
        )
    }
    crawl(site.url, "--scope", "web")
    assert crawl.urls() == {alias + path[1:] for path in routes}


def test_a_mended_link_is_no_longer_reported(serve_site, crawl):
    site = serve_site({"/": page("front", "/typo")})
    crawl(site.url)
    assert crawl.skipped() == {"not-found": 1}
    site.routes["/"] = page("front again")
    crawl()
    assert crawl.skipped() == {}


def test_each_seed_is_refreshed_on_its_own_terms(serve_site, crawl):
    own, other = serve_site(hub(8)), serve_site(hub(3))
    crawl(own.url, "--exclude", "p7")
    crawl(other.url, "--delay", 0.15)
    assert len(own.paths) == 8
    own.hits, other.hits = [], []
    crawl()
    assert len(own.paths) == 8
    assert min(other.gaps) >= 0.15
    assert len(crawl.urls()) == 12
    assert "--delay" in crawl.run("tse", "crawl", "--delay", 0, status=2)


def test_forgetting_a_seed_removes_what_only_it_reaches(serve_site, crawl):
    site = serve_site(
        {
            "/a": page("a", "/shared", "/only", "/imported"),
            "/b": page("b", "/hop"),
            "/hop": redirect("/via"),
            "/via": page("via", "/shared"),
            "*": lambda hit: page(hit.path),
        }
    )
    with Store(crawl.data, create=True) as store, Indexer(store) as indexer:
        for url in (site / "imported", "http://localhost/archived"):
            store.pages.save(PageItem(url, title=url), RawResponse(b""), imported=True)
        indexer.finish()
    crawl(site / "a")
    crawl(site / "b")
    crawl(site / "a", "--exclude", "shared")
    assert "/shared" in crawl.paths()
    assert "2 pages removed" in crawl.run("tse", "forget", site / "a")
    assert crawl.depths() == {"/b": 0, "/via": 1, "/shared": 2, "/imported": 1, "/archived": 0}
    assert crawl.run("tse", "forget", "--list") == f"{site / 'b'}\n"
    assert "not a seed" in crawl.run("tse", "forget", site / "a", status=1)
    site.hits.clear()
    crawl()
    assert "/a" not in site.paths


def test_a_ban_keeps_pages_out_of_crawls_and_loses_none(serve_site, crawl):
    site = serve_site(hub(2))
    crawl(site.url)
    site.routes |= {"/": page("front", "/p0", "/p1", "/p2"), "/p2": page("new")}
    with edit_rules(crawl.data) as rules:
        rules["bans"] += [site / "p1", site / "p2"]
    site.hits.clear()
    crawl()
    assert site.paths == ["/", "/p0"]
    assert crawl.paths() == {"/", "/p0", "/p1"}
    assert crawl.skipped() == {"banned": 1}


@pytest.mark.parametrize(
    ("modified", "is_trusted"),
    [
        ("Sun, 06 Nov 1994 08:49:36 GMT", True),
        ("Sun, 06 Nov 1994 08:49:37 GMT", False),
        ("Sun Nov  6 08:49:37 1994", False),
        ("Fri, 01 Jan 2100 00:00:00 GMT", False),
        ("Fri, 01 Jan 99999999999 00:00:00 GMT", False),
    ],
)
def test_a_date_that_could_hide_a_later_change_is_not_sent_back(tmp_path, modified, is_trusted):
    headers = [("Date", "Sun, 06 Nov 1994 08:49:37 GMT"), ("Last-Modified", modified)]
    with Store(tmp_path, create=True) as store:
        store.pages.save(PageItem("http://localhost/"), RawResponse(b"", headers))
        page_meta = store.pages.page_meta(store.urls.ids["http://localhost/"])
    assert page_meta.last_modified == (modified if is_trusted else "")
