"""Query latency beside tantivy-py: `python -m bench queries [CORPUS ...]`.

Both engines parse the query, find the top ten and count all matches exactly. Neither reads a hit's URL
until it is asked to, as the last four rows do; the last three also make snippets. Queries are words that
stand together in random pages, so common words turn up as often as in the text. Each is asked once of each
engine, after a warm-up with other queries, in alternating order. Both indexes are in the system's cache.
"""

import os
import random
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import quantiles

import tantivy

from bench.corpus import COPIES, documents, tantivy_index, tse_data
from bench.processes import LAST_CORE
from search import Searcher
from search.document import Document
from search.query.relaxing import STOP_WORDS

# How TSE and Tantivy write each kind.
KINDS = {
    "term": ("{0}", "{0}"),
    "and": ("{0} {1}", "+{0} +{1}"),
    "or": ("{0} or {1}", "{0} {1}"),
    "not": ("{0} -{1}", "+{0} -{1}"),
    "phrase": ('"{0} {1}"', '"{0} {1}"'),
}
QUERIES = 1000
WARM_UP = 200
PAIRS = (len(KINDS) + 4) * (QUERIES + WARM_UP)


def word_pairs(corpus: str, count: int, seed: int = 1) -> list[tuple[str, str]]:
    return pairs_in(documents("20k" if corpus in COPIES else corpus), count, seed)


def pairs_in(pages: Iterable[Document], count: int, seed: int = 1) -> list[tuple[str, str]]:
    chance = random.Random(seed)
    per_page = []
    for document in pages:
        pairs = re.findall(r"(?<!\S)([a-z]{3,}) (?=([a-z]{3,})\s)", document.text)
        telling = [pair for pair in pairs if STOP_WORDS.isdisjoint(word.encode() for word in pair)]
        per_page += chance.sample(telling, min(len(telling), 4))
    return chance.choices(per_page, k=count)


def compare(name: str, ours: Callable, theirs: Callable, queries: list[tuple[str, str]]) -> None:
    times = {ours: [], theirs: []}
    for start in range(0, len(queries), 50):
        for engine, side in [(ours, 0), (theirs, 1)][:: 1 if start % 100 else -1]:
            for query in queries[start : start + 50]:
                before = time.perf_counter()
                engine(query[side])
                times[engine].append((time.perf_counter() - before) * 1e6)
    (our50, our95), (their50, their95) = (quantiles(spent[WARM_UP:], n=20)[9::9] for spent in times.values())
    print(
        f"{name:10} p50 {our50:6.0f} against {their50:6.0f} µs, {their50 / our50:4.1f}x   "
        f"p95 {our95:6.0f} against {their95:6.0f} µs, {their95 / our95:4.1f}x"
    )


def read_into_cache(folder: Path) -> None:
    for path in filter(Path.is_file, folder.iterdir()):
        with path.open("rb") as file, Path(os.devnull).open("wb") as nowhere:
            shutil.copyfileobj(file, nowhere)


def compare_engines(data: Path, tantivy_folder: Path, pairs: Iterator[tuple[str, str]]) -> None:
    """Takes PAIRS pairs."""
    os.sched_setaffinity(0, LAST_CORE)
    read_into_cache(data / "index")
    read_into_cache(tantivy_folder)
    began = time.process_time()
    searcher = Searcher(data)
    print(f"TSE opened its index in {time.process_time() - began:.2f} CPU s")
    index = tantivy.Index.open(str(tantivy_folder))
    peer = index.searcher()

    def ours(query: str) -> object:
        return searcher.search(query, rank="bm25", snippets=False)

    def theirs(query: str) -> object:
        return peer.search(index.parse_query(query, ["title", "body"]), 10, count=True).hits

    def ours_with_urls(query: str) -> object:
        return [hit.url for hit in ours(query).hits]

    def theirs_with_urls(query: str) -> object:
        return [peer.doc(address)["url"] for _, address in theirs(query)]

    def theirs_with_snippets(text: str) -> object:
        query = index.parse_query(text, ["title", "body"])
        generator = tantivy.SnippetGenerator.create(peer, query, index.schema, "body")
        pages = [peer.doc(address) for _, address in peer.search(query, 10, count=True).hits]
        return [(page["url"], page["title"], generator.snippet_from_doc(page).fragment()) for page in pages]

    def queries(kinds: list[str]) -> list[tuple[str, str]]:
        return [
            tuple(form.format(*pair) for form in KINDS[kinds[number % len(kinds)]])
            for number, pair in zip(range(QUERIES + WARM_UP), pairs, strict=False)
        ]

    for kind in KINDS:
        compare(kind, ours, theirs, queries([kind]))
    compare("URLs read", ours_with_urls, theirs_with_urls, queries(["term", "and"]))
    compare("unfolded", partial(searcher.search, fold=False), theirs_with_snippets, queries(["term", "and"]))
    compare("default", searcher.search, theirs_with_snippets, queries(["term", "and"]))
    compare("bm25", partial(searcher.search, rank="bm25"), theirs_with_snippets, queries(["term", "and"]))


def main() -> None:
    for corpus in sys.argv[1:] or COPIES:
        print(f"Queries on {corpus}: TSE against tantivy-py")
        compare_engines(tse_data(corpus), tantivy_index(corpus), iter(word_pairs(corpus, PAIRS)))
