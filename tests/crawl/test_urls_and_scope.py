import gzip

import pytest

from tests.loopback import Response, hub, page, redirect, text
from tse_spider.frontier.scope import Scope, is_same_site
from tse_spider.frontier.traps import growth_trap


def sitemap(*urls, root="urlset"):
    return f"<{root}>{''.join(f'<url><loc>{url}</loc></url>' for url in urls)}</{root}>"


def xml(body, **fields):
    return Response(body, content_type="application/xml", **fields)


def test_escapes_are_fetched_unchanged(serve_site, crawl):
    paths = ["/100%25", "/c%23", "/a%2Fb", "/x?q=a%26b|c"]
    site = serve_site({"/": page("front", *paths)} | {path: page(path) for path in paths})
    crawl(site.url)
    assert sorted(site.paths) == sorted(["/", *paths])
    assert crawl.paths() == {"/", *paths}


def test_spellings_of_one_page_become_one_page(serve_site, crawl):
    site = serve_site({})
    seed = site.url.replace("127.0.0.1", "localhost")
    spellings = ["/TECH", "/TECH/", "/TECH/index.html", "/bogus/../TECH/", f"{seed.upper()}TECH/"]
    site.routes |= {
        "/": page("front", *spellings, "/TECH/?utm_source=mail#top", "/ART/", "/ART/index.html"),
        "/TECH": redirect("/TECH/"),
        "/TECH/": page("tech"),
        "/TECH/index.html": page("tech"),
        "/ART/": page("art"),
        "/ART/index.html": page("another art"),
    }
    crawl(seed)
    assert crawl.paths() == {"/", "/TECH/", "/ART/", "/ART/index.html"}
    assert site.paths.count("/TECH/") == 1
    assert crawl.why(f"{seed}TECH/index.html").duplicate_of == f"{seed}TECH/"


def test_pages_are_read_as_a_browser_reads_them(serve_site, crawl):
    late_base = '<!-- <base href="/wrong/"> --><meta name=x content=y><base href="/right/">'
    site = serve_site(
        {
            "/": page("front", "http://[bad", "based", "/commented", "/marked", "/frames", head=late_base),
            "/right/based": page("based"),
            "/commented": page("commented", head='<!-- <meta name="robots" content="noindex"> -->'),
            "/marked": Response("\ufeff" + page("привет"), content_type="text/html; charset=windows-1251"),
            "/frames": '<title>frames</title><frameset><frame src="/framed"></frameset>',
            "/framed": page("framed"),
        }
    )
    crawl(site.url)
    assert crawl.paths() == {"/", "/right/based", "/commented", "/marked", "/frames", "/framed"}
    assert crawl.search("привет") == [site / "marked"]


def test_endless_sites_end_and_each_trap_is_named(serve_site, crawl):
    def endless(hit):
        if hit.path.startswith("/s?"):
            return page(hit.path, f"{hit.path}&q=")
        if hit.path.startswith("/calendar/"):
            year, month = map(int, hit.path.split("/")[2:])
            return page(hit.path, f"/calendar/{year + month // 12}/{month % 12 + 1}")
        if hit.path.startswith("/next/"):
            return page(hit.path, f"/next/{int(hit.path[6:]) + 1}")
        return page(hit.path, "a/b/")

    site = serve_site({"/": page("front", "/s?q=", "/a/b/", "/calendar/2020/1", "/next/1"), "*": endless})
    said = crawl(site.url, "--depth", 130)
    assert crawl.skipped() == {"trap": 4, "view": 120}  # the calendar's empty months are not kept
    assert "4 URLs skipped as trap" in said
    assert crawl.why(site / "s?q=&q=&q=").detail == "a query that keeps growing"
    assert crawl.why(site / ("a/b/" * 4)).detail == "a path that repeats itself"
    assert "numbered series" in crawl.why(site / "next/131").detail
    assert sum(path.startswith("/calendar") for path in site.paths) <= 121


