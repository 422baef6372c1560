import json
import sqlite3
from contextlib import closing

import pytest

from search.common.data_dir import STORE_FILE
from search.errors import TseError
from tests.loopback import hub
from tests.store.traces import A, B, found
from tse_spider.collection import open_collection

COLUMNS = [
    "contents.record",
    "links.targets",
    "links.texts",
    "links.flags",
]


def flip_a_bit(folder, url, column):
    table, name = column.split(".")
    key = "content" if table == "contents" else "id"
    row = f"rowid = (SELECT {key} FROM pages JOIN urls ON id = pages.url WHERE urls.url = :url)"
    with closing(sqlite3.connect(folder / STORE_FILE)) as db, db:
        value = bytearray(db.execute(f"SELECT {name} FROM {table} WHERE {row}", {"url": url}).fetchone()[0])
        value[len(value) // 2] ^= 0x40
        db.execute(f"UPDATE {table} SET {name} = :value WHERE {row}", {"url": url, "value": value})


def test_check_names_damaged_pages_and_other_commands_work_for_the_rest(collection):
    urls = [A + column for column in COLUMNS]
    graph = {url: (f"common {url}", [(B, "x")]) for url in urls}
    collection.crawl(graph | {B: ("common front", [(url, "x") for url in urls])}, B)
    for url, column in zip(urls, COLUMNS, strict=True):
        flip_a_bit(collection.data / "shards/0" if collection.shards else collection.data, url, column)
    with pytest.raises(TseError, match="4 pages is damaged") as error:
        collection.tse("check")
    assert all(url in str(error.value) for url in urls)
    assert urls[0] in collection.tse("index")
    assert found(collection.data, "common") == {B, *urls[1:]}
    exported = collection.tse("export", "--format", "jsonl", "-").splitlines()
    assert {json.loads(line)["url"] for line in exported[:-1]} == {B, *urls[1:]}
    assert "left out" in exported[-1]
    collection.tse("report")
    collection.tse("why", B)
    collection.tse("forget", urls[3])


def test_the_next_crawl_fetches_damaged_pages_in_full(serve_site, start_command, tmp_path):
    routes = hub(len(COLUMNS) + 1)
    site, data = (
        serve_site({path: f'{html}<a href="/">up</a>' for path, html in routes.items()}),
        tmp_path / "data",
    )
    assert start_command("tse", "crawl", site.url, "--delay", 0).wait().status == 0
    damaged = dict(zip(routes, reversed(COLUMNS), strict=False))
    for path, column in damaged.items():
        flip_a_bit(data, site / path, column)
    assert start_command("tse", "index").wait().status == 0
    site.hits.clear()
    assert start_command("tse", "crawl").wait().status == 0
    assert {hit.path for hit in site.hits if hit.status == 200} == set(damaged)
    assert f"agree: {len(routes)} pages" in open_collection(data).check()


def test_a_text_that_is_no_longer_utf8_stops_no_command(serve_site, start_command, tmp_path):
    site, data = serve_site(hub(2)), tmp_path / "data"
    assert start_command("tse", "crawl", site.url, "--delay", 0).wait().status == 0
    with closing(sqlite3.connect(data / STORE_FILE)) as db, db:
        db.execute("UPDATE texts SET text = text || CAST(x'e5' AS TEXT) WHERE text = 'link'")
        db.execute("UPDATE pages SET etag = etag || CAST(x'e5' AS TEXT)")
        db.execute("UPDATE urls SET url = url || CAST(x'e5' AS TEXT) WHERE url = ?", (site / "p1",))
    for command in ("index", "crawl"):
        finished = start_command("tse", command).wait()
        assert finished.status == 0, finished
    assert found(data, "leaf0 OR leaf1") == {site / "p0", site / "p1"}
    open_collection(data).check()


def test_a_store_restored_from_vacuum_into_works(collection, tmp_path):
    collection.crawl({A: ("apple", [])}, A)
    for path in list(collection.data.rglob(STORE_FILE)):
        with closing(sqlite3.connect(path)) as db:
            db.execute("VACUUM INTO ?", (str(tmp_path / "copy"),))
        (tmp_path / "copy").replace(path)
    collection.tse("check")
    collection.tse("index")
    collection.crawl({A: ("pear", [])}, A)
    assert found(collection.data, "pear") == {A}
