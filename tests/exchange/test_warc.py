import gzip
import io
import os
import random
import subprocess
import sys

import brotli
import pytest
import zstandard
from warcio import ArchiveIterator, StatusAndHeaders, WARCWriter

from tests.pdf_files import lines, pdf
from tse_spider.exchange.formats.warc import framing, reader
from tse_spider.exchange.formats.warc.reader import read_warc
from tse_spider.exchange.records import BadRecord, Capture


def response(name, body=b"", status="200 OK", date="2020-01-01T00:00:00Z", zipped=True, **headers):
    """One record, by a writer that is not ours."""
    output = io.BytesIO()
    writer = WARCWriter(output, gzip=zipped)
    pairs = [
        (key.replace("_", "-"), value) for key, value in ({"Content_Type": "text/html"} | headers).items()
    ]
    record = writer.create_warc_record(
        f"http://site.test/{name}",
        "response",
        io.BytesIO(body),
        length=len(body),
        warc_headers_dict={"WARC-Date": date},
        http_headers=StatusAndHeaders(status, pairs, "HTTP/1.1"),
    )
    writer.write_record(record)
    return output.getvalue()


@pytest.fixture
def archive(tmp_path):
    def archive(*records):
        path = tmp_path / "in.warc.gz"
        path.write_bytes(b"".join(records))
        return path

    return archive


def records_of(data):
    return list(read_warc("in", io.BufferedReader(io.BytesIO(data))))


def test_only_what_a_crawl_would_store_is_imported(collection, archive):
    zipped = gzip.compress(b"<p>chunked and zipped")
    chunks = b"%x\r\n%b\r\n0\r\n\r\n" % (len(zipped), zipped)
    messages = collection.load(
        archive(
            response("page", chunks, Content_Encoding="gzip", Transfer_Encoding="chunked"),
            response("robots.txt", b"User-agent: *", Content_Type="text/plain"),
            response("gone", b"<p>sorry", "404 Not Found"),
            response("lost", b"<title>404 - Page not found</title>"),
            response("logo", b"PNG", Content_Type="image/png"),
            response("private", b"<p>secret", X_Robots_Tag="noindex"),
            response("stub", b"<meta http-equiv=refresh content='0; url=page'>"),
            response("bad.pdf", b"%PDF", Content_Type="application/pdf"),
        )
    )
    assert [page["text"] for page in collection.pages().values()] == ["chunked and zipped"]
    assert "Noted 1 redirect. Skipped 2 not-found, 1 content-type, 1 noindex, 1 damaged." in messages


def chunked(body):
    return b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)


def test_every_coding_is_undone_and_interim_responses_are_passed_over():
    html = b"<p>the page itself"
    records = records_of(
        response("a", brotli.compress(html), Content_Encoding="br")
        + response("b", zstandard.compress(html[:5]) + zstandard.compress(html[5:]), Content_Encoding="ZSTD")
        + response("c", chunked(html), Transfer_Encoding="Chunked")
        + response("d", chunked(gzip.compress(html)), Transfer_Encoding="gzip, chunked")
        + response("e", brotli.compress(gzip.compress(html)), Content_Encoding="gzip, br")
        + response("f", b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + html, "103 Early Hints")
        + response("decoded", html, Content_Encoding="br", Transfer_Encoding="chunked")
    )
    assert [record.raw.body for record in records] == [html] * 7


@pytest.mark.parametrize(("coding", "compress"), [("br", brotli.compress), ("zstd", zstandard.compress)])
def test_brotli_and_zstd_bombs_are_skipped(monkeypatch, coding, compress):
    monkeypatch.setattr(reader, "MAX_RECORD_BYTES", 1000)
    (record,) = records_of(response("bomb", compress(b" " * 100_000), Content_Encoding=coding))
    assert record.reason == "too-large"


def test_the_latest_capture_wins_in_any_order_and_however_often(collection, archive):
    path = archive(response("a", b"new", date="2021-01-01T00:00:00Z"), response("a", b"old"))
    collection.load(path)
    assert "1 unchanged" in collection.load(path)
    assert collection.pages()["http://site.test/a"]["text"] == "new"


