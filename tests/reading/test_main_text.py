import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search.document import text_of as joined
from tse_spider.extract import Selectors

PROSE = (
    "Bees keep the hive warm in winter by shivering, and they take turns at the cold edge of the cluster. "
    * 3
)
TEXT = f"<h1>Bees</h1><p>{PROSE}</p><h2>Food</h2><p>Honey.</p><p>{PROSE}</p>"
ARTICLE = "<title>Bees</title><meta property=og:type content=article><meta name=pubdate content=2020-04-03>"
TEASER = (
    "<div><a href=/{0}><img src={0}.jpg></a><h3><a href=/{0}>Stray story {0}</a></h3><p>It began when…</div>"
)
COMMENT = "<div class=comment><b>Kim</b><p>The quince tree is the cause.</div>"


@pytest.mark.parametrize(
    "widget",
    [
        "<div id=cookie-notice>We use stray cookies. <a href=/privacy>More</a></div>",
        "<div class=x7><p>We use stray cookies to improve your visit.<div><button>OK</button></div></div>",
        "<div role=dialog><h2>Your privacy</h2><p>We and our stray partners store data.</div>",
        "<div id=respond><h3>Leave a stray reply</h3><form><label>Stray name</label><input></form></div>",
        "<form><label>Stray email</label><input name=email><button>Send</button></form>",
        "<div class='secedit'><form><input type=hidden><button>Stray edit</button></form></div>",
        "<span class=mw-editsection>[<a href='?title=A&action=edit&section=1'>stray</a>]</span>",
        "<a href=https://forge.test/docs/edit/main/a.md>Edit this stray page</a>",
        "<a class=mw-jump-link href=#nav>Zur stray Navigation springen</a>",
        "<a href=#content>Skip to stray content</a>",
        "<div class=shareButtons>Share this stray: <a href=https://social.test/>Post</a></div>",
        "<div class=related-posts><h3>Stray reading</h3><a href=/wasps>Wasps</a></div>",
    ],
)
def test_widgets_leave_the_text_of_any_page(read, widget):
    page = read(f"<h1>Bees</h1>{widget}<p>{PROSE}")
    assert joined(page.sections) == f"Bees\n{PROSE.strip()}"
    assert "stray" not in page.boilerplate.lower() or not re.search("cookie|<form|<button", widget)


def test_a_consent_dialog_goes_even_if_it_is_longer_than_the_page(text_of):
    dialog = f"<div class=consent><p>We use cookies. {PROSE * 9}<button>Settings</button></div>"
    assert text_of(f"{dialog}<h1>Bees</h1><p>They buzz.") == "Bees\nThey buzz."


@pytest.mark.parametrize(
    "block",
    [
        "<div class=section id=cookies><h2>Cookies</h2><p>A precious cookie is <a href=a>set</a>.</div>",
        "<section id=sharing><h2>Sharing</h2><p>Share a precious folder.</section>",
        "<div class='post tag-social'>precious</div>",
        "<form><table><tr><th>Owner<td>precious<td><input></table></form>",
        "<pre><div id=find_related><a href=a>docs</a> def precious()</div></pre>",
        "<div class=sidebar><p>A precious note</div><pre>code</pre>",
        "<section class=detail id=next()><h3>next</h3><p>Gives a precious <a href=a>number</a>.</section>",
        "<div id=STAT-SUBSCRIPTION><p>The precious view</div>",
        "<h3><button>A precious question?</button></h3>",
        "<button aria-expanded=false>A precious question?</button>",
        "<p>Now press <button>precious</button> twice.",
        "<ul><li><a href='?title=New&action=edit&redlink=1'>precious</a></ul>",
        "<p>You can <a href=/profile/edit>edit your precious profile</a> too.",
    ],
)
def test_content_that_only_looks_like_a_widget_is_kept(text_of, block):
    assert "precious" in text_of(TEXT + block)


def test_a_page_that_is_all_one_form_keeps_its_text(text_of):
    assert PROSE.strip() in text_of(f"<form><input><p>{PROSE}<p>{PROSE}<button>Save</button></form>")


def test_an_article_loses_its_byline_teasers_sidebar_and_comments(read):
    page = read(
        f"{ARTICLE}<div><article>{TEXT}<div class=byline>Posted by Sam Stray</div></article>"
        f"<div id=comments>{COMMENT}</div></div><div>{''.join(map(TEASER.format, 'abc'))}</div>"
        "<div class=sidebar><h3>About me</h3><p>I am a stray who keeps bees and writes about them.</div>"
    )
    assert joined(page.sections) == joined(read(TEXT).sections)
    assert {"Posted by Sam Stray", "Stray story b", "About me"} <= set(page.boilerplate.split("\n"))
    assert "quince" in page.boilerplate
    assert "http://site.test/b" in [link.url for link in page.links]


@pytest.mark.parametrize(
    "markup",
    [
        f"<meta property=og:type content=article><div>{TEXT}</div><div id=changelog>{COMMENT}</div>",
        f"<div class=sidebar>Sam</div><div>{TEXT}</div><div><div class=journal>Fixed: quince.</div></div>",
        f"{ARTICLE}<h1>Bees</h1><div class=message><p>{PROSE * 3}</div><div class=message>Try quince.</div>",
        f"{ARTICLE}<h1>Bees</h1><div class=post><p>{PROSE * 3}</div><div class=post>Try quince.</div>",
        f"{ARTICLE}<div itemtype=http://schema.org/DiscussionForumPosting>{TEXT}</div><div>{COMMENT}</div>",
    ],
    ids=["ticket", "ticket without metadata", "forum", "forum of posts", "thread that is declared"],
)
def test_the_comments_of_a_ticket_or_a_forum_are_its_text(text_of, markup):
    assert "quince" in text_of(markup)


