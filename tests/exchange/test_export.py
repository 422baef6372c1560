import gzip
import signal
import subprocess
import sys

import pytest
from whoosh.index import open_dir

from tse_spider.exchange import exporter
from tse_spider.indexing.indexer import Indexer

FORMATS = ["jsonl", "pages", "cs50", "cs50-index", "warc", "whoosh"]
PAGES = {"a": b"<title>Bees</title>They buzz \xe9", "b": b"<title>Wasps</title>They sting"}


@pytest.fixture
def filled(collection, page_directory):
    collection.load(page_directory(PAGES))
    return collection


def contents(path):
    return {entry.name: entry.read_bytes() for entry in ([path] if path.is_file() else path.iterdir())}


def test_pages_are_numbered_files_as_fetched_with_a_table(filled, tmp_path):
    assert contents(filled.export("pages", tmp_path / "new" / "out")) == {
        "1": PAGES["a"],
        "2": PAGES["b"],
        "pages.tsv": b"file\turl\tdepth\n1\thttp://site.test/a\t0\n2\thttp://site.test/b\t1\n",
    }


@pytest.mark.parametrize("format_name", FORMATS)
def test_an_export_replaces_its_own_work_and_nobody_elses(filled, tmp_path, format_name):
    path = filled.export(format_name, filled.export(format_name, tmp_path / "out"))
    (path if path.is_file() else path / "notes.txt").write_text("mine")
    before = contents(path)
    outcome = filled.run("export", "--format", format_name, path)
    assert (outcome.status, contents(path)) == (1, before)
    assert "remove it or name another" in outcome.err


def test_an_empty_file_or_directory_may_be_filled(filled, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "directory").mkdir()
    assert filled.export("jsonl", tmp_path / "file").read_text().count("\n") == 2
    assert len(contents(filled.export("cs50", tmp_path / "directory"))) == 3


def test_a_failed_export_leaves_the_last_one_and_no_litter(filled, tmp_path, monkeypatch):
    def fill_the_disk(pages, output):
        output.write(b"half")
        raise OSError(28, "No space left on device")

    path = filled.export("jsonl", tmp_path / "exports" / "out")
    before = contents(path.parent)
    monkeypatch.setitem(exporter._FILE_WRITERS, "jsonl", fill_the_disk)
    assert filled.run("export", "--format", "jsonl", path).status == 1
    assert contents(path.parent) == before


def test_a_file_named_gz_is_gzipped(filled, tmp_path):
    zipped, plain = (filled.export("jsonl", tmp_path / name).read_bytes() for name in ("a.gz", "a"))
    assert gzip.decompress(zipped) == plain


def test_a_directory_cannot_go_to_standard_output(filled):
    assert filled.run("export", "--format", "pages", "-").status == 2


@pytest.mark.parametrize("format_name", ["jsonl", "whoosh"])
def test_without_a_crawl_nothing_is_written(collection, tmp_path, format_name):
    outcome = collection.run("export", "--format", format_name, tmp_path / "out")
    assert (outcome.status, len(outcome.err.splitlines()), list(tmp_path.iterdir())) == (1, 1, [])


def test_a_terminated_export_leaves_nothing_behind(filled, tmp_path, monkeypatch):
    monkeypatch.setitem(exporter._FILE_WRITERS, "jsonl", lambda *_: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        filled.run("export", "--format", "jsonl", tmp_path / "exports" / "out")
    assert list((tmp_path / "exports").iterdir()) == []


def test_the_whoosh_export_holds_what_an_interrupted_import_stored(filled, tmp_path, monkeypatch):
    (more := tmp_path / "more.jsonl").write_text('{"url": "http://site.test/c", "text": "Ants"}')
    with monkeypatch.context() as patch:
        patch.setattr(Indexer, "finish", lambda _: signal.raise_signal(signal.SIGINT))
        assert filled.run("import", more).status == 130
    assert open_dir(filled.export("whoosh", tmp_path / "out")).doc_count() == 3


def test_importing_a_pages_export_names_the_format_to_use(filled, another, tmp_path):
    outcome = another.run("import", filled.export("pages", tmp_path / "out"))
    assert (outcome.status, "export as warc" in outcome.err) == (1, True)


STOCK_SEARCH = """
import sys
sys.modules.update(dict.fromkeys(["search", "tse_spider", "numba", "numpy", "Stemmer"]))  # cannot be imported
from whoosh.index import open_dir
from whoosh.qparser import QueryParser
index = open_dir(sys.argv[1])
with index.searcher() as searcher:
    print(*(hit["url"] for hit in searcher.search(QueryParser("body", index.schema).parse("stinging"))))
"""


def test_the_whoosh_export_answers_with_only_whoosh(filled, tmp_path):
    command = [sys.executable, "-c", STOCK_SEARCH, filled.export("whoosh", tmp_path / "out")]
    assert (
        subprocess.run(command, check=True, capture_output=True, text=True).stdout == "http://site.test/b\n"
    )
