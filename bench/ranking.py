"""Ranking quality beside stock Whoosh, tantivy-py and bm25s: `python -m bench ranking`.

Each site is crawled with `tse crawl`. The peers index the titles and text of the same pages, require all
words and fall back to any of them.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import mean

from bench import judgments
from bench.corpus import build_tantivy, build_tse
from bench.processes import TSE
from bench.sites import serve, site_folder
from search import Searcher
from search.document import Document
from search.errors import QueryError
from search.index.check import check_index

Engine = Callable[[str], list[str]]  # query -> URLs


def crawl(site: str, data: Path) -> None:
    with serve(site_folder(site), judgments.robots(site)) as url:
        command = [TSE, "crawl", url, "--delay", "0", "--data", data]
        subprocess.run(command, check=True, capture_output=True)


def tse(data: Path) -> Engine:
    searcher = Searcher(data)

    def search(query: str) -> list[str]:
        with suppress(QueryError):
            return [hit.url for hit in searcher.search(query, snippets=False).hits]
        return []

    return search


def _phrases(query: str) -> list[str]:
    """Each piece of a query without its punctuation, quoted, which is how Tantivy reads `os.path`."""
    pieces = (" ".join(re.findall(r"[^\W_]+", piece)) for piece in query.split())
    return [f'"{piece}"' for piece in pieces if piece]


def tantivy(pages: list[Document], folder: Path) -> Engine:
    from tantivy import Index

    build_tantivy(folder, pages)
    index = Index.open(str(folder))
    searcher = index.searcher()

    def search(query: str, sign: str = "+") -> list[str]:
        parsed = index.parse_query(" ".join(sign + piece for piece in _phrases(query)), ["title", "body"])
        urls = [searcher.doc(address)["url"][0] for _, address in searcher.search(parsed, 10).hits]
        return urls if urls or not sign else search(query, "")

    return search


def whoosh(pages: list[Document], folder: Path) -> Engine:
    from whoosh import analysis, fields, index, qparser

    text = fields.TEXT(analysis.StemmingAnalyzer(), phrase=False)
    folder.mkdir()
    stock = index.create_in(folder, fields.Schema(url=fields.STORED, title=text, body=text))
    with stock.writer(limitmb=1024) as writer:
        for page in pages:
            writer.add_document(url=page.url, title=page.title, body=page.text)
    searcher, parser = stock.searcher(), qparser.MultifieldParser(["title", "body"], stock.schema)

    def search(query: str) -> list[str]:
        words = re.findall(r"\w+(?:\.?\w+)*", query.lower())
        hits = searcher.search(parser.parse(" ".join(words))) or searcher.search(
            parser.parse(" OR ".join(words))
        )
        return [hit["url"] for hit in hits]

    return search


def bm25s(pages: list[Document]) -> Engine:
    import bm25s
    import Stemmer

    def tokens(texts: list[str]) -> list[list[str]]:
        stemmer = Stemmer.Stemmer("english")
        return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, return_ids=False, show_progress=False)

    model = bm25s.BM25(k1=1.2, b=0.75)
    model.index(tokens([f"{page.title} {page.text}" for page in pages]), show_progress=False)
    return lambda query: [pages[at].url for at in model.retrieve(tokens([query]), show_progress=False)[0][0]]


def mrr(engine: Engine, queries: judgments.Judged) -> float:
    return mean(judgments.reciprocal_rank(engine(query), right) for query, right in queries)


def ndcg(engine: Engine, queries: list[tuple[str, dict[str, int]]]) -> float:
    return mean(judgments.ndcg(engine(query), grades) for query, grades in queries)


def _measure_site(site: str, scratch: Path, model: str | None) -> None:
    crawl(site, scratch)
    pages = list(map(Searcher(scratch).page, sorted(check_index(scratch / "index").urls)))
    engines = {
        "TSE": tse(scratch),
        "Whoosh": whoosh(pages, scratch / "w"),
        "tantivy-py": tantivy(pages, scratch / "t"),
    }
    for name in (site,) if site in judgments.MANUALS else (site, f"{site}.typo", f"{site}.questions"):
        queries = judgments.judged(name)
        print(
            f"{name:20} MRR@10 ",
            *(f"{label} {mrr(engine, queries):.3f} " for label, engine in engines.items()),
        )
    if model and site in judgments.JUDGED_SITES:
        subprocess.run([TSE, "index", "--model", model, "--data", scratch], check=True)
        print(f"{name:20} MRR@10  TSE with {model} {mrr(tse(scratch), queries):.3f}")


def _measure_collection(name: str, scratch: Path) -> None:
    pages, queries = list(judgments.collection_documents(name)), judgments.collection_queries(name)
    build_tse(scratch, pages)
    unquoted = [(query.replace('"', " "), grades) for query, grades in queries]  # as bm25s reads them
    print(
        f"{name:20} nDCG@10 TSE {ndcg(tse(scratch), queries):.3f}  without quotation marks"
        f" {ndcg(tse(scratch), unquoted):.3f}  bm25s {ndcg(bm25s(pages), queries):.3f}"
    )


def main() -> None:
    if not judgments.TEST_DATA.is_dir():
        sys.exit("Set TSE_TEST_DATA to the folder of judged queries; see docs/performance.md.")
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    everything = [*judgments.JUDGED_SITES, *judgments.MANUALS, *judgments.COLLECTIONS]
    parser.add_argument("names", nargs="*", default=everything, metavar="SITE")
    parser.add_argument("--model", help="also measure the questions with this sentence model")
    arguments = parser.parse_args()
    for name in arguments.names:
        with tempfile.TemporaryDirectory() as scratch:
            if name in judgments.COLLECTIONS:
                _measure_collection(name, Path(scratch))
            else:
                _measure_site(name, Path(scratch), arguments.model)