@pytest.mark.parametrize(
    "block",
    [
        "<div id=cookies><h2>Cookies</h2><p>A quince can send cookies; see <a href=/jar>the jar</a>.</div>",
        "<div class=card><p>Jam</p><footer class=card-footer>Contains quince</footer></div>",
    ],
)
def test_content_that_is_named_like_boilerplate_can_be_found(read, block):
    page = read(TEXT + block + TEXT)
    assert "quince" in joined(page.sections) + page.boilerplate


def test_code_lists_and_tables_in_an_article_are_kept(text_of):
    parts = "<ul><li>one<li><a href=/two>two</a></ul><table><tr><td>three</table><pre>four</pre>"
    text = text_of(f"{ARTICLE}<article><h1>Bees</h1><p>{PROSE}</p>{parts}<p>{PROSE}</p>{parts}</article>")
    assert text.count("one\ntwo\nthree\nfour") == 2


PIECES = [
    *(
        f"<{tag}>"
        for tag in [
            "div",
            "p",
            "b",
            "td",
            "table",
            "form",
            "button",
            "article",
            "aside",
            "li",
            "pre",
            "h1",
            "h2",
            "dialog",
            "figure",
        ]
    ),
    *(f"<div class={name}>" for name in ["sidebar", "comment", "related", "byline", "cookie", "share"]),
    *["</div>", "</b>", "<!-- -->", "<img>", "<input>", "<br>", PROSE, "WORD", "WORD", "WORD"],
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_each_word_of_an_article_is_in_its_text_or_in_its_boilerplate(read, pieces):
    pieces = [f" w{at}x " if piece == "WORD" else piece for at, piece in enumerate(pieces)]
    page = read(f"{ARTICLE}{''.join(pieces)}<p>{PROSE}")
    both = f"{joined(page.sections)} {page.boilerplate}"
    assert [both.count(piece.strip()) for piece in pieces if piece.startswith(" w")] == [
        1 for piece in pieces if piece.startswith(" w")
    ]


def test_selectors_choose_the_text_and_leave_the_links(read):
    markup = (
        "Top <div>Junk <a href=/a>A</a><b class=m>One</b><b class=m>Two <i class=m>more</i></b></div>"
        "<nav class=m><a href=/b>B</a> <a href=/c>C</a> <b class=ad>Buy</b></nav>"
    )
    page = read(markup, selectors=Selectors((".m",), ("b.ad", "html")))
    assert joined(page.sections) == "One\nTwo more\nB C"
    assert [(link.text, link.navigation) for link in page.links] == [("A", True), ("B", False), ("C", False)]


def test_a_page_that_the_content_selector_misses_is_read_as_usual(text_of):
    markup = f"<nav><a href=/>Home</a></nav><div id=main> </div>{TEXT}<p class=ad>Buy"
    assert text_of(markup, selectors=Selectors(("#main", ".other"), (".ad",))) == text_of(TEXT)


@pytest.mark.parametrize(
    ("markup", "text", "other_reading"),
    [
        ('<span class="badge">quince</span><span class="badge">damson</span>', "quince damson", ""),
        ("<a href=a>quince</a><a href=b><b>damson</b></a>", "quince damson", ""),
        ("<a href=a><span>quince</span></a><a href=b><span>damson</span></a>", "quince damson", ""),
        ("<span class=fruit>quince</span><span class=fruit>damson</span>", "quince damson", "quincedamson"),
        ("<i><span>SIGINT</span><span>SIGTERM</span></i>", "SIGINT SIGTERM", "SIGINTSIGTERM"),
        ("<span><a href=a>cur</a></span><span><a href=b>prev</a></span>", "cur prev", ""),
        ("<span>quince</span><span>damson</span>", "quincedamson", "quince damson"),
        ("<span class=big>Q</span><span>uince</span> <b>dam</b>son", "Quince damson", ""),
        ("<ruby>図<rt>と</rt>書<rp>(</rp><rt>しょ</rt><rp>)</rp>館<rt>かん</rt></ruby>", "図書館", ""),
        ("dam&shy;son", "damson", ""),
    ],
)
def test_inline_tags_neither_join_two_words_nor_split_one(read, markup, text, other_reading):
    page = read(f"<p>See {markup} here")
    assert (page.sections[0].text, page.alt_text) == (f"See {text} here", other_reading)


def test_a_short_post_keeps_the_short_lines_after_its_one_paragraph(text_of):
    lines = "<h2>Leaks</h2><p>Tell security.<ul><li>Vault<li>Git</ul><table><tr><td>Sam<td>4711</table>"
    post = f"<article><h1>Bees</h1><div><p>{PROSE[:120]}</p>{lines}</div><footer>By Sam</footer></article>"
    assert text_of(ARTICLE + post).endswith("Leaks\nTell security.\nVault\nGit\nSam 4711")
