"""Compares the executor with a naive scan, with stock Whoosh, and with its own interpreted source."""

import random
from dataclasses import dataclass
from math import log

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from whoosh.index import open_dir
from whoosh.qparser import QueryParser
from whoosh.scoring import BM25F

from search import Searcher
from search.document import LinkSignals
from search.index.check import check_index
from search.index.commit import open_commit
from search.index.writer import IndexWriter
from tests.search import oracle
from tests.search.indexes import found, interpreted, marked, page, prose, relink, write
from tests.search.oracle import SEEDED, Scan, random_page


@dataclass
class History:
    data: object
    searcher: Searcher
    scan: Scan
    parts: list


def after_random_edits(data, seed, commits, languages=("en",), settle=False):
    """An index after a random run of additions, replacements and deletions."""
    chance, live = random.Random(seed), {}
    with IndexWriter(data / "index") as writer:
        for _ in range(commits):
            for _ in range(chance.randint(5, 30)):
                document = random_page(chance, chance.randrange(300), languages)
                if chance.random() < 0.15:
                    url = chance.choice([document.url, *live])
                    writer.delete(url)
                    live.pop(url, None)
                else:
                    writer.add(document)
                    live[document.url] = document
            writer.commit()
        if settle:
            relink(writer, lambda _: LinkSignals(chance.expovariate(1), {chance.choice(oracle.WORDS): 2}))
            writer.commit()
    assert check_index(data / "index").urls == set(live)
    return History(data, Searcher(data), Scan(live.values()), open_commit(data / "index")[1])


@pytest.fixture(scope="module")
def scattered(tmp_path_factory):
    history = after_random_edits(tmp_path_factory.mktemp("scattered"), 1, commits=12)
    assert 1 < len(history.parts) < 12 and any(part.deleted for part in history.parts)
    return history


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    history = after_random_edits(tmp_path_factory.mktemp("merged"), 2, commits=12, settle=True)
    assert [part.deleted for part in history.parts] == [()]
    return history


@pytest.fixture(scope="module")
def bilingual(tmp_path_factory):
    return after_random_edits(tmp_path_factory.mktemp("bilingual"), 3, commits=10, languages=("en", "de"))


def scores(searcher, query, rank):
    results = searcher.search(str(query), 1000, match="all", rank=rank, snippets=False, fold=False)
    assert results.total == len(results.hits)
    assert [hit.score for hit in results.hits] == sorted((hit.score for hit in results.hits), reverse=True)
    return {hit.url: hit.score for hit in results.hits}


def close_to(expected):
    return pytest.approx(expected, rel=1e-4, abs=1e-6)


@settings(SEEDED, max_examples=150)
@given(query=oracle.any_queries)
def test_pages_and_counts_are_those_of_a_naive_scan(scattered, merged, bilingual, query):
    for history in (scattered, merged, bilingual):
        assert scores(history.searcher, query, "count") == close_to(history.scan.scores(query, "count"))
        assert (
            scores(history.searcher, query, "default").keys() == history.scan.scores(query, "default").keys()
        )


@settings(SEEDED, max_examples=100)
@given(query=oracle.scored_queries)
def test_bm25_is_that_of_a_naive_scan_whatever_was_deleted(scattered, merged, query):
    for history in (scattered, merged):
        assert scores(history.searcher, query, "bm25") == close_to(history.scan.scores(query, "bm25"))


@pytest.mark.parametrize("seed", range(10, 16))
def test_any_history_leaves_exactly_the_latest_pages(tmp_path, seed):
    history = after_random_edits(tmp_path, seed, commits=seed, settle=seed % 2)
    assert {url: history.searcher.page(url).text for url in history.scan.documents} == {
        url: document.text for url, document in history.scan.documents.items()
    }
    for query in (oracle.Words(("to", "be")), oracle.Without(oracle.Words(("pie",)))):
        assert scores(history.searcher, query, "bm25") == close_to(history.scan.scores(query, "bm25"))


class LuceneBM25(BM25F):
    def idf(self, searcher, fieldname, text):
        whole = searcher.get_parent()
        pages = whole.doc_frequency(fieldname, text)
        return log(1 + (whole.doc_count_all() - pages + 0.5) / (pages + 0.5))


def whoosh_scores(history, query):
    with open_dir(history.data / "index").searcher(weighting=LuceneBM25) as searcher:
        return {hit["url"]: hit.score for hit in searcher.search(query, limit=None)}


@settings(SEEDED, max_examples=60)
@given(query=oracle.any_queries)
def test_stock_whoosh_finds_the_same_pages_in_our_index(scattered, merged, query):
    for history in (scattered, merged):
        assert whoosh_scores(history, query.for_whoosh()).keys() == found(history.searcher, str(query))


