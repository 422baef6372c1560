import pytest

LINKS = "<a href=/>Home</a> | <a href=/shop>Shop</a> | <a href=/about>About</a>"
LIST = "<ul><li><a href=/>Home</a><li><a href=/shop>Shop</a><li><a href=/about>About</a></ul>"
PROSE = " ".join(["Bees keep the hive warm in winter by shivering."] * 6)
ARTICLE = f"<h1>Bees</h1><p>{PROSE}</p>"


@pytest.mark.parametrize(
    "markup",
    [
        f"<nav>{LIST}</nav>{ARTICLE}",
        f"<header><h3>Honey Ltd</h3>{LIST}</header><main>{ARTICLE}</main><aside>Since 1990</aside>",
        f"{ARTICLE}<footer>Honey Ltd, 1 High Street {LINKS}</footer>",
        f"{ARTICLE}<div id=footer>Honey Ltd {LINKS}</div>",
        f"<div role=navigation>Menu {LIST}</div>{ARTICLE}",
        f"{ARTICLE}<div class=leftSidebar>{LIST}</div>",
        f"<h1>Bees</h1><ol class=breadcrumb><li>You are here: {LINKS}</ol><p>{PROSE}",
        f"<a href=#text>Skip</a><div>{LIST}</div><div>{ARTICLE}</div>",
        f"<table><tr><td>{LIST}<td>{ARTICLE}</table>",
        f"<table><tr><td>{ARTICLE}<td>{LIST}</table>",
        f"{ARTICLE}<div>{LINKS}</div><p>© 2020 Honey Ltd",
        f"<nav>{LIST}{ARTICLE}",
        f"<div class='page has-sidebar'><div class=sidebar>{LIST}</div>{ARTICLE}</div>",
        f"<header><h1>Bees</h1><nav>{LIST}</nav></header><p>{PROSE}",
        f"<div id=header><h1>Bees</h1>{LIST}</div><p>{PROSE}",
        f"<nav><h1>Bees</h1>{LIST}</nav><p>{PROSE}",
        f"<header><p>Honey Ltd<p>Just another site</p><nav>{LIST}</nav></header>{ARTICLE}",
        f"{ARTICLE}<aside><h2>Pages</h2>{LIST}</aside>",
        f"{LINKS}<hr>{ARTICLE}",
        f"<h1>Bees</h1><hr><p>{LINKS}</p><p>{PROSE}",
        f"{ARTICLE}<footer>{LINKS}<p>{PROSE * 3} © Honey Ltd</footer>",
        f"<nav>{LIST}</nav>{ARTICLE}<div class=cookie-banner>We use cookies. <button>Accept</button></div>",
    ],
)
def test_menus_stay_out_of_the_text_and_their_links_are_kept(read, markup):
    page = read(markup)
    assert [(section.heading, section.text) for section in page.sections] == [("Bees", PROSE)]
    assert [(link.text, link.navigation) for link in page.links] == [
        ("Home", True),
        ("Shop", True),
        ("About", True),
    ]


def test_a_page_without_headings_loses_its_menu_too(text_of):
    assert text_of(f"<table><tr><td>{LIST}<td>{PROSE}</table>") == PROSE


@pytest.mark.parametrize(
    "block",
    [
        f"<nav>{LINKS}<p>precious {PROSE}",
        f"<div class=nav-wrapper>{LINKS}<p>It is precious.</div>",
        "<div class=menu>precious soup, 4.50</div>",
        "<div class=sidebar><p>A precious tip: see <a href=a>this</a>.</div>",
        "<aside class=footnote><a href=#r>1</a> <a href=http://a/>precious</a></aside>",
        "<article><header>By a precious author</header><footer>Filed today</footer></article>",
        "<blockquote>Quote<footer>precious</footer></blockquote>",
        "<div class=card-footer>precious</div>",
        "<section id=navigation><h2>Navigation</h2><a href=a>precious</a> <a href=b>charts</a></section>",
        "<h2>See also</h2><ul><li><a href=a>precious</a><li><a href=b>b</a><li><a href=c>c</a></ul>",
        "<div hidden>precious, on another tab</div>",
    ],
)
def test_content_that_only_looks_like_navigation_is_kept(text_of, block):
    assert "precious" in text_of(ARTICLE + block)


@pytest.mark.parametrize(
    "frame", ["{}", "<h1>Contents</h1><nav>{}</nav>", "<main><div class=menu>{}</div></main>"]
)
def test_a_page_that_is_only_a_table_of_contents_keeps_it(read, frame):
    page = read(frame.format(LIST))
    assert page.sections[-1].text == "Home\nShop\nAbout"
    assert not any(link.navigation for link in page.links)


def test_a_long_table_of_contents_under_a_short_introduction_is_kept(text_of):
    chapters = "".join(f"<li><a href={number}>On keeping bees, part {number}</a>" for number in range(20))
    assert "part 19" in text_of(f"<h1>Contents</h1><p>The chapters:</p><nav><ol>{chapters}</ol></nav>")


def test_a_short_page_keeps_its_own_words_and_not_the_menus(text_of):
    assert text_of(f"<nav>{LIST}</nav><h1>Bees</h1><p>They buzz.") == "Bees\nThey buzz."


def test_a_heading_with_a_picture_does_not_get_the_menu_back(text_of):
    assert text_of(f"<nav>{LIST}</nav><h1>Gallery</h1><img src=a>") == "Gallery"


@pytest.mark.parametrize(
    "markup",
    [
        f"<h1>Links</h1><p>{LINKS}</p>",
        f"<p>These are my favourite places:</p><div>{LINKS}</div>",
        f"{LIST}<p>New.</p>",
        "<p>Bees</p><p><a href=a>Home</a> <a href=b>Shop</a> <a href=c>About</a>",
        "<table><tr><td><a href=a>Shop</a><td>Open every day<tr><td><a href=b>Mill</a><td>Shut</table>",
        f"<p>My favourites:</p>{LIST}{ARTICLE}",
        f"Welcome to our <a href=/shop>Shop</a>, open daily.{ARTICLE}",
        f"<body class=has-navbar><div class=has-header><h1>Places</h1><p>I like these.</p>{LIST}</div>",
        f"<article><header><h1>Bees</h1><p>{LINKS}</header><p>{PROSE}</article>",
    ],
)
def test_links_that_belong_to_the_text_stay_in_it(text_of, markup):
    assert "Shop" in text_of(markup)


def test_a_link_in_both_menu_and_text_is_not_navigation(read):
    page = read(f"<nav>{LIST}</nav>{ARTICLE}<p>Visit the <a href=/shop>Shop</a>.")
    assert [link.text for link in page.links if not link.navigation] == ["Shop"]
