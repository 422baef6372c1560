import json
from dataclasses import dataclass

import pytest

from search import Searcher
from search.common.terminal import exit_status
from tests.public_data import public_data  # noqa: F401
from tse_spider.cli import dispatch


@dataclass
class Outcome:
    status: int
    out: str
    err: str


class Collection:
    """A data directory, driven through the `tse` command."""

    def __init__(self, data, capture):
        self.data = data
        self._capture = capture

    def run(self, *arguments):
        self._capture.readouterr()
        status = exit_status(lambda: dispatch([*map(str, arguments), "--data", str(self.data)]))
        return Outcome(status, *self._capture.readouterr())

    def load(self, *paths, status=0):
        """Import, verify the store and the index, and return the messages."""
        outcome = self.run("import", *paths)
        assert outcome.status == status, outcome.err
        assert self.run("check").status == 0
        return outcome.err

    def export(self, format_name, path):
        outcome = self.run("export", "--format", format_name, path)
        assert outcome.status == 0, outcome.err
        return path

    def pages(self):
        lines = self.run("export", "--format", "jsonl", "-").out.splitlines()
        return {page["url"]: page for page in map(json.loads, lines)}

    def search(self, query, **options):
        with Searcher(self.data) as searcher:
            return searcher.search(query, **options).hits


@pytest.fixture
def collection(tmp_path, capfd):
    return Collection(tmp_path / "data", capfd)


@pytest.fixture
def another(tmp_path, capfd):
    return Collection(tmp_path / "another", capfd)


@pytest.fixture
def page_directory(tmp_path):
    def page_directory(pages):
        directory = tmp_path / "crawled"
        directory.mkdir()
        (directory / ".crawler").touch()
        for number, (name, body) in enumerate(pages.items(), start=1):
            body = body.encode() if isinstance(body, str) else body
            (directory / str(number)).write_bytes(f"http://site.test/{name}\n{number - 1}\n".encode() + body)
        return directory

    return page_directory
