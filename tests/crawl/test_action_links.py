import json

from tests.loopback import Response, page, redirect, text

ARTICLES = {"/docs/logout", "/sql-delete.html", "/wiki/Delete_account", "/tips/logout", "/posts/7"}
LINKS = """
    <a href="/docs/logout">Logout</a> <a href="/sql-delete.html">DELETE</a>
    <a href="/wiki/Delete_account">Delete account</a> <a href="/tips/logout">How to log out</a>
    <a href="/posts/7">Show</a> <a href="/posts/7" data-method="delete">Destroy</a>
    <a href="/logout">Bye</a> <a href="/x/1" data-confirm="Sure?">Go</a>
    <a href="/x/2" data-method="post">Go</a>
    <a href="/s/9">Abmelden</a> <a href="/admin/">Settings</a> <iframe src="/posts/7/delete"></iframe>
"""
DOUBTFUL = {"/s/9", "/admin/"}
ROUTES = {"/", "/plain", "/hop", "/refresh", "/map.xml"}


def application(serve_site):
    site = serve_site({"*": lambda hit: page(f"page {hit.path}")})
    site.routes |= {
        "/": page("front", "/plain", "/hop", "/refresh") + LINKS,
        "/plain": page("plain", "/x/1", "/x/2", "/s/9"),
        "/hop": redirect("/vote?id=7", 302),
        "/refresh": page("moved", head='<meta http-equiv="refresh" content="0; url=/?do=logout">'),
        "/robots.txt": text(f"Sitemap: {site / 'map.xml'}"),
        "/map.xml": Response(
            f"<urlset><url><loc>{site / 'cart/add?id=3'}</loc></url></urlset>", content_type="text/xml"
        ),
    }
    return site


def test_no_way_leads_to_an_action_and_articles_about_actions_are_crawled(serve_site, crawl):
    site = application(serve_site)
    for _ in range(2):  # the second time, every page is unchanged and its stored links are followed
        crawl(site.url, "--header", "Cookie: session=abc123xyz")
        assert set(site.paths) == ARTICLES | ROUTES

    why = crawl.run("tse", "why", site / "x/1")
    assert "its link asks for confirmation" in why
    assert "name it as a seed" in why
    report = json.loads(crawl.start("tse", "report", "--json").wait().out)
    signs = {case["url"]: case["detail"] for case in report["action_links"]["listed"]}
    assert signs[site / "s/9"] == "its link says abmelden"
    assert signs[site / "vote?id=7"] == "its path says vote"
    assert len(signs) == 9


def test_without_credentials_only_clear_actions_are_skipped_and_a_seed_is_always_fetched(serve_site, crawl):
    site = application(serve_site)
    crawl(site.url, site / "x/1")
    assert set(site.paths) == ARTICLES | ROUTES | DOUBTFUL | {"/x/1"}

    site.hits.clear()
    crawl(site.url, "--header", "Cookie: session=abc123xyz")  # the doubtful ones are known pages by now
    assert DOUBTFUL.isdisjoint(site.paths)
    assert crawl.why(site / "admin/").status == "action"


def test_a_queued_url_is_dropped_when_a_later_page_shows_it_to_be_an_action(serve_site, crawl):
    late = page("late") + '<a href="/x/1" data-confirm="Sure?">Go</a>'
    site = serve_site({"/": page("front", "/late", "/x/1"), "/late": late})
    crawl(site.url, "--delay", 0.01)
    assert site.paths == ["/", "/late"]


def test_a_seed_opens_its_own_administration_area_but_not_the_actions_in_it(serve_site, crawl):
    site = serve_site({"/admin/": page("admin", "users/", "users/3/delete/"), "/admin/users/": page("users")})
    crawl(site / "admin/", "--header", "Cookie: session=abc123xyz")
    assert site.paths == ["/admin/", "/admin/users/"]
