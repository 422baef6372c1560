"""Small indexes for tests."""

import random
from contextlib import contextmanager

from search.document import Document, LinkSignals, Section
from search.index.check import check_index
from search.index.locations import page_key
from search.index.writer import IndexWriter
from search.index.writing.link_table import LinkTable
from search.jit import interpret_up_to
from tse_spider.extract import extract

SITE = "http://site.test/"


def url_of(name):
    return name if "://" in name else SITE + name


def page(name, text="", title="", **fields):
    sections = [Section(text=text)] if isinstance(text, str) else [Section(*each) for each in text]
    return Document(url_of(name), title, sections, **fields)


def fetched(name, body, content_type="text/html"):
    """A page as the crawler would read it."""
    content = extract(url_of(name), body.encode() if isinstance(body, str) else body, content_type)
    return Document(
        url_of(name),
        content.title,
        content.sections,
        content.description,
        content.keywords,
        content.alt_text,
        content.language,
        content.filetype,
    )


def prose(words, seed=0):
    """Text that shares no word with any query."""
    chance = random.Random(seed)
    return " ".join(f"{chance.choice('jkqxz')}{chance.randrange(1000)}" for _ in range(words))


def relink(writer, signals_of=lambda key: LinkSignals()):
    writer.relink(lambda keys: LinkTable.of(map(signals_of, keys.tolist())))


def write(data, documents, links=None):
    """`links` maps names to their LinkSignals."""
    with IndexWriter(data / "index") as writer:
        for document in documents:
            writer.add(document)
        if links:
            by_key = {page_key(url_of(name)): signals for name, signals in links.items()}
            relink(writer, lambda key: by_key.get(key, LinkSignals()))
        writer.commit()
    check_index(data / "index")
    return data


def ranked(results):
    return [hit.url.removeprefix(SITE) for hit in results.hits]


def found(searcher, query, **options):
    """The names of all hits; by default, of those that satisfy the query as typed."""
    return set(ranked(searcher.search(query, **{"limit": 1000, "match": "all", "fold": False} | options)))


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.marks]


@contextmanager
def interpreted():
    interpret_up_to(1 << 60)
    try:
        yield
    finally:
        interpret_up_to(0)
