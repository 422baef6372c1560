import pickle
from dataclasses import asdict

import pytest

from search.document import LinkSignals
from tests.search.indexes import fetched, found, page, prose, ranked


@pytest.mark.parametrize(
    ("better", "query"),
    [
        (page("better", "a cold frame here", "Frame"), "frame"),
        (page("better", [("", "Frame", "a cold here")]), "frame"),
        (page("better", "a cold frame here", description="frame"), "frame"),
        (page("better/frame", "a cold frame here"), "frame"),
        (page("better", "a cold frames here"), "frames"),
        (page("better", "a here cold frame"), "here cold"),
    ],
    ids=["title", "heading", "description", "url", "exact form", "adjacent words"],
)
def test_each_signal_raises_a_page(searcher_of, better, query):
    first, second = searcher_of(better, plain="a cold frame here", other="nothing").search(query).hits
    assert first.url == better.url
    assert first.score > second.score


@pytest.mark.parametrize("signals", [LinkSignals(pagerank=20), LinkSignals(anchors={"frame": 3})])
@pytest.mark.parametrize("linked", "ab")
def test_links_raise_a_page(searcher_of, signals, linked):
    assert ranked(searcher_of(a="frame", b="frame", links={linked: signals}).search("frame"))[0] == linked


def test_near_duplicates_fold_under_the_best_and_stay_findable_by_what_differs(searcher_of):
    searcher = searcher_of(
        *(page(name, f"vacuum {prose(300)} footer {name}") for name in ("latest", "older", "printable")),
        different=f"vacuum {prose(300, seed=1)}",
        links={"latest": LinkSignals(pagerank=20)},
    )
    results = searcher.search("vacuum")
    assert (results.total, ranked(results), results.more) == (4, ["latest", "different"], False)
    assert {duplicate.url.rpartition("/")[2] for duplicate in results.hits[0].duplicates} == {
        "older",
        "printable",
    }
    assert len(found(searcher, "vacuum", fold=False)) == 4
    assert ranked(searcher.search("vacuum printable")) == ["printable"]


def test_folding_does_not_depend_on_earlier_searches(searcher_of):
    versions = (
        page(f"{text}-{version}", f"vacuum {prose(60 + text, seed=text)} v{version}")
        for text in range(20)
        for version in range(7)
    )
    searcher = searcher_of(*versions, alone="analyze")
    first = searcher.search("vacuum")
    for _ in range(300):
        searcher.search("analyze")
    assert [len(hit.duplicates) for hit in first.hits] == [6] * 10
    assert searcher.search("vacuum") == first


def test_duplicates_outlive_their_searcher_and_can_be_copied(searcher_of):
    searcher = searcher_of(*(page(name, f"vacuum {prose(300)} {name}") for name in ("one", "two")))
    read, pickled, converted = (searcher.search("vacuum").hits[0] for _ in range(3))
    (duplicate,) = read.duplicates
    searcher.close()
    assert pickle.loads(pickle.dumps(pickled)) == read
    assert asdict(converted)["duplicates"] == [asdict(duplicate)]


def test_many_copies_do_not_crowd_out_other_pages(searcher_of):
    copies = (page(f"v{number}", f"vacuum {prose(100)}", "Vacuum") for number in range(300))
    results = searcher_of(*copies, other=f"vacuum {prose(100, seed=1)}").search("vacuum")
    assert (results.total, len(results.hits), ranked(results)[1]) == (301, 2, "other")


@pytest.mark.parametrize("filetype", ["txt", "md", "pdf"])
@pytest.mark.parametrize("query", ["vacuum", "reclaims storage", "freeze", "rst"])
def test_a_copy_in_another_format_never_outranks_its_html_page(searcher_of, filetype, query):
    text = f"Vacuum reclaims storage. {prose(200)} Freeze old rows, rst."
    searcher = searcher_of(
        fetched("docs/15/vacuum.html", f"<title>Vacuum - The Manual</title><h1>Vacuum</h1><p>{text}"),
        page(f"vacuum.{filetype}", f"Vacuum\n{text}", "Vacuum", filetype=filetype),
        other="nothing",
    )
    assert ranked(searcher.search(query, fold=False))[0] == "docs/15/vacuum.html"


@pytest.mark.parametrize("rank", ["default", "bm25", "count"])
@pytest.mark.parametrize("query", ["max_pool size", "poo*", '"pool size" or other', "how big is a pool?"])
def test_an_explanation_adds_up_to_the_score(searcher_of, rank, query):
    searcher = searcher_of(
        page("pool", [("size", "Pool size", "Set max_pool to the size of the pool")], "Pools"),
        other="other pool size max pool",
        links={"pool": LinkSignals(3, {"pool size": 2})},
    )
    hits = searcher.search(query, rank=rank, explain=True).hits
    assert len(hits) == 2
    for hit in hits:
        assert sum(hit.explanation.values()) == pytest.approx(hit.score)
        for name, share in hit.explanation.items():
            if name.startswith("prior x"):  # the signals alone must account for all but the prior's factor
                assert (hit.score - share) * float(name.split()[1][1:]) == pytest.approx(hit.score, rel=2e-3)


def test_a_title_beats_a_few_mentions_though_the_body_does_not_repeat_it(searcher_of):
    searcher = searcher_of(
        page("titled", prose(60), "Solar panels guide"),
        page("mentions", f"solar panels {prose(56, seed=1)} solar panels", "Some other notes"),
    )
    assert ranked(searcher.search("solar panels")) == ["titled", "mentions"]
