import shutil

import pytest

from search.index.check import check_index
from tests.processes import ROOT
from tse_spider.collection.check import check_directory
from tse_spider.store import Store


class Crawler:
    """Runs commands on one data directory, and tells what it holds."""

    def __init__(self, start_command, data):
        self.start = start_command
        self.data = data

    def run(self, *argv, status=0, **keywords):
        """Returns what the command said."""
        finished = self.start(*argv, **keywords).wait()
        assert finished.status == status, finished
        assert "Traceback" not in finished.err, finished.err
        return finished.err + finished.out

    def __call__(self, *arguments, **keywords):
        """Crawl without a delay, unless one is given, and check the directory."""
        hurry = () if "--delay" in arguments or not arguments else ("--delay", 0)
        said = self.run("tse", "crawl", *arguments, *hurry, **keywords)
        check_directory(self.data)
        return said

    def urls(self):
        return check_index(self.data / "index").urls

    def paths(self):
        """Those in the index."""
        return {"/" + url.split("/", 3)[3] for url in self.urls()}

    def why(self, url):
        with Store(self.data) as store:
            return store.urls.record(url)

    def skipped(self):
        with Store(self.data) as store:
            return store.urls.skipped()

    def depths(self):
        with Store(self.data) as store:
            return {"/" + page.item.url.split("/", 3)[3]: page.item.depth for page in store.pages}

    def last_pass(self):
        with Store(self.data) as store:
            return store.history.passes()[-1]

    def search(self, query):
        from search import Searcher

        with Searcher(self.data) as searcher:
            return [hit.url for hit in searcher.search(query, limit=100, match="all", snippets=False).hits]


@pytest.fixture
def crawl(start_command, tmp_path):
    return Crawler(start_command, tmp_path / "data")


@pytest.fixture
def project(tmp_path):
    """Makes tmp_path a fresh clone, as far as `scrapy` can tell."""
    for name in ("scrapy.cfg", "seeds.txt"):
        shutil.copy(ROOT / name, tmp_path)
    return tmp_path
