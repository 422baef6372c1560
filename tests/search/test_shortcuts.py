"""The executor's shortcuts change no answer. They need more pages than the duels have."""

import random
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import given, settings

from search import Searcher
from search.index.term_table import _REACH, _home, hash_of
from search.index.writer import IndexWriter
from tests.search import oracle
from tests.search.indexes import found, interpreted, page, write
from tests.search.oracle import SEEDED, Scan, random_page


@pytest.fixture(scope="module")
def skewed(tmp_path_factory):
    """Two segments with deletions, in which common words have long runs and "zebra" a very short one."""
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


def test_a_rare_word_is_looked_up_in_the_runs_of_common_ones(skewed):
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


def test_a_phrase_stays_right_when_the_stamps_of_pages_come_round_again(searcher_of):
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
