"""The executor's shortcuts and shared scratch space change no answer."""

import pickle
import random
from contextlib import suppress
from functools import partial
from itertools import count, islice
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search import Searcher
from search.document import LinkSignals
from search.errors import QueryError
from search.index.commit import open_commit
from search.index.term_table import _REACH, _home, hash_of
from search.index.writer import IndexWriter
from search.index.writing.link_table import LinkTable
from search.moderation.bans import BanList, clues_to
from search.query.limits import MAX_QUERY_LENGTH
from search.query.parser import parse
from search.results import Hit
from tests.search import oracle
from tests.search.indexes import found, interpreted, page, prose, write
from tests.search.oracle import SEEDED, Scan, random_page


@pytest.fixture(scope="module")
def skewed(tmp_path_factory):
    """Two segments with deletions, where common words have many postings and "zebra" has few."""
    data, chance, live = tmp_path_factory.mktemp("skewed"), random.Random(5), {}
    with IndexWriter(data / "index") as writer:
        for numbers in (range(900), range(850, 1300)):
            for number in numbers:
                document = random_page(chance, number)
                for section in document.sections if number % 15 else ():
                    section.text = section.text.replace("zebra", "to")
                writer.add(document)
                live[document.url] = document
            writer.commit()
    return Searcher(data), Scan(live.values())


@settings(SEEDED, max_examples=60)
@given(query=oracle.scored_queries)
def test_the_best_few_are_those_of_a_naive_scan(skewed, query):
    searcher, scan = skewed
    expected = scan.scores(query, "bm25")
    for limit in (1, 10):
        results = searcher.search(str(query), limit, match="all", rank="bm25", snippets=False)
        scores = [hit.score for hit in results.hits]
        assert results.total == len(expected)
        assert scores == pytest.approx(sorted(expected.values(), reverse=True)[:limit], rel=1e-4, abs=1e-6)
        assert scores == pytest.approx([expected[hit.url] for hit in results.hits], rel=1e-4, abs=1e-6)


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    """Several segments of pages that mostly have a word just once or twice, with very unequal priors."""
    data, chance = tmp_path_factory.mktemp("linked"), random.Random(6)

    def words(most):
        return " ".join(chance.choices(oracle.WORDS, k=chance.randint(0, most)))

    def signals():
        return LinkSignals(chance.paretovariate(0.7), {words(1): 2} if chance.random() < 0.2 else {})

    with IndexWriter(data / "index") as writer:
        for size in (3000, 300, 30):
            for number in range(size):
                text = f"{words(chance.choice((4, 4, 60)))} {prose(chance.randrange(30), number)}"
                writer.add(
                    page(str(number * size), text, words(chance.random() < 0.3), adult=number % 9 == 0)
                )
            writer.relink(lambda keys: LinkTable.of(signals() for _ in keys))
            writer.commit()
    assert len(open_commit(data / "index")[1]) > 1
    return Searcher(data)


@settings(SEEDED, max_examples=80)
@given(query=oracle.any_queries, safe=st.booleans())
def test_the_default_ranking_begins_alike_whether_it_skips_pages_or_not(linked, query, safe):
    few, every = (
        linked.search(str(query), limit, snippets=False, fold=False, safe=safe) for limit in (45, 9999)
    )
    assert (few.total, few.hidden, few.hits) == (every.total, every.hidden, every.hits[:45])


def test_a_rare_word_is_looked_up_in_the_postings_of_common_ones(skewed):
    searcher, scan = skewed
    rare, common = oracle.Words(("zebra",)), oracle.Words(("be",))
    for query in (
        oracle.Both([rare, common]),
        oracle.Both([rare, oracle.Without(common)]),
        oracle.Both([rare, oracle.Words(("to", "be"))]),
        oracle.Words(("zebra", "to")),
        oracle.Words(("to", "zebra", "to")),
    ):
        for rank in ("default", "bm25", "count"):
            assert found(searcher, str(query), rank=rank) == scan.scores(query, rank).keys() != set()


def test_a_phrase_stays_right_when_the_stamp_counter_wraps(searcher_of):
    def total(searcher):
        return searcher.search('"red fox"', match="all", rank="bm25", snippets=False).total

    marking, apart = searcher_of(one="a a a red fox"), searcher_of(one="red a a a fox a a red")
    between = searcher_of(*(page(str(number), "red fox") for number in range(302)))
    assert total(marking) == 1
    assert [total(between) for _ in range(217)] == [302] * 217  # 65,534 pages, each with a stamp
    assert total(apart) == 0


