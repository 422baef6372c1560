import random

import pytest

from tests.cluster.simulation import crawl_alone, crawl_sharded, options
from tse_spider.cli import dispatch
from tse_spider.collection import open_collection


class Simulated:
    """A data directory that is filled by simulated crawls. Commands run in this process."""

    def __init__(self, data, shards, capsys):
        self.data, self.shards, self._capsys = data, shards, capsys

    def crawl(self, graph, *seeds):
        if self.shards:
            crawl_sharded(self.data, graph, list(seeds), options(), self.shards, random.Random(0))
        else:
            crawl_alone(self.data, graph, list(seeds), options())

    def tse(self, *argv):
        assert dispatch([*map(str, argv), "--data", str(self.data)]) == 0
        return "".join(self._capsys.readouterr())

    def pages(self):
        with open_collection(self.data).read() as store:
            return set(store.pages.urls())


@pytest.fixture(params=[0, 2], ids=["local", "sharded"])
def collection(request, tmp_path, capsys):
    return Simulated(tmp_path / "data", request.param, capsys)
