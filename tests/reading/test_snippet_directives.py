import pytest

from tse_spider.extract import extract
from tse_spider.extract.fingerprint import fingerprint


def read(markup, *robots_tags):
    return extract(
        "http://site.test/", markup.encode(), "text/html", [("X-Robots-Tag", tag) for tag in robots_tags]
    )


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("NOSNIPPET", (0, False, None)),
        ("max-snippet:0, noarchive", (0, True, None)),
        ("max-snippet: 50, max-snippet:20", (20, False, None)),
        ("max-snippet:-1, max-image-preview:large", (None, False, None)),
        ("googlebot: nosnippet, max-snippet:5, tse: noarchive", (None, True, None)),
        ("unavailable_after: 2030-09-21", (None, False, "2030-09-21T00:00:00+00:00")),
        ("unavailable_after: 2030-09-21T02:00:00+02:00", (None, False, "2030-09-21T00:00:00+00:00")),
        ("unavailable_after: 25 Jun 2010 15:00:00 PST", (None, False, "2010-06-25T23:00:00+00:00")),
        (
            "unavailable_after: Friday, 25-Jun-10 15:00:00 GMT, noarchive",
            (None, True, "2010-06-25T15:00:00+00:00"),
        ),
        ("unavailable_after: 25 Jun 2010", (None, False, "2010-06-25T00:00:00+00:00")),
        ("unavailable_after: soon", (None, False, None)),
    ],
)
def test_a_directive_means_the_same_in_a_meta_tag_and_a_header(value, expected):
    for page in (read(f'<meta name="robots" content="{value}"><p>Text'), read("<p>Text", value)):
        assert (page.max_snippet, page.noarchive, page.unavailable_after) == expected


def test_the_stricter_of_tag_and_header_wins():
    page = read('<meta name="robots" content="max-snippet:5, noarchive"><p>Text', "max-snippet:50")
    assert (page.max_snippet, page.noarchive) == (5, True)


@pytest.mark.parametrize(
    ("markup", "shown", "hidden"),
    [
        ("<p>One<span data-nosnippet>two <b data-nosnippet>three</b></span>four", "One four", "two three"),
        (
            '<p>One<div DATA-NOSNIPPET="false"><h2>Two</h2><pre>three</pre><img alt="four"></div>',
            "One",
            "Two\nthree\nfour",
        ),
        ("<body data-nosnippet><h1>One</h1>two", "", "One\ntwo"),
        ("<html data-nosnippet><p>One", "", "One"),
    ],
)
def test_data_nosnippet_text_is_kept_apart(markup, shown, hidden):
    page = read(markup)
    assert "".join(section.heading + section.text for section in page.sections) + page.alt_text == shown
    assert page.nosnippet_text == hidden


def test_pages_that_differ_only_in_what_may_be_shown_are_not_duplicates():
    pages = [
        read("<p>Text", *tags) for tags in ([], ["nosnippet"], ["noarchive"], ["unavailable_after: 2030"])
    ]
    pages += [read(f"<p>Text <span data-nosnippet>{word}</span>") for word in ("one", "two")]
    assert len({fingerprint(page, b"", "") for page in pages}) == len(pages)