def test_words_chosen_to_collide_in_the_term_table_are_all_found(tmp_path):
    table = np.zeros(2048)  # larger than the real one, whose homes are therefore as crowded
    words = (f"{number}".encode() for number in count())
    crowded = (word for word in words if _home(table, hash_of(word, 0, len(word))) < 16)
    chosen = [word.decode() for word in islice(crowded, 2 * _REACH)]
    searcher = Searcher(write(tmp_path, [page("a", " ".join(chosen[::2])), page("b", "other")]))
    expected = [{"a"}, set()] * _REACH
    assert [found(searcher, word) for word in chosen] == expected
    with interpreted():
        assert [found(searcher, word) for word in chosen] == expected


def test_a_word_whose_parts_repeat_counts_once_in_a_phrase(searcher_of):
    searcher = searcher_of(one="a PyPy build")
    for query in ('"a py"', '"py build"', '"a py build"'):
        assert [hit.score for hit in searcher.search(query, match="all", rank="count").hits] == [1]


@pytest.mark.parametrize("rank", ["bm25", "count"])
def test_matches_with_no_score_are_paged_in_one_order(tmp_path, rank):
    for folder in ("x", "red/fox"):
        write(tmp_path, [page(f"{folder}/{number}", "text") for number in range(6)])
    search = partial(Searcher(tmp_path).search, 'url:"red fox" or site:site.test', match="all", rank=rank)
    assert [hit for offset in range(0, 12, 3) for hit in search(3, offset).hits] == search(12).hits


def test_an_interrupted_search_leaves_nothing_for_the_next(searcher_of, monkeypatch):
    searcher = searcher_of(one="apple", two="pear")
    with interpreted(), monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("search.executor.machine.collect", Mock(side_effect=KeyboardInterrupt))
        searcher.search("apple")
    assert found(searcher, "pear") == {"two"}


def test_more_positive_words_than_a_phrase_can_hold_are_refused(searcher_of):
    searcher = searcher_of(one="apple pie")
    assert len(searcher.get_pages(["apple"] * MAX_QUERY_LENGTH)) == 1
    with pytest.raises(QueryError, match="4,096 positive words"):
        searcher.get_pages(["apple"] * (MAX_QUERY_LENGTH + 1))


@settings(SEEDED, max_examples=200)
@given(
    ban=st.from_regex(r"(a\.)?b\.test|http://b\.test/(a|/|%61|é|%C3%A9|\?){0,3}[*$]?", fullmatch=True),
    url=st.from_regex(r"https?://(a\.)?b\.test\.?(:81)?/(a|/|%61|é|%C3%A9|\?|&){0,4}", fullmatch=True),
)
def test_a_banned_url_always_has_one_of_the_ban_substrings(ban, url):
    assert not BanList([ban]).covers(url) or any(clue in url for clue in clues_to([ban]))


def test_a_few_deleted_pages_change_no_score(tmp_path):
    pages = [page(str(n), f"{'apple ' * (n % 4)}{'pie ' * (n // 300)}{prose(3, n)}") for n in range(600)]
    gone = [pages.pop(at) for at in (599, 304, 301, 1)]
    with IndexWriter(write(tmp_path / "deleted", [*gone[2:], *pages, *gone[:2]]) / "index") as writer:
        for each in gone:
            writer.delete(each.url)
        writer.commit()
    deleted, fresh = Searcher(tmp_path / "deleted"), Searcher(write(tmp_path / "fresh", pages))
    for query in ("apple", "pie", "apple pie", "app*"):
        assert deleted.search(query, rank="bm25") == fresh.search(query, rank="bm25")


@settings(SEEDED, max_examples=300)
@given(
    pieces=st.lists(st.sampled_from(["pie", "Tart", "or", "OR", "and", "-", " ", " ", " ", '"']), max_size=9)
)
def test_plain_queries_are_parsed_as_any_other(pieces):
    def tree_of(query):
        with suppress(QueryError):
            return parse(query)

    query = "".join(pieces)
    assert tree_of(query) == tree_of(query + " ")  # a space at the end rules out the fast paths


def test_hits_that_are_read_late_are_whole(skewed):
    results = skewed[0].search("zebra", rank="bm25", snippets=False)
    copied = pickle.loads(pickle.dumps(results))
    assert len(copied.hits) == 10
    assert copied.hits == [Hit(hit.url, hit.title, hit.score, hit.url, date=hit.date) for hit in results.hits]
