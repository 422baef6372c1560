"""Dates, and what pages ask through robots directives."""

import time
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from whoosh.index import open_dir

from search import Searcher
from search.document import LinkSignals
from search.errors import QueryError
from search.index.writer import IndexWriter
from search.moderation.curation import edit_rules
from tests.search.indexes import found, interpreted, page, prose, ranked, relink, url_of, write

DATED = [
    page("old", "apple", published="2019-03-01"),
    page("edited", "apple", published="2019-03-01", modified="2026-06-01T00:30:00+00:00"),
    page("new", "apple pie", published="2026-06-01T00:30:00+02:00"),
    page("undated", "apple after:hover"),
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("apple after:2026-06-01", {"edited"}),
        ("AFTER:2026", {"edited", "new"}),
        ("apple before:2026-06", {"old", "new"}),
        ("apple -after:2020", {"old", "undated"}),
        ("before:2020 or pie", {"old", "new"}),
        ("after:2020 before:2026-06-01", {"new"}),
        ("after:hover", {"undated"}),
    ],
)
def test_a_date_filter_goes_by_the_date_of_change_or_else_of_publication(tmp_path, query, expected):
    for document in DATED:
        write(tmp_path, [document])
    with IndexWriter(tmp_path / "index") as writer:  # merges the four segments
        relink(writer)
        writer.commit()
    for rank in ("default", "bm25", "count"):
        assert found(Searcher(tmp_path), query, rank=rank) == expected
    with interpreted():
        assert found(Searcher(tmp_path), query, match="auto") == expected


def test_a_date_filter_outlasts_relaxing_and_a_bad_date_is_named(searcher_of):
    searcher = searcher_of(*DATED)
    assert found(searcher, "apple zzzz before:2020", match="auto") == {"old"}
    with pytest.raises(QueryError, match="after: needs a date"):
        searcher.search("apple after:2026-13-45")


def test_every_field_of_a_document_is_stored(searcher_of):
    document = replace(DATED[1], language="de", filetype="md", max_snippet=7, unavailable_after="2999-01-01")
    assert searcher_of(document).page(document.url) == document


def test_snippets_and_saved_text_show_only_what_a_page_allows(searcher_of):
    text = [("top", "Heading", f"apple {prose(50)}")]
    searcher = searcher_of(
        page("nosnippet", text, description="Summary", max_snippet=0),
        page("short", text, max_snippet=11),
        page("noarchive", text, noarchive=True),
        page("partly", "Open text", nosnippet_text="apple secret"),
    )
    results = searcher.search("apple", fold=False)
    hits = dict(zip(ranked(results), results.hits, strict=True))
    assert (hits["nosnippet"].snippet, hits["nosnippet"].heading) == ("", "")
    assert len(hits["short"].snippet) <= 11 and hits["noarchive"].snippet.startswith("apple")
    assert hits["partly"].snippet == "Open text"
    assert {name for name, hit in hits.items() if hit.has_saved_text} == {"short", "partly"}
    assert {name for name in hits if searcher.page(url_of(name))} == {"short", "partly"}
    assert "secret" not in repr(searcher.page(url_of("partly")))
    assert all(searcher.has_page(url_of(name)) for name in hits)


def test_a_page_leaves_the_results_when_its_time_passes_with_no_crawl(searcher_of, monkeypatch):
    now = time.time()
    ends = {"past": now - 9, "soon": now + 100, "later": now + 200}
    dates = {name: datetime.fromtimestamp(end, UTC).isoformat() for name, end in ends.items()}
    searcher = searcher_of(*(page(name, "apple", unavailable_after=dates[name]) for name in dates), a="apple")
    for seconds, expected in ((0, {"soon", "later", "a"}), (150, {"later", "a"}), (250, {"a"})):
        monkeypatch.setattr(time, "time", lambda seconds=seconds: now + seconds)
        monkeypatch.setattr("search.shards.reloader.time_ns", lambda: int(time.time() * 1e9))
        time.sleep(0.002)
        assert found(searcher, "apple") == expected
        assert searcher.overview().pages == len(expected)
        assert searcher.page(url_of("past")) is None


@pytest.mark.parametrize("reason", ["banned", "expired"])
def test_a_page_that_is_not_shown_changes_no_score_count_correction_or_suggestion(tmp_path, reason):
    kept = [page("a", "apple pie firewall", "Apple"), page("b", f"apple {prose(9)} pies")]
    other = page("http://other.test/", "fired firewalls apple aple", "Pie", language="de", filetype="pdf")
    other.unavailable_after = "2001-01-01" if reason == "expired" else None
    write(tmp_path / "with", [*kept, other], {other.url: LinkSignals(anchors={"apple tart": 3})})
    with edit_rules(tmp_path / "with") as rules:
        rules["bans"] += ["other.test"] * (reason == "banned")

    def observe(searcher):
        queries = ["apple", "aple", "fired", "firef", "fire*", "apple pie", "tart", "-apple", "lang:de"]
        results = [searcher.search(query, rank=rank) for query in queries for rank in ("default", "bm25")]
        return results, searcher.suggest("fire"), searcher.suggest("apple fi"), searcher.overview()

    assert observe(Searcher(tmp_path / "with")) == observe(Searcher(write(tmp_path / "without", kept)))


def test_whoosh_finds_a_page_by_its_url(tmp_path):
    write(tmp_path, [page("b", title="Old"), *(page(name, title=name) for name in ("a", "é", "c", "d", "e"))])
    write(tmp_path, [page("b", title="Older"), page("b", title="New"), *map(page, "fghi")])
    with open_dir(tmp_path / "index").searcher() as searcher:
        assert [searcher.document(url=url_of(name))["title"] for name in "abé"] == ["a", "New", "é"]
        assert searcher.document(url=url_of("z")) is None
