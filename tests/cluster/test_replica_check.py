"""Which folders count as one shard's."""

from pathlib import Path

import pytest

from search.shards.ray.replica_check import ReplicaState, RivalFoldersError, check_replicas


def judge(*looks):
    """Each look has the store and the change that east and west see."""
    surveys = [
        {0: {"east": ReplicaState(Path("e"), *east), "west": ReplicaState(Path("w"), *west)}}
        for east, west in looks
    ]
    return check_replicas(iter(surveys).__next__)


@pytest.mark.parametrize(
    "looks",
    [
        [(("a", 5), ("a", 5))],
        [(("a", 5), ("a", 7)), (("a", 9), ("a", 7))],
        [(("", 1), ("a", 2)), (("a", 2), ("a", 3))],
    ],
)
def test_a_shared_folder_passes_though_a_crawl_writes_to_it(looks):
    assert set(judge(*looks)[0]) == {"east", "west"}


@pytest.mark.parametrize("rival", [("", 0), ("a", 4), ("b", 5)])
def test_an_empty_stale_or_foreign_folder_is_refused(rival):
    with pytest.raises(RivalFoldersError, match="e on east, and w on west"):
        judge((("a", 5), rival), (("a", 6), rival))
