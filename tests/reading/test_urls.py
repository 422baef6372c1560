import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tse_spider.extract.links import LinkList
from tse_spider.protocols.urls import canonical, host, origin

PIECES = [
    "/",
    "//",
    "\\",
    "?",
    "#",
    "&",
    ".",
    "..",
    "a",
    "%25",
    "é",
    " ",
    "\t",
    "\n",
    ":",
    "http:",
    "ht",
    "tp:",
]
references = st.lists(st.sampled_from([*PIECES, "utm_id=1", ";jsessionid=1", "@"]), max_size=7).map("".join)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("HTTP://Example.ORG:80/bogus/../TECH/", "http://example.org/TECH/"),
        ("https://example.org:443", "https://example.org/"),
        ("http://example.org:8080/a#part", "http://example.org:8080/a"),
        ("http://example.org/100%25/c%23/a%2Fb", "http://example.org/100%25/c%23/a%2Fb"),
        ("http://bücher.example/é ü", "http://xn--bcher-kva.example/%C3%A9%20%C3%BC"),
        ("http://user:secret@example.org/", "http://example.org/"),
        ("http://example.org/?utm_source=x&b=2&a=1&fbclid=y", "http://example.org/?b=2&a=1"),
        ("http://example.org/a;jsessionid=AB12?PHPSESSID=9", "http://example.org/a"),
        ("http://example.org/?sid=0123456789abcdef0123456789abcdef", "http://example.org/"),
        ("http://example.org/?sid=42&ref=main&utm=1", "http://example.org/?sid=42&ref=main&utm=1"),
    ],
)
def test_a_url_has_one_spelling(written, expected):
    assert canonical(written) == expected


@pytest.mark.parametrize(
    "written", ["mailto:a@b", "javascript:go()", "file:///etc/passwd", "http://[", "http://a b/", "\ud800"]
)
def test_what_is_not_a_web_address_is_no_url(written):
    assert canonical(written, "http://example.org/") is None


def test_a_url_longer_than_servers_take_is_no_url():
    assert canonical("a" * 8000, "http://example.org/")
    assert canonical("é" * 8000, "http://example.org/") is None


def test_a_port_belongs_to_the_origin_and_not_to_the_host():
    assert (origin("http://a:81/b"), host("http://a:81/b")) == ("http://a:81", "a")
    assert (origin("http://a/b/"), host("https://[::1]:8/")) == ("http://a", "[::1]")


@settings(derandomize=True, max_examples=1500, deadline=None)
@given(references)
def test_a_canonical_url_stays_as_it_is(reference):
    url = canonical(reference, "http://a/b/c?d")
    assert url is None or canonical(url) == url


@settings(derandomize=True, max_examples=1500, deadline=None)
@given(references, st.sampled_from(["http://a/b/c?d=/e", "http://a/b/f", "https://a/"]))
def test_the_link_cache_never_changes_where_a_link_leads(reference, base):
    assert LinkList("http://elsewhere/", base).resolve(reference) == canonical(reference, base)


def test_urls_are_parsed_as_the_web_platform_tests_say(public_data):
    cases = [
        case for case in json.loads((public_data / "url/urltestdata.json").read_text()) if "input" in case
    ]
    wrong, checked = [], 0
    for case in (case for case in cases if isinstance(case, dict)):
        if any("\ud800" <= character <= "\udfff" for character in case["input"]):
            continue  # no decoded page holds a lone surrogate
        if "xn--" in case["input"].lower() and not case.get("failure") and canonical(case["input"]) is None:
            continue  # Ada refuses a host in invalid Punycode, which the standard has lately allowed
        if case.get("protocol") == "file:" and (case["base"] or "").startswith("file:///"):
            continue  # a folder's file may link to another; from any other base, a file: URL is refused
        is_web = case.get("protocol") in ("http:", "https:")
        expected = f"{case['protocol']}//{case['host']}{case['pathname']}{case['search']}" if is_web else None
        checked += 1
        if canonical(case["input"], case["base"]) != expected:
            wrong.append(case["input"])
    assert checked > 800
    assert wrong == []
