"""The text of the real sites, and indexes of it for TSE and Tantivy.

"20k" is every page of the six sites; "200k" is ten copies of it under different URLs.
"""

import pickle
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bench.sites import CACHE, SITES, site_folder
from search.document import Document, LinkSignals

COPIES = {"20k": 1, "200k": 10}


def site_documents(site: str) -> Iterator[Document]:
    """Title and sections only, extracted once and then read from a cache, one at a time."""
    path = CACHE / f"{site}.documents"
    if not path.exists():
        draft = path.with_suffix(".draft")
        folder = site_folder(site)
        with draft.open("wb") as file:
            for document in _extracted(site, folder):
                pickle.dump(document, file)
        draft.rename(path)
    with path.open("rb") as file, suppress(EOFError):
        while True:
            yield pickle.load(file)


def _extracted(site: str, folder: Path) -> Iterator[Document]:
    from tse_spider.extract import UnreadableError, extract

    for page in sorted(folder.rglob("*.html")):
        url = f"http://{site}.test/{page.relative_to(folder)}"
        with suppress(UnreadableError):
            content = extract(url, page.read_bytes(), "text/html")
            yield Document(url, content.title, content.sections)


def documents(corpus: str = "20k") -> Iterator[Document]:
    """`corpus` may also name one site."""
    for copy in range(COPIES.get(corpus, 1)):
        for site in SITES if corpus in COPIES else [corpus]:
            for document in site_documents(site):
                yield replace(document, url=document.url.replace("//", f"//{copy}.", 1)) if copy else document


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
    for name in ("title", "body", "meta", "alt"):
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
            exact="\n".join(own.values()),
            **own,
        )
        writer.add_document(document)
    writer.commit()
    writer.wait_merging_threads()


def tse_data(corpus: str = "20k") -> Path:
    return _built(CACHE / f"tse-{corpus}", build_tse, corpus)


def tantivy_index(corpus: str = "20k") -> Path:
    """Has the stored fields url, title and body."""
    return _built(CACHE / f"tantivy-{corpus}", build_tantivy, corpus)


def _built(folder: Path, build: Callable[[Path, Iterable[Document]], None], corpus: str) -> Path:
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        build(draft, documents(corpus))
        draft.rename(folder)
    return folder
