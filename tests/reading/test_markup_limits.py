import pytest

from tse_spider.extract import UnreadableError
from tse_spider.extract.html import parsing
from tse_spider.extract.html.boilerplate import widgets
from tse_spider.extract.html.limits import may_be_costly

MANY = 100_000
HOSTILE = {
    "nested blocks": lambda: "<div>" * MANY,
    "end tags that close nothing": lambda: "<div></span>" * MANY,
    "end tags in comments": lambda: "<div><!-- > </div> -->" * MANY,
    "end tags in attributes": lambda: "<div title='> </div>'>" * MANY,
    "end tags in scripts": lambda: "<div><script></div></script>" * MANY,
    "end tags that a block stops": lambda: "<span><div></span></div><span>" * MANY,
    "self-closed blocks": lambda: "<div/>" * MANY,
    "self-closed tags after a drawing": lambda: "<svg><p>" + "<span/>" * MANY,
    "nested tables": lambda: "<table><tr><td>" * MANY,
    "long and deep": lambda: "<span>" * 2000 + "</x>" * MANY,
    "attributes": lambda: "<p " + " ".join(f"a{n}" for n in range(MANY)) + ">",
    "attributes that pile up on the body": lambda: "".join(f"<body a{n}>" for n in range(MANY)),
    "attributes behind a false tag": lambda: (
        '<!-- <a b=" --><p ' + " ".join(f"a{n}" for n in range(MANY)) + '">'
    ),
    "formatting in each paragraph": lambda: (
        "<div>" + "".join(f"<b id={n}>" for n in range(900)) + "</div>" + "<p>x" * 9000
    ),
    "a long tag in each paragraph": lambda: f"<p><b title={'x' * MANY}>" + "<p>x" * MANY,
    "a trick that only a real parse shows": lambda: "<dt><svg><foreignObject>" * MANY + "</x>" * MANY,
    "tags": lambda: "<br>" * 1_000_001,
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_markup_is_first_parsed_in_the_sandbox(name):
    assert may_be_costly(HOSTILE[name]().encode())


def test_an_ordinary_page_is_parsed_only_once():
    assert not may_be_costly(b"<p class=a>Some <b>bold</b> <a href='x>y'>words</a>, and i<n." * 2000)


@pytest.mark.parametrize("name", ["nested blocks", "attributes", "a long tag in each paragraph"])
def test_markup_that_exhausts_the_parser_is_refused_and_the_next_page_is_read(read, monkeypatch, name):
    monkeypatch.setattr(parsing, "TRIAL_SECONDS", 0.15)
    with pytest.raises(UnreadableError) as rejection:
        read(HOSTILE[name]())
    assert rejection.value.reason == "markup-limit"
    assert read("<title>Next</title>").title == "Next"


@pytest.mark.parametrize(
    ("markup", "detail"),
    [
        ("<div>" * 2200, "2,048 deep"),
        ("<div>" * 600 + "word " * 400_000, "399 deep"),
        ("<br>" * 5000, "elements"),
    ],
    ids=["deep", "deep and long", "many elements"],
)
def test_a_tree_past_a_limit_is_refused(read, monkeypatch, markup, detail):
    monkeypatch.setattr(parsing, "MAX_ELEMENTS", 4000)
    with pytest.raises(UnreadableError, match=detail) as rejection:
        read(markup)
    assert rejection.value.reason == "markup-limit"


@pytest.mark.parametrize(
    "sloppy",
    [
        "<p>x",
        "<li><div>x",
        "<p><span><font size=2>x",
        "<a href=a>x ",
        "<dt>x<dd>",
        "<table><tr><td><b>x<td><i></table>",
        "<svg><path/><title/></svg>x ",
        "<script>a('<div>')</script><!-- <div> -->x ",
        "<b><i>x</b></i> ",
        "<h2>x</h3>",
    ],
)
def test_markup_that_is_merely_sloppy_is_read_however_long(text_of, sloppy):
    assert text_of(sloppy * 3000).count("x") == 3000


def test_markup_at_the_limits_is_read(text_of):
    attributes = " ".join(f"a{number}" for number in range(1000))
    assert text_of("<div>" * (parsing.MAX_NESTING - 1) + f"<p {attributes}>deep") == "deep"


def test_nested_widgets_are_measured_a_bounded_number_of_times(read, monkeypatch):
    measured = []
    monkeypatch.setattr(widgets, "_is_widget", lambda block, _: measured.append(block))
    read("<dialog>" * 300 + "word " * 400_000)
    assert 0 < len(measured) <= 50