@pytest.mark.parametrize(
    "path", ["/1/1/1/", "/std/vector/vector", "/a/b/c/a/b/c", "/?tag=a&tag=b&tag=c&tag=d"]
)
def test_ordinary_repeats_are_not_traps(path):
    assert growth_trap(f"http://example.org{path}") is None


def test_the_scope_follows_a_seed_to_its_www_alias(serve_site, crawl):
    site = serve_site({"/docs/a": page("a"), "/elsewhere": page("elsewhere")})
    alias = site.url.replace("127.0.0.1", "www.localhost")
    site.routes["/docs"] = redirect(f"{alias}docs/")
    site.routes["/docs/"] = page("docs", "a", "/elsewhere")
    crawl(alias.replace("www.", "") + "docs")
    assert crawl.urls() == {f"{alias}docs/", f"{alias}docs/a"}


def test_a_seed_that_redirects_to_a_stranger_is_reported_with_the_option(serve_site, crawl):
    other = serve_site(hub(1))
    site = serve_site({"/": redirect(other.url)})
    said = crawl(site.url, status=1)
    assert said.count("\n") == 1
    assert other.url in said
    assert "--scope web" in said
    assert not other.hits
    crawl(site.url, "--scope", "web")
    assert crawl.urls() == {other.url, other / "p0"}


def test_aliases_differ_only_by_www_or_a_move_to_https():
    assert is_same_site("http://example.org/", "https://www.example.org/")
    assert not is_same_site("http://example.org/", "http://example.org:81/")
    assert not is_same_site("https://example.org/", "https://example.org.evil.test/")


@pytest.mark.parametrize(
    ("kind", "held"),
    [("directory", 2), ("host", 4), ("domain", 5), ("web", 8)],
)
def test_each_scope_holds_all_that_the_narrower_ones_do(kind, held):
    scope = Scope(kind)
    scope.add("https://www.example.co.uk/docs/intro.html?from=/a/b")
    urls = [
        "https://www.example.co.uk/docs/",
        "http://www.example.co.uk/docs/deep/page",
        "https://www.example.co.uk/docs-old/",
        "https://www.example.co.uk/?next=/docs/",
        "https://blog.example.co.uk/",
        "https://www.example.co.uk:8443/docs/",
        "https://other.co.uk/docs/",
        "https://notexample.co.uk/docs/",
    ]
    assert [url for url in urls if scope.holds(url)] == urls[:held]


def test_another_port_is_another_site(serve_site, crawl):
    other = serve_site(hub(1))
    site = serve_site({"/docs/": page("docs", other.url, "/top"), "/top": page("top")})
    crawl(site / "docs/", "--scope", "host")
    assert crawl.paths() == {"/docs/", "/top"}
    assert not other.hits
    assert crawl.why(other.url).outcome == "scope"
    assert crawl.why(other.url).referrer == site / "docs/"


def test_patterns_choose_among_links_but_never_refuse_a_seed(serve_site, crawl):
    site = serve_site(hub(13))
    crawl(site.url, "--include", r"p1\d{0,2}$", "--include", "p2", "--exclude", "p11")
    assert set(site.paths) == {"/", "/p1", "/p10", "/p12", "/p2"}
    assert crawl.why(site / "p11").detail == "it matches --exclude p11"


def test_sitemaps_are_read_nested_gzipped_and_gzipped_again(serve_site, crawl):
    site = serve_site({"/docs/": page("docs")} | {f"/docs/{name}": page(name) for name in "ab"})
    twice = gzip.compress(gzip.compress(sitemap(site.url[5:] + "docs/a", site / "private").encode()))
    site.routes |= {
        "/robots.txt": text(f"Sitemap: {site / 'index.xml'}"),
        "/index.xml": xml(
            sitemap(site / "one.xml.gz", site / "two.txt", site / "index.xml", root="sitemapindex")
        ),
        "/one.xml.gz": Response(twice, content_type="application/gzip", headers={"Content-Encoding": "gzip"}),
        "/two.txt": text(site / "docs/b"),
    }
    crawl(site / "docs/")
    assert crawl.depths() == {"/docs/": 0, "/docs/a": 1, "/docs/b": 1}
    assert crawl.why(site / "private").outcome == "scope"


