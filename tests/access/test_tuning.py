"""Synonyms, pins and site boosts."""

import json

import pytest

from search import Searcher
from tests.access.config_files import write_config
from tests.web.sites import add_pages, numbered_pages, page

PAGES = [
    page("short", "Short", "Ask for PTO early."),
    page("long", "Long", "Annual leave is asked for early."),
    page("apart", "Apart", "Leave before the annual party."),
    page("lab", "Lab", "Research and development."),
    page("desk/", "Desk", "Ring us."),
    page("racy", "Racy", "Ring me.", adult=True),
    page("banned", "Banned", "apple"),
    page("https://hr.test/pay", "Pay", "Ring them."),
    *numbered_pages(7),
]
SEARCH = """[search]
synonyms = [["pto", "annual leave"], ["R&D", "research and development"]]
[search.pins]
party = "https://example.com/apart"
rung = "https://example.com/desk#phone"
"annual pay" = "https://hr.test/pay"
Apple = [
    "https://example.com/apple/3", "https://example.com/desk/", "https://example.com/racy",
    "https://example.com/banned", "https://hr.test/pay", "https://example.com/missing",
]
"""


def titles(searcher, query, **options):
    return [hit.title for hit in searcher.search(query, **{"limit": 20} | options).hits]


@pytest.fixture
def searcher(data, tmp_path, command):
    add_pages(data, PAGES)
    command("ban", "example.com/banned")
    config = write_config(tmp_path, {"url": "https://hr.test/", "readers": "hr"}, more=SEARCH)
    return Searcher(data, config).for_groups([])


@pytest.mark.parametrize("options", [{}, {"match": "all"}, {"match": "all", "rank": "bm25"}])
def test_synonyms_of_one_or_several_words_find_each_other(searcher, options):
    for query, expected in [
        ("pto", {"Short", "Long"}),
        ("early annual leaves", {"Short", "Long"}),
        ("annual leave", {"Short", "Long", "Apart"}),
        ("r&d", {"Lab"}),
        ('"pto"', {"Short"}),
        ("early -pto", {"Long"}),
    ]:
        assert set(titles(searcher, query, **options)) == expected, query
        assert searcher.facets(query).pages == len(expected)


def test_a_synonym_is_marked_and_explained(searcher):
    typed, other = searcher.search("pto", explain=True).hits
    assert (typed.title, other.snippet[: other.marks[-1][1]]) == ("Short", "Annual leave")
    assert "synonym 'annual leave' counts as 'pto'" in other.explanation.keys() - typed.explanation.keys()
    assert searcher.highlight("On annual leave", "pto")


def test_pins_come_first_and_keep_totals_and_paging_right(searcher):
    results = searcher.search("APPLE!", limit=20, explain=True)
    whole = [hit.title for hit in results.hits]
    assert whole[:2] == ["Note 3", "Desk"]
    assert (len(set(whole)), len(whole), results.total, results.hidden) == (8, 8, 8, 1)
    assert [*results.hits[0].explanation] == ["pinned for 'APPLE!'"]
    assert results.hits[0].score > results.hits[1].score > results.hits[2].score
    assert searcher.facets("apple").pages == searcher.search("apple", sort="date").total == 8
    for limit in (1, 2, 3):
        pages = [searcher.search("apple", limit, offset) for offset in range(0, 8, limit)]
        assert [hit.title for each in pages for hit in each.hits] == whole
        assert [(each.more, each.total) for each in pages] == [(True, 8)] * (len(pages) - 1) + [(False, 8)]
    assert titles(searcher, "aplpe") == whole
    assert titles(searcher, "party") == ["Apart"]
    assert results.relaxed and searcher.search("apple", sort="date").relaxed  # "Desk" lacks the word
    assert searcher.search("rung").hits[0].link == "https://example.com/desk#phone"


def test_pins_obey_filters_safe_search_and_readers(searcher, data):
    assert titles(searcher, "apple -ring site:example.com")[0] == "Note 3"
    assert "Desk" not in titles(searcher, "apple -ring") + titles(searcher, "apple", within="url:apple")
    assert titles(searcher.for_groups(["hr"]), "apple", safe=False)[:4] == ["Note 3", "Desk", "Racy", "Pay"]
    assert "Pay" not in titles(searcher, "annual pay")
    assert titles(searcher, "apple note")[:2] != ["Note 3", "Desk"]


def test_a_boost_applies_at_once_through_the_command_and_python(data, tmp_path, command, monkeypatch):
    add_pages(data, PAGES)
    monkeypatch.chdir(tmp_path)
    write_config(tmp_path)
    searcher = Searcher("data")
    before = {hit.title: hit.score for hit in searcher.search("ring", match="all").hits}
    for url, title in (("https://example.com/desk", "Desk"), ("https://hr.test/", "Pay")):
        write_config(tmp_path, {"url": url, "boost": 3})
        after = {hit.title: hit.score for hit in searcher.search("ring", match="all").hits}
        assert after == pytest.approx(before | {title: 3 * before[title]})
    best = json.loads(command("search", "ring", "--explain", "--json", "--match", "all")[1])["hits"][0]
    assert best["explanation"]["site boost x3"] == pytest.approx(2 * before["Pay"], rel=1e-4)
    assert sum(best["explanation"].values()) == pytest.approx(best["score"])
