"""What a release has stored opens, whole, in every later one."""

import json
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from whoosh.index import open_dir
from whoosh.qparser import QueryParser

from search import Searcher
from search.index.manifest import FORMAT
from tse_spider.store.migrations import FORMAT_VERSION

HERE = Path(__file__).parent


@pytest.fixture(params=sorted(HERE.glob("store-*")), ids=lambda path: path.name)
def data(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "data")


def links(data, query):
    return [
        urlsplit(hit.link)._replace(scheme="", netloc="").geturl()
        for hit in Searcher(data).search(query).hits
    ]


def test_every_version_up_to_the_current_one_has_a_fixture():
    assert all(any(HERE.glob(f"store-{version}-*")) for version in range(1, FORMAT_VERSION + 1))
    assert all(any(HERE.glob(f"*-index-{version}")) for version in range(1, FORMAT + 1))


@pytest.mark.parametrize("rebuilt", [False, True])
def test_pages_bans_and_labels_are_all_there(data, start_command, rebuilt):
    if rebuilt:
        assert start_command("tse", "index").wait().status == 0
    assert start_command("tse", "check").wait().status == 0
    assert [links(data, query) for query in ('"apple pie"', "max_pool_size", "東京")] == [["/copy#pie"]] * 3
    assert (links(data, "haus lang:de"), links(data, "pears")) == (["/de"], ["/"])
    assert (links(data, "secret"), Searcher(data).search("racy").hidden) == ([], 1)


def test_stock_whoosh_still_reads_the_index(data):
    index = open_dir(data / "index")
    with index.searcher() as searcher:
        assert [hit["title"] for hit in searcher.search(QueryParser("body", index.schema).parse("pies"))] == [
            "Apples"
        ]


def test_the_history_and_the_original_bytes_are_there(data, start_command):
    report = start_command("tse", "report", "--json").wait().out
    assert [json.loads(report)[name] for name in ("pages", "duplicates")] == [6, 1]
    assert '"apple"' in report
    assert start_command("tse", "export", "--format", "pages", "pages").wait().status == 0
    assert any(b'<h2 id="pie">' in path.read_bytes() for path in (data.parent / "pages").iterdir())
