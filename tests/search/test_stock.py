import random

import pytest
from whoosh.index import create_in, open_dir
from whoosh.qparser import QueryParser

from search.errors import TseError
from search.index import whoosh_export
from search.index.whoosh_export import export_stock, stock_schema
from tests.search.indexes import page, write
from tests.search.oracle import random_page

UNUSUAL = "İstanbul Straße dying skies ies 東京に हिन्दी os.path.join max_pool_size x² 7"


def contents(directory):
    with open_dir(directory).searcher() as searcher:
        reader, parser = searcher.reader(), QueryParser("body", searcher.schema)
        scores = {hit["url"]: hit.score for hit in searcher.search(parser.parse("pie"), limit=None)}
        return list(reader.iter_postings()), list(reader.all_stored_fields()), scores


@pytest.mark.parametrize("weight", [400, whoosh_export.SEGMENT_WEIGHT], ids=["many segments", "one"])
def test_the_export_is_what_whooshs_own_writer_makes(tmp_path, monkeypatch, weight):
    monkeypatch.setattr(whoosh_export, "SEGMENT_WEIGHT", weight)
    chance = random.Random(6)
    pages = [*(random_page(chance, number) for number in range(150)), page("odd", UNUSUAL)]
    write(tmp_path, [page("odd", "replaced"), *pages])
    export_stock(tmp_path / "index", tmp_path / "ours")
    (tmp_path / "theirs").mkdir()
    with create_in(tmp_path / "theirs", stock_schema()).writer() as writer:
        for document in pages:
            writer.add_document(url=document.url, title=document.title, body=document.text)
    assert contents(tmp_path / "ours") == contents(tmp_path / "theirs")


def test_whooshs_parser_finds_every_word_and_phrase(tmp_path):
    export_stock(write(tmp_path, [page("a", UNUSUAL), page("b")]) / "index", tmp_path / "out")
    with open_dir(tmp_path / "out").searcher() as searcher:
        for query in [*UNUSUAL.split(), "東京", "pools", '"dying skies"', "url:'http://site.test/a'"]:
            hits = searcher.search(QueryParser("body", searcher.schema).parse(query))
            assert [hit["body"] for hit in hits] == [UNUSUAL], query


def test_an_empty_index_is_exported_and_nothing_is_overwritten(tmp_path):
    export_stock(write(tmp_path, []) / "index", tmp_path / "out")
    assert open_dir(tmp_path / "out").doc_count() == 0
    with pytest.raises(TseError, match="not empty"):
        export_stock(tmp_path / "index", tmp_path / "out")
