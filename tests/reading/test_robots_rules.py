import base64
import json

import pytest

from tse_spider.protocols.robots import MAX_ROBOTS_BYTES, RobotsRules


def allows(robots, path):
    return RobotsRules(robots).allows(f"http://site.test{path}")


def test_a_byte_order_mark_or_a_latin_1_byte_does_not_hide_the_rules():
    robots = b"\xef\xbb\xbfUser-agent: * # caf\xe9\x85Disallow: /b\r\nDisallow: /a\rDisallow: /caf\xe9"
    assert [allows(robots, path) for path in ("/a", "/b", "/caf%E9", "/cafe")] == [False, True, False, True]


@pytest.mark.parametrize("name", ["tse", "TSE", "tse/1.0", "tse (our search)"])
def test_the_group_that_names_us_wins(name):
    assert allows(f"User-agent: *\nDisallow: /\n\nUser-agent: {name}\nAllow: /".encode(), "/a")


@pytest.mark.parametrize("name", ["t", "ts", "tsetse", "tse-news", "not tse"])
def test_a_similar_name_is_not_ours(name):
    assert not allows(f"User-agent: *\nDisallow: /\n\nUser-agent: {name}\nAllow: /".encode(), "/a")


def test_other_records_do_not_end_a_group():
    rules = RobotsRules(b"User-agent: tse\nCrawl-delay: 2.5\nUser-agent: b\nCrawl-delay: 9\nDisallow: /a")
    assert not rules.allows("http://site.test/a")
    assert rules.crawl_delay == 2.5


def test_allowing_an_index_page_does_not_allow_its_directory():
    robots = b"User-agent: *\nDisallow: /\nAllow: /a/index.html"
    assert (allows(robots, "/a/index.html"), allows(robots, "/a/")) == (True, False)


def test_sitemaps_are_listed_once_wherever_they_stand():
    robots = b"Sitemap: http://a/1.xml\nUser-agent: b\nDisallow: /\nsitemap: /2.xml\nSitemap: /2.xml"
    assert RobotsRules(robots).sitemaps == ["http://a/1.xml", "/2.xml"]


def test_a_rule_that_the_size_limit_cuts_is_ignored_whole():
    cut = b"\nDisallow: /p"
    robots = b"User-agent: *\nDisallow: /a\n".ljust(MAX_ROBOTS_BYTES - len(cut), b"#") + cut + b"rivate"
    assert (allows(robots, "/a"), allows(robots, "/public")) == (False, True)


def test_googles_suite_passes_except_where_the_rfc_overrules_it(public_data):
    cases = json.loads((public_data / "robots/cases.json").read_text())
    differing = [
        case
        for case in cases
        if case["standard_or_google_specific"] == "standard"
        and RobotsRules(base64.b64decode(case["robots"]), case["agent"]).allows(case["url"])
        != case["allowed"]
    ]
    # RFC 9309, 2.2.2: /robots.txt is always allowed, and paths are compared with their escapes made alike.
    assert [case["id"] for case in differing if not case["url"].endswith("/robots.txt")] == [
        f"correctness/non-ascii-paths#{number}" for number in ("1.1", "2.1", "3.0")
    ]
    assert not any(case["allowed"] for case in differing)
