"""Whoosh reads our index as it reads one that it wrote from the same pages."""

import random

import pytest
from whoosh.index import create_in, open_dir
from whoosh.qparser import QueryParser
from whoosh.query import FuzzyTerm, Term
from whoosh.scoring import BM25F, PL2

from search.analysis.stemming import DEFAULT_STEMMER
from search.index.schema import schema_for
from tests.search.indexes import page, write

WORDS = ["apple", "apply", "pie", "pear", "plum", "plume", "tart", "oven", "élan"]
QUERIES = ["pie", "pie plum", "pie OR plum", "pie ANDMAYBE plum", "pie (plum OR pear)^2", '"pie plum"~3']
EXPANDED = ["pl*", "*UM", "?LAN", "[oven TO plum]", "body:*"]


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    """Ours and Whoosh's own. Pages are short, since Whoosh rounds the lengths of long ones."""
    data, stock, chance = tmp_path_factory.mktemp("ours"), tmp_path_factory.mktemp("stock"), random.Random(1)
    texts = (" ".join(chance.choices(WORDS, k=chance.randint(1, 9))) for _ in range(60))
    pages = [page(str(number), text, chance.choice(WORDS)) for number, text in enumerate(texts)]
    with create_in(stock, schema_for(DEFAULT_STEMMER)).writer() as writer:
        for each in pages:
            writer.add_document(url=each.url, title=each.title, body=each.text)
    return open_dir(write(data, pages) / "index"), open_dir(stock)


def ranking(index, text, weighting, limit):
    with index.searcher(weighting=weighting) as searcher:
        hits = searcher.search(QueryParser("body", index.schema).parse(text), limit=limit)
        return [(hit["url"], round(hit.score, 4)) for hit in hits]


@pytest.mark.parametrize("weighting", [BM25F, PL2])
@pytest.mark.parametrize("text", QUERIES + EXPANDED)
def test_a_search_with_or_without_a_limit_finds_the_best_pages(indexes, text, weighting):
    ours, stock = indexes
    expected = ranking(stock, text, weighting, None)
    assert len(expected) > 3
    assert ranking(ours, text, weighting, None) == expected
    assert ranking(ours, text, weighting, 3) == expected[:3]


def at_cursor(searcher):
    cursor = searcher.reader().cursor("body")
    found = cursor.find(b"pl"), cursor.term_info().weight(), cursor.next(), cursor.first()
    return found, cursor.find("zz"), cursor.term_info()


READINGS = {
    "cursor": at_cursor,
    "postings": lambda searcher: list(searcher.postings("body", "pie").all_items()),
    "lengths": lambda searcher: [searcher.field_length(name) for name in ("body", "url", "unknown")],
    "frequent terms": lambda searcher: searcher.reader().most_frequent_terms("body"),
    "fuzzy": lambda searcher: searcher.search(FuzzyTerm("body", "pi"), limit=None).docs(),
    "spelling": lambda searcher: searcher.suggest("body", "plim"),
    "highlights": lambda searcher: [hit.highlights("body") for hit in searcher.search(Term("body", "pie"))],
    "groups": lambda searcher: searcher.search(Term("body", "pie"), groupedby="title").groups(),
    "similar pages": lambda searcher: [hit["url"] for hit in searcher.more_like(0, "body")],
}


@pytest.mark.parametrize("read", READINGS.values(), ids=READINGS)
def test_the_rest_of_whooshs_reading_agrees(indexes, read):
    with indexes[0].searcher() as ours, indexes[1].searcher() as stock:
        assert read(ours) == read(stock)
