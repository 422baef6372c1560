"""What a page tells about itself: its title, dates and language, and whether it is only a notice."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tse_spider.extract.dates import date_in, iso_date

FRAME = "All of the material on this site is given as it is, with no warranty. " * 14
ENGLISH = (
    "Bees keep the hive warm in winter by shivering, and they take turns at the cold edge of the cluster."
)
GERMAN = (
    "Die Bienen halten den Stock im Winter durch Zittern warm und wechseln sich am kalten Rand der Traube ab."
    " Im Frühling fliegen sie wieder aus."
)
FRENCH = "Les abeilles gardent la ruche au chaud pendant tout l'hiver en faisant vibrer leurs muscles."


@pytest.mark.parametrize(
    ("title", "markup", "shown"),
    [
        ("Bees - Honey Ltd", "<meta property=og:site_name content='Honey Ltd'>", "Bees"),
        ("Honey Ltd | Bees - a guide", "<a href=/><img alt='Honey Ltd'></a>", "Bees - a guide"),
        ("Bees [Honey Wiki]", "<h1><a href=../index.html>Honey Wiki</a></h1><h2>Bees</h2>", "Bees"),
        ("Bees - a guide — Honey 2.1 docs", "<h1>Bees - a guide</h1>", "Bees - a guide"),
        ("Bees · Site.test", "", "Bees"),
        ("Bees - a guide", "<h1>On bees</h1>", "Bees - a guide"),
        ("Bees: a guide", "<h1>Bees</h1>", "Bees: a guide"),
        ("Honey Ltd", "<meta property=og:site_name content='Honey Ltd'>", "Honey Ltd"),
        ("Honey Ltd - Bees", "<h1><a href=/>Honey Ltd</a></h1><h2>Bees</h2>", "Bees"),
        ("Honey Ltd - Bees", "<header><h1>Honey Ltd</h1></header><h2>Bees</h2>", "Honey Ltd - Bees"),
    ],
)
def test_a_title_loses_the_sites_name_only_where_the_page_shows_it(read, title, markup, shown):
    assert read(f"<title>{title}</title>{markup}<p>Text").title == shown


def test_the_main_heading_is_not_the_sites_name_nor_kept_out_of_snippets(read):
    assert read("<title>Wiki</title><h1><a href=/>Wiki</a></h1><h1>Bees</h1>").heading == "Bees"
    assert read("<h1>Bees <span data-nosnippet>secret</span></h1>").heading == "Bees"


@pytest.mark.parametrize(
    ("markup", "published", "modified"),
    [
        (
            '<script type=application/ld+json>{"datePublished": "2020-04-03T10:35:41.085Z",'
            ' "dateModified": "2020\\/04\\/11",}</script>',
            "2020-04-03T10:35:41+00:00",
            "2020-04-11",
        ),
        ("<meta property=article:published_time content=2020-04-03>", "2020-04-03", None),
        ("<p><span itemprop=dateModified content=2020-04-03>Friday</span>", None, "2020-04-03"),
        ("<h1>Bees</h1><time datetime=2020-04-03>Friday</time>", "2020-04-03", None),
        ("<h1>Bees</h1>Updated <time datetime=2020-04-03>Friday</time>", None, "2020-04-03"),
        ("<span class=post-date>3. März 2020</span><h1>Bees</h1>", "2020-03-03", None),
        ("<h1>Bees</h1><p>Published on April 3rd, 2020. Updated: 11.04.2020", "2020-04-03", "2020-04-11"),
        ("<h1>Bees</h1><p>By Sam, 3 April 2020", "2020-04-03", None),
        (
            "<h1>Bees</h1><p>Text<footer>This page was last edited on 3 April 2020.</footer>",
            None,
            "2020-04-03",
        ),
        ("<h1>Summer party</h1><p>3 April 2020", None, None),
        ("<h1>Party</h1><time class=event-start datetime=2020-04-03>Friday</time>", None, None),
        ("<h1>News</h1><article>Posted <time datetime=2020-04-03>3 April 2020</time></article>", None, None),
        ("<h1>Bees</h1><p>Published 03/04/2020<footer>© 2020</footer>", None, None),
        ("<meta name=date content=1970-01-01T00:00:00Z>", None, None),
    ],
)
def test_dates_are_read_and_never_guessed(read, markup, published, modified):
    page = read(markup, headers=[("Last-Modified", "Fri, 03 Apr 2020 10:00:00 GMT")])
    assert (page.published, page.modified) == (published, modified)


def test_front_matter_dates_a_markdown_file(read):
    page = read("---\ndate: 2020-04-03\nlastmod: '2020-04-11 08:00'\n---\nText", content_type="text/markdown")
    assert (page.published, page.modified) == ("2020-04-03", "2020-04-11T08:00:00")


@settings(max_examples=100, derandomize=True)
@given(
    st.dates(date(1991, 1, 1), date(2025, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%B %d, %Y", "%a, %d %b %Y", "%Y年%m月%d日", "%Y/%m/%d"]),
    st.text(max_size=30),
)
def test_a_written_date_reads_as_itself_and_no_text_raises(day, form, noise):
    assert date_in(f"on {day.strftime(form)} 10:30") == day.isoformat()
    assert (found := iso_date(noise)) is None or iso_date(found) == found


@pytest.mark.parametrize(
    ("declared", "text", "language"),
    [
        ("", ENGLISH, "en"),
        ("", FRENCH, "fr"),
        ("", "図書館は月曜日から金曜日まで開いています。本を借りるにはカードが必要です。", "ja"),
        ("en", GERMAN, "de"),
        ("de", ENGLISH * 2, "en"),
        ("de", f"{GERMAN}<p>{ENGLISH * 2}", "de"),
        ("de", "Open the box and read the manual", "de"),
        ("gsw", GERMAN, "gsw"),
        ("", "x = f(a_1, b[2]); y = g(k, v, 0x1f); z = x_2 + y_2 * 3;", ""),
        ("", "java.util.spi.LocaleServiceProvider java.util.spi.CalendarNameProvider", ""),
    ],
)
def test_the_text_gives_the_language_where_none_or_a_wrong_one_is_declared(read, declared, text, language):
    assert read(f"<html lang='{declared}'><p>{text}").language == language


@pytest.mark.parametrize(
    ("path", "markup", "not_found"),
    [
        ("a", "<title>404 - Page not found</title><p>Try our search.", True),
        ("a", "<title>Honey Ltd</title><h1>Oops! That page can’t be found.</h1>", True),
        ("a", "<title>Seite nicht gefunden | Honig</title><p>Zur Startseite", True),
        ("a", "<title>Honey Ltd</title><h1>404</h1><p>The page you are looking for has moved.", True),
        ("a", "<title>Honey Ltd | Page not found</title><p>Try our search.", True),
        ("404.html", "<title>404 Not Found</title><p>Sorry, there is no such page here.", True),
        ("a", f"<title>404 Not Found</title><h1>404 Not Found</h1><p>{ENGLISH * 8}", False),
        ("a", "<title>How to fix 404 - Page not found</title><p>Add a redirect.", False),
        ("status/404", "<h1>404 Not Found</h1><p>The server has no resource at the address.", False),
        ("a", "<title>File not found</title><p>The compiler says:<pre>fatal: a.h</pre>", False),
        ("a", "<title>404</title><p>This room seats twelve, and has a screen.", False),
    ],
)
def test_an_error_page_is_told_from_a_page_about_the_error(read, path, markup, not_found):
    assert read(markup, url=f"http://site.test/{path}").not_found is not_found


@pytest.mark.parametrize(
    ("markup", "needs_scripts"),
    [
        ("<h1>Your browser is outdated</h1><p>Please use another one to see this site.", True),
        ("<h1>Shop</h1><div>This site does not work unless JavaScript is enabled.</div>", True),
        ("<h1>Shop</h1><div id=app>Loading…</div>", True),
        ("<h1>Navigateur non pris en charge</h1><p>Veuillez mettre à jour votre navigateur.", True),
        (f"<p>Your browser is outdated.<h1>Bees</h1><p>{ENGLISH * 3}", False),
        ("<h1>Bees</h1><p>They buzz.", False),
        (f"<div id=root></div><p>{FRAME}", True),
        (f"<bee-docs></bee-docs><p>{FRAME}", True),
        (f"<main><div class=skeleton><div></div></div></main><footer>{FRAME}</footer>", True),
        (f"<h1>Bees</h1><p>{FRAME}<div>Loading hives…</div>", True),
        (f"<h1>Bees</h1><p>{FRAME}<div id=hives></div><script>fetch(url, $('#hives'))</script>", True),
        ("<h1>Hives</h1><table><tbody></tbody></table><script>fetch(url, $('tbody'))</script>", True),
        (f"<h1>Bees</h1><p>{FRAME}<div id=comments></div><script>fetch(url, $('#comments'))</script>", False),
        (f"<h1>Bees</h1><p>{FRAME}<div id=modal-root></div><share-bar></share-bar>", False),
        (f"<h1>Bees</h1><p>{FRAME * 3}<div id=app></div>", False),
    ],
)
def test_a_notice_or_an_unfilled_frame_needs_its_scripts(read, markup, needs_scripts):
    assert read(f"{markup}<script>draw('text')</script>").needs_javascript is needs_scripts


def test_headers_and_link_tags_name_translations_the_canonical_url_and_a_refresh(read):
    link = '</a,b>; rel="preload", <../fr>; hreflang=fr; rel=alternate, '
    link += '<//site.test/best>; title="x, y"; REL="Canonical"'
    headers = [("Link", link), ("refresh", "0; url=/new")]
    page = read("<link rel=alternate hreflang=de href=/de><link rel=alternate href=/feed>", headers=headers)
    assert (page.canonical, page.refresh) == ("http://site.test/best", "http://site.test/new")
    assert [link.url for link in page.links] == ["http://site.test/de", "http://site.test/fr"]
    assert read("<link rel=canonical href=/own>", headers=headers).canonical == "http://site.test/own"