@pytest.mark.parametrize("name", ["out.warc", "out.warc.gz"])
def test_an_export_is_valid_and_imports_to_the_same_pages_and_results(
    collection, another, archive, tmp_path, name
):
    collection.load(
        archive(
            response("", b"<p>Bees: <a href=old>apiary</a> <a href=a>skep</a>", Set_Cookie="session=hunter2"),
            response("old", status="301 Moved", Location="/hive"),
            response(
                "hive", "<h1 id=x>Пчёлы</h1>bees".encode("koi8-r"), Content_Type="text/html; charset=koi8-r"
            ),
            response("a", b"<link rel=canonical href=basket><p>Bees in straw"),
            response("basket", b"<p>Bees in straw"),
            response("b.pdf", pdf(lines("Cover"), lines("bees dance")), Content_Type="application/pdf"),
            response("c.md", b"# Honey\nfrom bees", Content_Type="text/plain"),
        )
    )
    path = collection.export("warc", tmp_path / name)
    checker = [sys.executable, "-c", "from warcio.cli import main; main()", "check", "-v", path]
    report = subprocess.run(checker, check=True, capture_output=True, text=True).stdout
    assert report.count("digest pass") >= 7
    with path.open("rb") as file:
        assert "hunter2" not in "".join(str(record.http_headers) for record in ArchiveIterator(file))

    another.load(path)
    assert len(another.pages()) == 5
    assert {url: page | {"id": 0} for url, page in another.pages().items()} == {
        url: page | {"id": 0} for url, page in collection.pages().items()
    }
    for query, page in [("apiary", "hive"), ("skep", "basket"), ("пчёлы", "hive"), ("honey", "c.md")]:
        assert f"http://site.test/{page}" in [hit.url for hit in another.search(query)]
        assert another.search(query) == collection.search(query)
    assert [hit.link for hit in another.search("dance")] == ["http://site.test/b.pdf#page=2"]


def test_a_damaged_record_is_named_and_those_after_it_are_kept(collection, archive):
    damaged = bytearray(response("b", b"<p>two"))
    damaged[len(damaged) // 2] ^= 0xFF
    path = archive(
        response("a", b"<p>one"), damaged, response("c", b"<p>three"), response("d", b"<p>four")[:-40]
    )
    messages = collection.load(path, status=1)
    assert [line.split(": ")[1] for line in messages.splitlines()[:-1]] == [
        f"{path}, record {n}" for n in (2, 4)
    ]
    assert [page["text"] for page in collection.pages().values()] == ["one", "three"]


def test_a_file_zipped_as_a_whole_is_read():
    plain = response("a", b"one", zipped=False) + response("b", b"two", zipped=False)
    assert [record.raw.body for record in records_of(gzip.compress(plain))] == [b"one", b"two"]


def test_a_wrong_length_costs_only_its_record():
    first = response("a", b"one two three", zipped=False).replace(b"three", b"three and more")
    bad, good = records_of(first + response("b", b"fine", zipped=False))
    assert (bad, good.raw.body) == (
        BadRecord("in, record 1", "the record's Content-Length is wrong"),
        b"fine",
    )


def test_a_huge_record_or_a_compression_bomb_is_skipped(monkeypatch):
    for module in (framing, reader):
        monkeypatch.setattr(module, "MAX_RECORD_BYTES", 1000)
    huge = b"x" * 2000
    data = (
        response("a", huge)
        + response("b", gzip.compress(huge), Content_Encoding="gzip")
        + response("c", b"ok")
    )
    *skipped, kept = records_of(data)
    assert ([record.reason for record in skipped], kept.raw.body) == (["too-large"] * 2, b"ok")


@pytest.mark.parametrize("zipped", [True, False])
def test_no_damage_to_one_record_costs_the_last(zipped):
    chance = random.Random(1)
    first, *rest = (response(name, b"<p>text", zipped=zipped) for name in "abc")
    for _ in range(1000):
        damaged = bytearray(first)
        for _ in range(3):
            damaged[chance.randrange(3, len(damaged))] = chance.randrange(256)
        last = records_of(bytes(damaged) + b"".join(rest))[-1]
        assert isinstance(last, Capture)
        assert last.url == "http://site.test/c"


def test_archives_from_common_crawl_and_webrecorder_are_read(collection, public_data):
    assert collection.load(*sorted((public_data / "warc").glob("*.gz"))) == "Read 2 pages: 2 added.\n"
    assert {url: (page["title"][:14], page["language"]) for url, page in collection.pages().items()} == {
        "https://an.wikipedia.org/wiki/Escopete": ("Escopete", "an"),
        "http://example.com/": ("Example Domain", "en"),
    }
    assert [hit.url for hit in collection.search("illustrative examples")] == ["http://example.com/"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-30], lambda data: data[:10] + b"\xff" * 20 + data[30:]],
    ids=["cut", "garbled"],
)
@pytest.mark.parametrize("sound", [0, 2])
def test_a_piped_archive_keeps_the_pages_before_its_damage(collection, damage, sound):
    records = [response(f"{number}", b"<p>page %d" % number) for number in range(sound + 1)]
    records[-1] = damage(records[-1])
    reading, writing = os.pipe()
    os.write(writing, b"".join(records))
    os.close(writing)
    with os.fdopen(reading):
        assert "damaged or cut short" in collection.load(f"/dev/fd/{reading}", status=1)
    assert len(collection.pages()) == sound
