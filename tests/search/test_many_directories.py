import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search import Searcher
from search.errors import MissingIndexError
from tests.search import oracle
from tests.search.indexes import found, page, prose, ranked, url_of, write
from tests.search.oracle import SEEDED, random_page


@pytest.fixture(scope="module")
def whole_and_split(tmp_path_factory):
    """The directories differ in their languages, one is empty, and two have older copies of some pages."""
    folder, chance = tmp_path_factory.mktemp("split"), random.Random(5)
    first = [random_page(chance, number) for number in range(60)]
    second = [random_page(chance, number, ("en", "de")) for number in range(50, 100)]
    third = [random_page(chance, number, ("de",)) for number in (3, 55, 99, 100)]
    shares = [write(folder / str(at), share) for at, share in enumerate([first, [], second, third])]
    return Searcher(write(folder / "whole", third + second + first)), Searcher(shares)


@settings(SEEDED, max_examples=120)
@given(
    query=oracle.any_queries,
    rank=st.sampled_from(["bm25", "count", "default"]),
    match=st.sampled_from(["auto", "all", "any"]),
    limit=st.sampled_from([1, 10, 200]),
    offset=st.sampled_from([0, 7, 55]),
)
def test_split_answers_as_whole_does(whole_and_split, query, rank, match, limit, offset):
    whole, split = (each.search(str(query), limit, offset, match, rank) for each in whole_and_split)
    assert split.as_json() == whole.as_json()


def test_split_corrects_suggests_and_counts_as_whole_does(whole_and_split):
    whole, split = whole_and_split
    assert split.overview() == whole.overview()
    assert split.overview().pages == 101
    assert split.suggest("app") == whole.suggest("app") != []
    assert split.search("runnning").corrected == whole.search("runnning").corrected == "running"


def test_a_url_in_two_directories_is_the_first_ones_page(tmp_path):
    new = write(tmp_path / "new", [page("a", "apple new")])
    old = write(tmp_path / "old", [page("a", "apple old"), page("b", "apple")])
    searcher = Searcher([new, old, new])
    assert sorted(ranked(searcher.search("apple"))) == ["a", "b"]
    assert found(searcher, "old") == set()
    assert searcher.page(url_of("a")).text == "apple new"


def test_near_duplicates_fold_across_directories(tmp_path):
    both = [write(tmp_path / name, [page(name, f"apple {prose(200)} {name}")]) for name in "ab"]
    results = Searcher(both).search("apple")
    assert (results.total, len(results.hits), len(results.hits[0].duplicates)) == (2, 1, 1)


def test_a_commit_to_any_directory_is_seen(tmp_path):
    both = [write(tmp_path / name, [page(name, "apple")]) for name in "ab"]
    searcher = Searcher(both)
    write(both[1], [page("c", "apple")])
    assert found(searcher, "apple") == {"a", "b", "c"}


def test_a_missing_directory_among_many_is_named(tmp_path):
    with pytest.raises(MissingIndexError, match="typo"):
        Searcher([write(tmp_path / "data", [page("a", "apple")]), tmp_path / "typo"])
