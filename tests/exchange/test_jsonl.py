import gzip
import io
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tse_spider.exchange.formats import jsonl
from tse_spider.exchange.synthetic_html import SYNTHETIC_TYPE, synthetic_html
from tse_spider.extract import extract

BEES = '{"url": "http://site.test/bees", "title": "Bées", "text": "They <b> buzz.\\nLoudly", "depth": 2}'
WASPS = '{"url": "http://site.test/wasps", "text": "They sting."}'


@pytest.fixture
def file(tmp_path):
    def file(content, name="pages.jsonl"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return file


def test_imported_lines_are_searched_and_exported(collection, file):
    assert collection.load(file(f"{BEES}\n{WASPS}\n")) == "Read 2 pages: 2 added.\n"
    assert [hit.title for hit in collection.search("buzzing")] == ["Bées"]
    assert collection.pages()["http://site.test/bees"] == {
        "id": 1,
        "language": "",
        "published": None,
        "modified": None,
    } | json.loads(BEES)


def test_importing_twice_changes_nothing(collection, file):
    path = file(f"{BEES}\n{WASPS}\n{WASPS.replace('wasps', 'wasps-again')}")
    assert "2 added, 1 duplicate" in collection.load(path)
    before = collection.pages(), collection.search("they")
    assert "3 unchanged" in collection.load(path)
    assert (collection.pages(), collection.search("they")) == before


def test_indented_lines_outlast_export_and_import(collection, another, page_directory, tmp_path):
    collection.load(page_directory({"a": "<pre>if x:\n    y</pre>"}))
    another.load(collection.export("jsonl", tmp_path / "out.jsonl"))
    assert another.pages()["http://site.test/a"]["text"] == "if x:\n\ty"


def test_a_new_text_replaces_the_old(collection, file):
    collection.load(file(WASPS))
    assert "1 changed" in collection.load(file(WASPS.replace("sting", "hum")))
    assert (len(collection.search("hum")), collection.search("sting", match="all")) == (1, [])


def test_importing_an_export_does_not_flatten_the_pages(collection, page_directory, tmp_path):
    collection.load(page_directory({"a": "<h2 id=hives>Hives</h2>warm"}))
    collection.load(collection.export("jsonl", tmp_path / "out.jsonl"))
    assert collection.search("warm")[0].link == "http://site.test/a#hives"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace('"url"', '"URL"').replace("\n", ",\n\ufeff").encode(),
        lambda text: "# pages\n" + text.replace('sting."', 'sting.", "title": NaN'),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(collection, file, save):
    collection.load(file(save(f"{BEES}\n{WASPS}\n"), "pages"))
    assert [page["title"] for page in collection.pages().values()] == ["Bées", ""]


def test_each_bad_line_is_named_and_the_rest_are_kept(collection, file, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_RECORD_BYTES", 5000)
    causes = {
        b'{"url": "http://a/", "te': "not one JSON object",
        b'{"text": "x"}': 'no "url"',
        b'{"url": "javascript:x", "text": "x"}': "not an http",
        b'{"url": "http://a/", "body": "x"}': 'no "text"',
        b'{"url": "http://a/", "text": ["x"]}': "not a string",
        b'{"url": "http://a/", "text": "x", "depth": -1}': "whole number",
        b'{"url": "http://a/", "text": "caf\xe9"}': "not UTF-8",
        b'"text"': "not an object",
        b"x" * 12_000: "larger than",
    }
    path = file(b"\n".join([BEES.encode(), *causes, WASPS.encode()]))
    *complaints, summary = collection.load(path, status=1).splitlines()
    for number, (complaint, cause) in enumerate(zip(complaints, causes.values(), strict=True), start=2):
        assert complaint.startswith(f"tse: {path}, line {number}: ")
        assert cause in complaint
    assert summary == "Read 2 pages: 2 added. Left out 9 bad records."


def test_deep_nesting_is_a_bad_line(collection, file):
    assert "line 2" in collection.load(file(f"{BEES}\n{'[' * 100_000}"), status=1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (f"[{BEES}]", "one object a line"),
        ("<html>", "not a WARC file"),
        ("%PDF-1.4\n{\x01 {", "not a WARC file"),
        (None, "No such file"),
    ],
)
def test_a_wrong_file_stops_the_import_before_anything_changes(collection, file, tmp_path, content, cause):
    wrong = tmp_path / "missing" if content is None else file(content, "wrong")
    outcome = collection.run("import", file(BEES), wrong)
    assert (outcome.status, len(outcome.err.splitlines())) == (1, 1)
    assert cause in outcome.err
    assert not collection.data.exists()


def test_lines_may_come_through_a_pipe(collection):
    command = "import sys; from tse_spider.cli import main; sys.exit(main())"
    arguments = [sys.executable, "-c", command, "import", "-", "--data", collection.data]
    subprocess.run(arguments, input=WASPS.encode(), check=True, timeout=100)
    assert list(collection.pages()) == ["http://site.test/wasps"]


awkward = st.text(
    st.sampled_from("a <>&;/\n\r\t\0\xa0\x0c\x85\u2028\ud800\ufeffé¶") | st.characters(), max_size=12
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(awkward, awkward)
def test_the_html_that_stands_for_a_line_reads_as_that_line(title, text):
    line = json.dumps({"url": "http://a/", "title": title, "text": text, "language": "de"})
    (record,) = jsonl.read_jsonl("", io.BufferedReader(io.BytesIO(line.encode())), 0)
    assert extract("http://a/", synthetic_html(record.content), SYNTHETIC_TYPE) == record.content
