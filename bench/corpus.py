"""The pages of the real sites as a crawl stores them, and indexes of them for TSE and Tantivy.

"20k" is every page of the six sites; "200k" is ten copies of it under different URLs. A corpus may also be
one site, or a generated site such as "generated-1M". Pages and indexes are made once, and kept in the cache.
"""

import pickle
import shutil
import tempfile
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import fields, replace
from functools import partial
from pathlib import Path

import numpy as np

from bench.processes import TSE, run
from bench.sites import CACHE, SITES, serve, site_folder
from bench.synthetic import Site, page_count
from search.document import Document, LinkSignals

COPIES = {"20k": 1, "200k": 10}
COPIES_OF_PAGES = r"/_sources/|\.(txt|pdf|md)$"
GENERATED = "generated-"
ORIGIN = "http://scale.test"

LinkedPage = tuple[Document, LinkSignals]


def stored_pages(data: Path) -> Iterator[LinkedPage]:
    from tse_spider.indexing.link_analysis import LinkAnalysis
    from tse_spider.store import Store

    with Store(data) as store:
        analysis = LinkAnalysis(store)
        change = 0
        while changes := list(store.pages.changes(change, 64)):
            change = changes[-1][0]
            pages = [page for _, _, page in changes if page]
            yield from zip(pages, analysis.signals_of([page.url for page in pages]), strict=True)


def _crawled(site: str) -> Iterator[LinkedPage]:
    with tempfile.TemporaryDirectory() as data, serve(site_folder(site)) as seed:
        run([TSE, "crawl", seed, "--delay", "0", "--exclude", COPIES_OF_PAGES, "--data", data])
        for page, signals in stored_pages(Path(data)):
            yield replace(page, url=page.url.replace(seed, f"http://{site}.test/")), signals


def _generated(size: int) -> Iterator[LinkedPage]:
    """What a crawl would store, made in a tenth of its time. Each link of the text has the same weight."""
    from tse_spider.indexing.link_analysis.pagerank import pagerank
    from tse_spider.indexing.link_analysis.votes import EDGE

    site, anchors, edges = Site(size), defaultdict(Counter), array("I")
    with tempfile.TemporaryFile(dir=CACHE) as waiting:
        for source in range(size):
            page, links = site.linked_document(source, ORIGIN)
            pickle.dump(page, waiting)
            for target, text in set(links):
                anchors[target][text] += 1
                edges.extend((source, target))
        graph = np.ones(len(edges) // 2, EDGE)
        graph["source"], graph["target"] = edges[::2], edges[1::2]
        waiting.seek(0)
        for number, rank in enumerate(pagerank(graph, size).tolist()):
            yield pickle.load(waiting), LinkSignals(rank, dict(anchors.pop(number, ())))


def site_pages(site: str) -> Iterator[LinkedPage]:
    path = CACHE / f"{site}.pages"
    if not path.exists():
        size = site.removeprefix(GENERATED)
        with tempfile.NamedTemporaryFile(dir=CACHE, delete=False) as draft:
            for page, signals in _crawled(site) if size == site else _generated(page_count(size)):
                pickle.dump(({each.name: getattr(page, each.name) for each in fields(page)}, signals), draft)
        Path(draft.name).rename(path)
    with path.open("rb") as file, suppress(EOFError):
        while True:
            values, signals = pickle.load(file)
            yield Document(**values), signals


def linked_pages(corpus: str) -> Iterator[LinkedPage]:
    for copy in range(COPIES.get(corpus, 1)):
        for site in SITES if corpus in COPIES else [corpus]:
            for page, signals in site_pages(site):
                yield replace(page, url=page.url.replace("//", f"//{copy}.", 1)) if copy else page, signals


def documents(corpus: str = "20k") -> Iterator[Document]:
    return (page for page, _ in linked_pages(corpus))


def build_tse(data: Path, pages: Iterable[Document]) -> None:
    from search.index.writer import IndexWriter

    with IndexWriter(data / "index", fresh=True) as writer:
        for document in pages:
            writer.add(document)
        writer.commit()


def build_tantivy(folder: Path, pages: Iterable[Document], stored: bool = True) -> None:
    """One thread, and a heap large enough to leave few segments. Snippets need the text `stored`."""
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_text_field("url", stored=True, tokenizer_name="raw", index_option="basic")
    schema.add_text_field("title", stored=True, tokenizer_name="en_stem")
    schema.add_text_field("body", stored=stored, tokenizer_name="en_stem")
    folder.mkdir(parents=True, exist_ok=True)
    writer = tantivy.Index(schema.build(), path=str(folder)).writer(heap_size=1 << 30, num_threads=1)
    for document in pages:
        writer.add_document(tantivy.Document(url=document.url, title=document.title, body=document.text))
    writer.commit()
    writer.wait_merging_threads()


def build_tantivy_alike(folder: Path, pages: Iterable[tuple[Document, LinkSignals]]) -> None:
    """Like `build_tantivy`, with the text fields that TSE builds, and the page's own text stored."""
    import tantivy

    schema = tantivy.SchemaBuilder()
    schema.add_text_field("url", stored=True, tokenizer_name="raw", index_option="basic")
    for name in ("title", "body", "meta", "alt", "boilerplate"):
        schema.add_text_field(name, stored=True, tokenizer_name="en_stem")
    for name in ("heading", "url_words", "section_id", "anchor"):
        schema.add_text_field(name, tokenizer_name="en_stem")
    schema.add_text_field("exact_anchor")
    schema.add_text_field("exact", index_option="freq")
    folder.mkdir(parents=True, exist_ok=True)
    writer = tantivy.Index(schema.build(), path=str(folder)).writer(heap_size=1 << 30, num_threads=1)
    for page, signals in pages:
        meta = f"{page.description}\n{page.keywords}"
        own = {"title": page.title, "body": page.text, "meta": meta, "alt": page.alt_text}
        anchors = "\n".join(text for text, uses in signals.anchors.items() for _ in range(uses.bit_length()))
        document = tantivy.Document(
            url=page.url,
            heading="\n".join([page.title, *(section.heading for section in page.sections)]),
            url_words=page.url.partition("://")[2],
            section_id=" ".join({section.anchor: None for section in page.sections}),
            anchor=anchors,
            exact_anchor=anchors,
            boilerplate=page.boilerplate,
            exact="\n".join(own.values()),
            **own,
        )
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()


def _build_linked(data: Path, corpus: str) -> None:
    from search.index.locations import page_key
    from search.index.writer import IndexWriter
    from search.index.writing.link_table import LinkTable

    signals = {}
    with IndexWriter(data / "index", fresh=True) as writer:
        for page, links in linked_pages(corpus):
            signals[page_key(page.url)] = links
            writer.add(page)
        writer.relink(lambda keys: LinkTable.of(map(signals.__getitem__, keys.tolist())))
        writer.commit()


def tse_data(corpus: str = "20k") -> Path:
    """A data directory with only an index, which has link text and PageRank."""
    return _built(f"tse-{corpus}", partial(_build_linked, corpus=corpus))


def tantivy_index(corpus: str = "20k", stored: bool = True) -> Path:
    """Stores url and title and, if `stored`, body."""
    name = f"tantivy-{corpus}" if stored else f"tantivy-bare-{corpus}"
    return _built(name, lambda folder: build_tantivy(folder, documents(corpus), stored))


def _built(name: str, build: Callable[[Path], None]) -> Path:
    folder = CACHE / name
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        build(draft)
        draft.rename(folder)
    return folder