def test_a_sitemap_can_be_a_seed_wherever_it_lies(serve_site, crawl):
    site = serve_site({"/a": page("a", "/b"), "/b": page("b")})
    site.routes["/maps/all.xml"] = xml(sitemap(site / "a"))
    crawl(site / "maps/all.xml")
    assert crawl.paths() == {"/a", "/b"}


def test_redirects_add_no_depth_and_loops_are_named(serve_site, crawl):
    site = serve_site(
        {
            "/": page("front", "/old", "/meta", "/loop", "/endless0", "/file"),
            "/old": redirect("/older", 302),
            "/older": redirect("/new"),
            "/new": page("new"),
            "/meta": page("moved", head='<meta http-equiv="refresh" content="0; url=/refreshed">'),
            "/refreshed": page("refreshed"),
            "/loop": redirect("/loop2"),
            "/loop2": redirect("/loop"),
            "/file": redirect("file:///nowhere"),
            "*": lambda hit: redirect(f"/endless{int(hit.path[8:]) + 1}"),
        }
    )
    crawl(site.url, "--depth", 1)
    assert crawl.depths() == {"/": 0, "/new": 1, "/refreshed": 1}
    assert crawl.skipped() == {"redirect-loop": 2, "bad-redirect": 1}
    assert sum(path.startswith("/endless") for path in site.paths) == 21


@pytest.mark.parametrize("setter", ["/docs/", "/consent"])
def test_a_site_may_redirect_to_set_a_cookie(serve_site, crawl, setter):
    pages = {"/docs/": page("docs", "a", "/outside"), "/docs/a": page("a")}

    def guarded(hit):
        if hit.headers["Cookie"] == "seen=1":
            return pages[hit.path]
        if hit.path == setter:
            return redirect("/docs/", 302, Set_Cookie="seen=1; Path=/")
        return redirect(setter, 302)

    site = serve_site({"*": guarded})
    crawl(site / "docs/")
    assert crawl.paths() == set(pages)
    assert "/outside" not in site.paths


@pytest.mark.parametrize("setter", ["/docs/", "/consent"])
def test_a_resumed_crawl_gets_its_cookie_again_without_storing_it(serve_site, crawl, setter):
    pages = {"/docs/": page("docs", "a", "b"), "/docs/a": page("a"), "/docs/b": page("b")}

    def guarded(hit):
        if hit.path == setter == "/docs/":
            return Response(pages[setter], headers={"Set-Cookie": "seen=biscuit"})
        if hit.path == setter:
            return redirect("/docs/", 302, Set_Cookie="seen=biscuit; Path=/")
        return pages[hit.path] if hit.headers["Cookie"] == "seen=biscuit" else redirect(setter, 302)

    site = serve_site({"*": guarded})
    crawl(site / "docs/", "--max-pages", 1)
    crawl(site / "docs/")
    assert crawl.paths() == set(pages)
    assert not any(b"biscuit" in path.read_bytes() for path in crawl.data.glob("store*"))


def test_responses_that_a_browser_understands_are_understood(serve_site, crawl):
    not_zipped = {"Content-Encoding": "gzip"}
    site = serve_site(
        {
            "/robots.txt": Response("none here", 404, not_zipped),
            "/": page("front", "/strict", "/moved", "/gone"),
            "/strict": Response(
                page("strict"), headers={"Content-Security-Policy": "img-src a.test " * 3000}
            ),
            "/moved": Response("see there", 301, not_zipped | {"Location": "/there"}),
            "/there": page("there"),
            "/gone": Response("no more", 404, not_zipped),
        }
    )
    crawl(site.url)
    assert crawl.paths() == {"/", "/strict", "/there"}
    assert crawl.skipped() == {"not-found": 1}
