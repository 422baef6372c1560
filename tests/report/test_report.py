import json

from selectolax.lexbor import LexborHTMLParser

from search.moderation.usage import UsageCounts, save_counts
from tests.loopback import Response, hub, page, redirect, text

MARKUP = "<script>alert(1)</script>\x1b[2J"


def record_searches(data, totals):
    tally = UsageCounts()
    for query, total in totals:
        tally.count_search(query, total)
    data.mkdir(exist_ok=True)
    save_counts(data, tally)


def test_the_report_agrees_with_the_servers_own_log(tse, serve_site):
    site = serve_site(
        {
            "/": page("front", "/a", "/a-copy", "/gone", "/app"),
            "/a": page("same", "/b"),
            "/a-copy": page("same", "/b"),
            "/b": page("b", "/gone"),
            "/app": '<title>App</title><div id="root"></div><script src="app.js"></script>',
        }
    )
    tse("crawl", site.url, "--delay", 0.05, "--render", "never")
    report = json.loads(tse("report", "--json"))
    assert (report["status"], report["pages"], report["duplicates"]) == ("complete", 4, 1)
    assert (report["skipped"], report["depths"]) == ({"not-found": 1}, {"0": 1, "1": 2, "2": 1})
    assert (report["visited"], report["requests"]) == (len(site.paths), len(site.hits))
    assert report["links_per_page"] == {"least": 0, "mean": 1.5, "most": 4}
    assert 0.05 <= report["delay"]["least"] <= report["delay"]["mean"] <= report["delay"]["most"]
    assert [server["software"].strip() for server in report["servers"]] == ["Loopback/1"]
    assert min(report["cpu_seconds"], report["pages_per_minute"]) > 0
    (broken,) = report["broken_links"]["listed"]
    assert (broken["url"], sorted(broken["linked_from"])) == (site / "gone", [site.url, site / "b"])
    assert [case["url"] for case in report["needs_javascript"]["listed"]] == [site / "app"]


def test_a_partial_crawl_is_never_called_complete(tse, serve_site):
    tse("crawl", serve_site(hub(5)).url, "--delay", 0, "--max-pages", 2)
    shown = tse("report")
    assert "Status: page-limit" in shown
    assert "complete" not in shown + LexborHTMLParser(tse("report", "--html", "-")).css_first("main").text()


def test_the_deepest_pages_share_a_row(tse, serve_site):
    site = serve_site({f"/{number}": page(f"page{number}", number + 1) for number in range(5)})
    tse("crawl", site / "0", "--delay", 0)
    assert ["2", "to", "4", "3"] in map(str.split, tse("report", "--limit", 3).splitlines())


def test_a_cut_list_says_how_much_is_missing(tse, serve_site):
    tse("crawl", serve_site({"/": page("front", "/1", "/2", "/3")}).url, "--delay", 0)
    assert "and 2 more (see --limit)" in tse("report", "--limit", 1)
    assert "--limit must be" in tse("report", "--limit", 0, status=2)


def test_the_page_stands_alone_and_typed_text_stays_text(tse, tmp_path):
    record_searches(tmp_path / "data", [("apple", 3), ("apple", 3), (MARKUP, 0), ("https://typed.test/", 0)])
    tse("report", "--html", "report.html")
    html = LexborHTMLParser((tmp_path / "report.html").read_text())
    assert html.css("script, link, img, a") == []
    assert [bar.attributes["width"] for bar in html.css("rect")[:2]] == ["100.0%", "50.0%"]
    assert "<script>alert(1)</script>" in html.css("table")[1].text()
    frequent, fruitless = tse("report").split("Queries without results")
    assert ("apple" in frequent, "apple" in fruitless, "\x1b" in frequent) == (True, False, False)


def test_the_page_replaces_an_earlier_report_and_nothing_else(tse, tmp_path):
    record_searches(tmp_path / "data", [("apple", 1)])
    tse("report", "--html", "report.html")
    record_searches(tmp_path / "data", [("walnut", 1)])
    tse("report", "--html", "report.html")
    assert "walnut" in (tmp_path / "report.html").read_text()
    (tmp_path / "index.html").write_text("mine")
    assert "is not a report" in tse("report", "--html", "index.html", status=1)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_broken_link_names_each_page_and_the_address_written_there(tse, serve_site):
    holders = {f"/h{n}": page(f"holder{n}", "/gone") for n in range(25)}
    site = serve_site(
        {
            "/": page("front", "/links", *holders),
            "/links": page("links", "/old", "/round", "/to-error"),
            "/old": redirect("/older"),
            "/older": redirect("/missing"),
            "/round": redirect("/about"),
            "/about": redirect("/round"),
            "/to-error": redirect("/error"),
            "/error": Response(status=500),
            **holders,
        }
    )
    tse("crawl", site.url, "--delay", 0, "-s", "RETRY_TIMES=0")
    report = json.loads(tse("report", "--json"))
    gone, *others = sorted(
        report["broken_links"]["listed"] + report["failures"]["listed"], key=lambda case: -case["links"]
    )
    assert sorted(gone["linked_from"]) == sorted(site / path for path in holders)
    assert sorted((case["linked_from"], case["linked_as"]) for case in others) == [
        ([site / "links"], [site / written]) for written in ("old", "round", "to-error")
    ]
    shown = tse("report", "--limit", 20)
    assert (shown.count(site / "h"), "and 5 more" in shown, f"as {site / 'old'}" in shown) == (20, True, True)


def test_a_mended_link_leaves_the_report_although_another_url_fails(tse, serve_site):
    site = serve_site(
        {
            "/": page("front", "/typo", "/deleted", "/failing", *(f"/p{n}" for n in range(8))),
            "/robots.txt": lambda _: text(f"Sitemap: {site / 'map.xml'}"),
            "/deleted": page("deleted"),
            "/failing": page("failing", "/still-broken"),
            **{f"/p{n}": page(f"leaf{n}") for n in range(8)},
        }
    )
    tse("crawl", site.url, "--delay", 0)
    del site.routes["/deleted"]
    site.routes["/"] = page("front", "/failing", "/new", *(f"/p{n}" for n in range(8)))
    site.routes["/failing"] = site.routes["/new"] = Response(status=500)
    tse("crawl", "-s", "RETRY_TIMES=0")
    report = json.loads(tse("report", "--json"))
    assert report["status"] == "partial"
    broken = {case["url"] for case in report["broken_links"]["listed"]}
    assert broken == {site / "still-broken", site / "map.xml"}
    assert json.loads(tse("why", site / "typo", "--json"))["outcome"] == "unlinked"


def test_a_cut_list_of_queries_says_how_many_are_missing(tse, tmp_path):
    record_searches(tmp_path / "data", [("a", 1), ("b", 0), ("c", 0), ("d", 0)])
    shown = tse("report", "--limit", 1)
    assert shown.index("and 3 more") < shown.index("without results") < shown.index("and 2 more")
