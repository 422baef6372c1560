import pytest

from search.errors import QueryError
from search.shards.local_shard import LocalShard
from tests.search.indexes import page, prose


@pytest.fixture
def searcher(searcher_of):
    return searcher_of(*(page(str(number), f"the apple {prose(1000, number)}") for number in range(100)))


@pytest.mark.parametrize("rank", ["default", "bm25"])
@pytest.mark.parametrize("piece", ["q* ", "q* or ", "-q* ", '"the apple" or '])
def test_a_query_that_would_read_too_many_postings_is_refused_before_it_runs(
    searcher, monkeypatch, piece, rank
):
    monkeypatch.setattr("search.executor.planner.MAX_POSTINGS", 0)  # the limit of a large collection
    assert searcher.search(f"{piece} apple or the", rank=rank).total == 100
    monkeypatch.delattr(LocalShard, "top")
    with pytest.raises(QueryError, match="too much work"):
        searcher.search(piece * (4000 // len(piece)) + "apple", rank=rank)


def test_pasted_text_of_the_greatest_length_is_answered(searcher, monkeypatch):
    monkeypatch.setattr("search.executor.planner.MAX_POSTINGS", 0)
    assert searcher.search(" ".join(f"the {word}" for word in prose(1000).split())[:4096]).hits


def test_explaining_many_hits_takes_no_more_passes_than_explaining_one(searcher, monkeypatch):
    passes, rescore = [], LocalShard.rescore
    monkeypatch.setattr(LocalShard, "rescore", lambda *arguments: passes.append(1) or rescore(*arguments))
    [best] = searcher.search("apple q* z*", 1, explain=True).hits
    for_one = len(passes)
    assert searcher.search("apple q* z*", 100, explain=True).hits[0] == best
    assert len(passes) == 2 * for_one
