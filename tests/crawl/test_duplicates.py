import itertools

import pytest

from tests.loopback import Response, page, text
from tse_spider.extract import extract
from tse_spider.extract.fingerprint import fingerprint
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse

ESSAY = "<p>" + "All work and no play. " * 200


def print_of(html, url="http://localhost/", content_type="text/html"):
    return fingerprint(extract(url, html.encode(), content_type), html.encode(), url)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (f"{ESSAY} version 1.0", f"{ESSAY} version 1.1"),
        (f"{ESSAY} Polish", f"{ESSAY} polish"),
        (f"{ESSAY} a, b", f"{ESSAY} a b"),
        (f"<title>One</title>{ESSAY}", f"<title>Two</title>{ESSAY}"),
        ("<p>Photo<img src=1.jpg>", "<p>Photo<img src=2.jpg>"),
        ("<title>App</title><script src=a.js></script>", "<title>App</title><script src=b.js></script>"),
        ("<h1>ab</h1><p>c", "<h1>a</h1><p>bc"),
    ],
    ids=["digit", "case", "comma", "title", "picture", "no text", "boundary"],
)
def test_pages_that_differ_at_all_are_not_duplicates(one, other):
    assert print_of(one) != print_of(other)


def test_markup_scripts_and_place_do_not_make_a_page_different():
    plain = print_of("<title>T</title><p>Some words<img src=logo.png>")
    dressed = "<title>T</title><!-- 12:00 --><p class=x>Some\n words<img src='logo.png'><script>n=7</script>"
    assert print_of(dressed, "http://localhost/mirror/") == plain


def test_a_text_copy_is_not_a_duplicate_of_the_page():
    assert print_of("<title>words</title>words") != print_of("words", content_type="text/plain")


def test_the_best_url_is_kept_whatever_the_order_of_arrival(tmp_path):
    duplicates = {
        "http://a/x?print=1": None,
        "http://a/x/index.html": None,
        "http://a/x/": None,
        "http://a/": "http://a/x/",
    }
    for number, order in enumerate(itertools.permutations(duplicates)):
        with Store(tmp_path / str(number), create=True) as store:
            for url in order:
                store.pages.save(
                    PageItem(url, canonical=duplicates[url], fingerprint="same"), RawResponse(url.encode())
                )
            assert [(item.url, raw.body) for _, item, raw in store.pages] == [("http://a/x/", b"http://a/x/")]


def test_a_duplicate_is_stored_once_and_its_links_are_followed(serve_site, crawl):
    duplicate = page("duplicate", "child")
    site = serve_site(
        {
            "/": page("front", "/a/", "/mirror/", "/short", "/notes.txt"),
            "/a/": duplicate,
            "/mirror/": duplicate,
            "/a/child": page("first child"),
            "/mirror/child": page("second child"),
            "/short": page("article", head='<link rel="canonical" href="/the-real-article">'),
            "/the-real-article": page("article"),
            "/notes.txt": text("plain notes"),
        }
    )
    assert "2 duplicate" in crawl(site.url)
    assert crawl.paths() == {"/", "/a/", "/a/child", "/mirror/child", "/the-real-article", "/notes.txt"}


def test_a_duplicate_takes_the_place_of_a_kept_copy_that_changes_or_goes(serve_site, crawl):
    routes = {
        "/": page("front", "/a", "/aa", "/b", "/bb", "/c", "/cc"),
        "/c": page("cherry"),
        "/cc": page("date"),
    }
    site = serve_site(
        routes | {"/a": page("apple"), "/aa": page("apple"), "/b": page("bean"), "/bb": page("bean")}
    )
    crawl(site.url)
    assert crawl.paths() == {"/", "/a", "/b", "/c", "/cc"}
    site.routes |= {"/a": page("apricot"), "/b": Response(status=410), "/cc": page("cherry")}
    crawl(site.url, "--delay", 0.001)
    assert crawl.paths() == {"/", "/a", "/aa", "/bb", "/c"}
    assert crawl.search("apple") == [site / "aa"]
    assert crawl.why(site / "cc").duplicate_of == site / "c"


def test_a_duplicate_stands_in_for_a_banned_copy_at_once(serve_site, crawl):
    site = serve_site({"/": page("front", "/a", "/aa"), "/a": page("apple"), "/aa": page("apple")})
    crawl(site.url)
    for option, found in (((), "aa"), (("--remove",), "a")):
        assert "(no change)" in crawl.run("tse", "ban", *option, site / "a")
        assert crawl.search("apple") == [site / found]


def test_a_ban_made_while_the_store_is_held_hides_no_copy_that_is_found_later(serve_site, crawl):
    mirror, real = serve_site({"/": page("apple")}), serve_site({"/docs/": page("apple")})
    crawl(mirror.url)
    with Store(crawl.data, write=True):
        assert "(-1)" in crawl.run("tse", "ban", mirror.url)
    crawl(real / "docs/")
    assert crawl.search("apple") == [real / "docs/"]


def test_pages_may_trade_their_contents(serve_site, crawl):
    site = serve_site(
        {"/": page("front", "/1", "/2", "/3"), "/1": page("ant"), "/2": page("bee"), "/3": page("cat")}
    )
    crawl(site.url)
    site.routes |= {"/1": page("bee"), "/2": page("cat"), "/3": page("ant")}
    crawl(site.url)
    assert [crawl.search(word) for word in ("bee", "cat", "ant")] == [[site / path] for path in "123"]