@settings(SEEDED, max_examples=40)
@given(query=oracle.queries(oracle.single_words, exclusions=False))
def test_stock_whoosh_gives_the_same_scores(tmp_path_factory, query):
    data = tmp_path_factory.getbasetemp() / "titles-and-bodies"
    if not data.exists():
        chance = random.Random(4)
        for start in (0, 40):
            pages = (random_page(chance, number) for number in range(start, start + 40))
            write(data, [page(each.url, each.text, each.title) for each in pages])
    history = History(data, Searcher(data), None, [])
    expected = whoosh_scores(history, query.for_whoosh(("title", "body")))
    assert scores(history.searcher, query, "bm25") == close_to(expected)


def test_whooshs_own_parser_reads_queries_as_we_do(tmp_path):
    write(tmp_path, [page("a", "Les étudiants were running C++"), page("b", "running were C")])
    index = open_dir(tmp_path / "index")
    with index.searcher() as searcher:
        for text in ("ETUDIANT runs", '"were run"', "c++"):
            hits = searcher.search(QueryParser("body", index.schema).parse(text))
            assert [hit["body"] for hit in hits] == ["Les étudiants were running C++"]


@settings(SEEDED, max_examples=60)
@given(
    query=oracle.any_queries,
    rank=st.sampled_from(["default", "bm25", "count"]),
    match=st.sampled_from(["auto", "all", "any"]),
)
def test_interpreted_kernels_answer_as_compiled_ones_do(merged, bilingual, query, rank, match):
    for history in (merged, bilingual):
        compiled = history.searcher.search(str(query), 5, match=match, rank=rank)
        with interpreted():
            slow = history.searcher.search(str(query), 5, match=match, rank=rank)
        assert [hit.score for hit in slow.hits] == close_to([hit.score for hit in compiled.hits])
        for hit in slow.hits + compiled.hits:
            hit.score = 0
        assert slow == compiled


@settings(SEEDED, max_examples=50)
@given(query=oracle.any_queries, rank=st.sampled_from(["default", "bm25", "count"]), fold=st.booleans())
def test_pages_of_results_add_up_to_the_whole_list(scattered, query, rank, fold):
    def search(limit, offset):
        return scattered.searcher.search(str(query), limit, offset, "all", rank, snippets=False, fold=fold)

    whole = search(1000, 0)
    for offset in range(0, len(whole.hits) + 1, 37):
        results = search(37, offset)
        assert results.total == whole.total
        assert results.hits == whole.hits[offset : offset + 37]
        assert results.more == (offset + 37 < len(whole.hits))


@settings(SEEDED, max_examples=60)
@given(
    positive=st.sets(st.sampled_from(oracle.WORDS), max_size=3),
    negative=st.sets(st.sampled_from(oracle.WORDS), max_size=2),
    limit=st.sampled_from([0, 1, 7, 1000]),
)
def test_get_pages_has_every_positive_word_and_no_negative_one(merged, positive, negative, limit):
    wanted = [oracle.Words((word,)) for word in positive]
    unwanted = [oracle.Without(oracle.Words((word,))) for word in negative]
    expected = merged.scan.scores(oracle.Both(wanted + unwanted), "default").keys()
    urls = [hit.url for hit in merged.searcher.get_pages(positive, negative, limit)]
    assert len(set(urls)) == len(urls) == min(limit, len(expected))
    assert set(urls) <= expected


@pytest.mark.parametrize("merge", [False, True])
def test_counts_and_positions_past_a_byte_or_two_are_exact(tmp_path, merge):
    counts = [1, 254, 255, 256, 257, 511, 70_000]
    gaps = [126, 127, 128, 16_383, 16_384, 16_385, 70_000]
    for count, gap in zip(counts, gaps, strict=True):
        text = f"far {'x ' * (gap - 1)}far away {'echo ' * count}end {prose(40)}"
        write(tmp_path, [page(str(count), text)], links={"1": LinkSignals()} if merge else None)
    searcher = Searcher(tmp_path)

    def check():
        for query, expected in (("echo", counts), ("ech*", counts), ('"far away"', [1] * 7)):
            assert sorted(scores(searcher, query, "count").values()) == expected
        assert sorted(scores(searcher, '"echo echo"', "count").values()) == [n - 1 for n in counts[1:]]
        hits = searcher.search('"echo end"', fold=False).hits
        assert [marked(hit) for hit in hits] == [["echo end"]] * 7

    check()
    with interpreted():
        check()


def test_more_pages_than_a_segment_holds_are_all_found(tmp_path):
    with IndexWriter(tmp_path / "index") as writer:
        for number in range(66_000):
            writer.add(page(str(number), f"common n{number}"))
        writer.delete("http://site.test/65535")
        writer.commit()
    searcher = Searcher(tmp_path)
    assert searcher.search("common").total == searcher.search("-absent").total == 65_999
    assert found(searcher, "n65534 or n65535 or n65536") == {"65534", "65536"}
