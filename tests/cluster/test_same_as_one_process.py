import random
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from search import Searcher
from tests.cluster.simulation import crawl_alone, crawl_sharded, options
from tests.cluster.web import WORDS
from tse_spider.cluster.crawl.budget import Budget
from tse_spider.cluster.crawl.messages import PassProgress
from tse_spider.cluster.partitioner import shard_of
from tse_spider.collection import open_collection


def random_graph(chance):
    urls = [f"http://{host}.test/{path}" for host in "abcdefg" for path in WORDS[:6]]

    def answer():
        links = [(url, chance.choice(WORDS)) for url in chance.sample(urls, 3)]
        text = " ".join(["common", *chance.sample(WORDS, 3)])
        return chance.choices([(text, links), ("common copy", []), chance.choice(urls), None], [16, 2, 2, 1])[
            0
        ]

    return {url: answer() for url in urls}


def outcome(data):
    with open_collection(data).read() as store:
        records = store.urls.records(*store.urls.outcomes())
        statuses = {each.url: (each.outcome, each.depth, each.duplicate_of) for each in records}
    with Searcher(data) as searcher:
        hits = [searcher.search(query, 100, fold=False).hits for query in ("common", *WORDS[:3])]
    return statuses, {(at, hit.url): hit.score for at, found in enumerate(hits) for hit in found}


@settings(derandomize=True, max_examples=12, deadline=None, database=None)
@given(st.integers(), st.integers(2, 4), st.sampled_from([3, 500]))
def test_statuses_depths_and_scores_are_those_of_one_process_however_messages_arrive(seed, shards, depth):
    chance = random.Random(seed)
    graph = random_graph(chance)
    seeds, terms = chance.sample(sorted(graph), 2), options(TSE_DEPTH=depth)
    with tempfile.TemporaryDirectory() as folder:
        crawl_alone(Path(folder, "one"), graph, seeds, terms)
        crawl_sharded(Path(folder, "many"), graph, seeds, terms, shards, chance)
        open_collection(Path(folder, "many")).check()
        (statuses, scores), (expected_statuses, expected_scores) = (
            outcome(Path(folder, n)) for n in ("many", "one")
        )
    assert statuses == expected_statuses
    assert scores == pytest.approx(expected_scores, rel=1e-4)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.integers(),
    st.integers(1, 30),
    st.lists(st.lists(st.integers(0, 40), unique=True), min_size=1, max_size=4),
)
def test_the_shards_store_exactly_the_limit_of_different_pages(seed, limit, contents):
    chance, budget = random.Random(seed), Budget(limit, len(contents))
    stored, told, caps = ([0] * len(contents) for _ in range(3))
    for _ in range(1000):
        reports = []
        for at, own in enumerate(contents):
            stored[at] = chance.randint(stored[at], min(caps[at], len(own)))  # before the request arrives
            caps[at] = max(budget.caps[at], stored[at])
            news = [str(content) for content in own[told[at] : stored[at]]]
            reports.append(PassProgress(stored[at], 0, len(own) - stored[at], caps[at], news))
        told = stored.copy()
        budget.update(reports)
        if budget.is_settled:
            break
    different = {content for own, count in zip(contents, stored, strict=True) for content in own[:count]}
    assert budget.is_settled
    assert len(different) == min(limit, len(set().union(*contents)))


def test_a_host_keeps_its_shard_across_releases_schemes_and_www():
    assert [shard_of(f"https://{host}.example/", 7) for host in "abcdef"] == [3, 1, 4, 2, 4, 4]
    assert shard_of("http://www.a.example/x?y", 1000) == shard_of("https://a.example/", 1000)
