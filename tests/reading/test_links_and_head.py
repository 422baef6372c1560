import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tse_spider.extract import Link, extract
from tse_spider.extract.links import MAX_LINKS, LinkList
from tse_spider.protocols.directives import robots_directives
from tse_spider.protocols.urls import canonical


def urls(page):
    return [link.url.removeprefix("http://site.test") for link in page.links]


def test_one_unparsable_link_costs_only_itself(read):
    page = read("<a href=a>A</a><a href='http://['>B</a><a href=mailto:a@b>C</a><a href=/100%25/c%23>D</a>")
    assert urls(page) == ["/docs/a", "/100%25/c%23"]


def test_the_real_base_counts_wherever_it_stands(read):
    head = "<!-- <base href=/comment/> --><link rel=canonical href=c><base target=_top><base href=/real/>"
    page = read(f"{head}<base href=/second/><a href=a>A</a>")
    assert (urls(page), page.canonical) == (["/real/a"], "http://site.test/real/c")


def test_frames_and_image_maps_are_links(read):
    assert urls(read("<frameset><frame src=a><frame src=b></frameset>")) == ["/docs/a", "/docs/b"]
    assert urls(read("<map><area href=a alt=A></map><iframe src=b></iframe>")) == ["/docs/a", "/docs/b"]


def test_link_text_falls_back_to_alt_text(read):
    page = read("<a href=a><img alt='A  cat'></a><a href=b><div>Two</div><div>words</div></a><img alt=Dog>")
    assert [link.text for link in page.links] == ["A cat", "Two words"]
    assert page.alt_text == "A cat\nDog"


def test_a_link_is_nofollow_only_if_every_copy_is(read):
    page = read(
        "<a href=a rel='ugc NoFollow'>A</a><a href=b rel=nofollow>B</a><a href=b#c>B</a><a href=#c>C</a>"
    )
    assert page.links == [
        Link("http://site.test/docs/a", "A", nofollow=True),
        Link("http://site.test/docs/b", "B"),
    ]


def test_links_past_the_limit_are_counted(read):
    page = read("".join(f"<a href={number}>x</a> " for number in range(MAX_LINKS + 3)))
    assert (len(page.links), page.links_left_out) == (MAX_LINKS, 3)


def test_a_page_describes_itself(read):
    page = read(
        "<html lang=de-AT><title> A \n B </title><meta NAME=Description content='About'>"
        "<meta name=keywords content='x, y'>"
    )
    assert (page.title, page.description, page.keywords, page.language) == ("A B", "About", "x, y", "de")


@pytest.mark.parametrize(
    ("directory", "language"), [("pt-BR", "pt"), ("zh_CN", "zh"), ("it", ""), ("to-do", "")]
)
def test_a_locale_in_the_url_stands_for_an_undeclared_language(read, directory, language):
    assert read("text", url=f"http://site.test/{directory}/a").language == language


def test_the_language_may_be_declared_around_the_content(read):
    assert read("<a lang=en href=en>English</a><div lang=ja><h1>章</h1></div>").language == "ja"


@pytest.mark.parametrize(("header", "language"), [("fr-CA", "fr"), ("fr, en", ""), ("", "")])
def test_the_language_header_counts_if_it_names_one(header, language):
    assert (
        extract("http://site.test/", b"<p>text", "text/html", [("Content-Language", header)]).language
        == language
    )


@pytest.mark.parametrize(
    ("rating", "adult"), [("adult", True), ("RTA-5042-1996-1400-1577-RTA", True), ("general", False)]
)
def test_a_page_may_label_itself_adult(read, rating, adult):
    assert read(f"<meta name=RATING content={rating}>").adult is adult


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<meta name=robots content='NOINDEX, follow'>", (True, False)),
        ("<meta name=robots content=index><meta name=tse content=none>", (True, True)),
        ("<meta name=googlebot content=noindex>", (False, False)),
        ("<!-- <meta name=robots content=noindex> -->", (False, False)),
    ],
)
def test_meta_robots_are_obeyed_when_addressed_to_us(read, markup, expected):
    page = read(markup)
    assert (page.noindex, page.nofollow) == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["tse: noindex, nofollow"], (True, True)),
        (["otherbot: noindex, nofollow", "nofollow"], (False, True)),
        (["otherbot: nofollow, TSE: noindex"], (True, False)),
        (["max-image-preview: none, nofollow"], (False, True)),
        (["unavailable_after: Wed, 25 Jun 2090 15:00:00 GMT, noindex"], (True, False)),
    ],
)
def test_robots_headers_may_name_a_crawler(values, expected):
    assert robots_directives(values)[:2] == expected


@pytest.mark.parametrize(
    ("content", "target"),
    [
        ("0;URL=new", "new"),
        ("2.5, url = 'new' ", "new"),
        ("0; new", "new"),
        ("5", None),
        ("600;url=out", None),
    ],
)
def test_a_prompt_meta_refresh_is_a_redirect(read, content, target):
    refresh = read(f'<meta http-equiv=Refresh content="{content}">').refresh
    assert refresh == (target and f"http://site.test/docs/{target}")


def test_a_canonical_link_in_the_body_is_ignored(read):
    assert read("<p>A comment: <link rel=canonical href=http://spam.test/>").canonical is None


@pytest.mark.parametrize(
    ("markup", "needs"),
    [
        ("<div id=app></div><script src=app.js></script>", True),
        (
            "<body><noscript>Needs JavaScript.</noscript><p>Loading the app now...<script></script>",
            True,
        ),
        ("<h1>Closed today</h1><script src=stats.js></script>", False),
        ("<div></div>", False),
        ("<p>Chargement...<script src=app.js></script>", True),
        ("<p>Closed today.<script src=stats.js></script>", False),
        ("<p>Closed<script>session = 7</script>", False),
        (
            "<h1>Shop</h1><noscript><iframe src=t></iframe></noscript><div id=root> </div><script></script>",
            True,
        ),
        ("<h1>Shop</h1><app-root></app-root><script src=main.js></script>", True),
        ("<h1>Shop</h1><ul id=x></ul><script>fetch('a').then(() => $('#x').fill())</script>", True),
        ("<h1>Shop</h1><p v-for='a in b'>{{ a }}</p><script src=vue.js></script>", True),
        ("<h1>Shop</h1><a href=#/cart>Cart</a><script src=a.js></script>", True),
        ("<h1>Shop</h1><div id=menu></div><script src=menu.js></script>", False),
        ('<div id=app></div><script type="application/ld+json">{}</script>', False),
        ("<p>The links only work if you have JavaScript enabled.<script>mend()</script>", False),
        ("<meta http-equiv=refresh content='0;b'><script>location = 'b'</script>", False),
    ],
)
def test_an_empty_shell_needs_javascript(read, markup, needs):
    assert read(markup).needs_javascript is needs


def test_a_password_field_is_noticed(read):
    assert read("<form><input type=PASSWORD></form>").asks_for_password
    assert not read("<form><input type=search></form>").asks_for_password


def test_a_link_that_starts_with_a_comment_is_read(read):
    assert [link.text for link in read("<a href=/next><!-- icon -->Next</a>").links] == ["Next"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(["http://a.test/", "http://a.test/b/c/d?e=/f", "file:///b/c/", "https://a.test:8//b;c/"]),
    st.lists(
        st.sampled_from(["../", "..", "./", "/", "\\", "?", "a", "a:", "http://", " ", "%2e"]), min_size=1
    ),
)
def test_cached_resolution_gives_what_the_url_standard_does(base, parts):
    href = "".join(parts)
    assert LinkList("http://other.test/", base).resolve(href) == canonical(href, base)
