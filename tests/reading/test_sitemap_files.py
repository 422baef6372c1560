import gzip

import pytest

from tse_spider.protocols.sitemaps import MAX_SITEMAP_BYTES, MAX_SITEMAP_URLS, Sitemap, read_sitemap

URL = "https://site.test/sitemap.xml"


def urlset(*locations):
    entries = "".join(f"<url><loc>{location}</loc></url>" for location in locations)
    return f'\n<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'


def test_entries_are_resolved_however_they_are_written():
    body = urlset(
        "//site.test/a", "\n /b \n", "/c?x=1&amp;y=2", "/d?x=1&copy=2", "<![CDATA[/e?f&g]]>", "ftp://a", ""
    )
    paths = ["a", "b", "c?x=1&y=2", "d?x=1&copy=2", "e?f&g"]
    assert read_sitemap(URL, body.encode()).pages == [f"https://site.test/{path}" for path in paths]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: gzip.compress(gzip.compress(text.encode())),
        lambda text: gzip.compress(text[:9].encode()) + gzip.compress(text[9:].encode()),
        lambda text: gzip.compress(text.encode())[:-4],
        lambda text: gzip.compress(text.encode()) + b"<!-- made in 2 ms -->",
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
    ],
)
@pytest.mark.parametrize("text", [urlset("/é"), "https://site.test/é\r\n\r\n"])
def test_xml_and_text_are_read_zipped_and_in_any_encoding(save, text):
    assert read_sitemap(URL, save(text)) == Sitemap(pages=["https://site.test/%C3%A9"])


def test_an_index_names_sitemaps():
    body = b"<s:sitemapindex xmlns:s='x'><s:sitemap><s:loc>/1.xml</s:loc></s:sitemap></s:sitemapindex>"
    assert read_sitemap(URL, body) == Sitemap(sitemaps=["https://site.test/1.xml"])


@pytest.mark.parametrize(
    "feed",
    [
        """<rss><channel><atom:link href="/rss"/><item><link>/a?b&amp;c</link></item></channel></rss>""",
        """<feed><link rel="self" href="/atom"/><entry><link href='/a?b&amp;c'/></entry></feed>""",
        """<a:feed><a:link href="/a?b&amp;c" rel="alternate"/><a:link href="/b" rel="edit"/></a:feed>""",
    ],
)
def test_a_feed_is_a_sitemap_of_its_entries(feed):
    assert read_sitemap(URL, feed.encode()) == Sitemap(pages=["https://site.test/a?b&c"])


def test_images_and_comments_are_not_pages():
    body = b"<urlset><!-- <loc>/old</loc> --><url><loc>/a</loc><image:loc>/a.png</image:loc></url></urlset>"
    assert read_sitemap(URL, body).pages == ["https://site.test/a"]


@pytest.mark.parametrize("body", [b"", b"<html><loc>/a</loc>", b"Not found", b"\x1f\x8bnot gzip at all"])
def test_anything_else_is_not_a_sitemap(body):
    assert read_sitemap(URL, body) is None


def test_entities_are_never_expanded():
    body = '<!DOCTYPE urlset [<!ENTITY a "expanded">]>' + urlset("/&a;")
    assert read_sitemap(URL, body.encode()).pages == ["https://site.test/&a;"]


def test_entries_past_the_limit_are_counted():
    sitemap = read_sitemap(URL, urlset(*(f"/{n}" for n in range(MAX_SITEMAP_URLS + 7))).encode())
    assert (len(sitemap.pages), sitemap.left_out) == (MAX_SITEMAP_URLS, 7)


def test_a_compression_bomb_is_cut_and_says_so():
    bomb = gzip.compress(urlset("/a").encode() + b" " * MAX_SITEMAP_BYTES + b"<loc>/b</loc>", 1)
    assert read_sitemap(URL, bomb) == Sitemap(pages=["https://site.test/a"], left_out=1)
