import json
import time
from datetime import UTC, datetime

from tests.loopback import Response, page


def exported(crawl):
    lines = crawl.start("tse", "export", "--format", "jsonl", "-").wait().out.splitlines()
    return {"/" + record["url"].split("/", 3)[3]: record for record in map(json.loads, lines)}


def test_a_crawl_uses_what_pages_tell_and_a_refresh_ignores_the_clock(serve_site, crawl, tmp_path):
    def busy_page(seconds):
        now = datetime.fromtimestamp(int(time.time()) + seconds, UTC)
        return (
            f"<title>Bees</title><meta name=date content=2020-04-03>"
            f"<meta name=revised content={now.isoformat()}>"
            f"<p>They buzz.<p>Last updated {now:%d %B %Y %H:%M:%S}</p><img src=a.gif?t={now.timestamp():.0f}>"
            f"<img width=1 height=1 src=/pixel/{seconds}.gif><div class=ad>Offer {seconds}</div>"
            f"<img src=//{abs(seconds)}.avatars.test/sam.png>"
        )

    site = serve_site(
        {
            "/": page("Front", "/bees", "/gone", "/old", head="<link rel=alternate hreflang=de href=/de>"),
            "/bees": busy_page(-60),
            "/gone": page("404 - Page not found"),
            "/old": Response(page("Moved"), headers={"Refresh": "0; url=/new"}),
            "/new": page("New"),
            "/de": page("Vorn"),
        }
    )
    crawl(site.url)
    before = exported(crawl)
    assert set(before) == {"/", "/bees", "/new", "/de"}
    assert crawl.why(site / "gone").status == "not-found"
    assert before["/bees"]["published"] == "2020-04-03"
    assert crawl.search("buzz after:2021") == [site / "bees"]

    site.routes["/bees"] = busy_page(0)
    summary = crawl(site.url)
    assert "4 unchanged" in summary, summary
    assert exported(crawl) == before

    (tmp_path / "in.jsonl").write_text(
        json.dumps(before["/bees"] | {"url": "http://else.test/copy", "text": "x"})
    )
    crawl.run("tse", "import", "in.jsonl")
    assert exported(crawl)["/copy"]["modified"] == before["/bees"]["modified"]


def test_changing_the_selectors_needs_no_fetch_and_bad_css_is_refused(serve_site, crawl):
    site = serve_site({"/": "<p>Junk<div id=text>quince <b>damson</b></div>"})
    crawl(site.url, "--content", "#text", "--remove", "b")
    assert exported(crawl)["/"]["text"] == "quince"
    site.hits.clear()
    crawl.run("tse", "index", "--reparse", "-s", "TSE_REMOVE=i")
    assert (exported(crawl)["/"]["text"], site.hits) == ("quince damson", [])
    assert "--content (TSE_CONTENT) takes a CSS selector" in crawl(site.url, "--content", "div[", status=2)
