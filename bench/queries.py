"""Query latency beside tantivy-py: `python -m bench queries [CORPUS ...] [--rows ROW ...]`.

Both engines parse the query, find the top ten and count all matches exactly. In the first five rows neither
reads a hit. `urls` reads each one's URL, and there Tantivy stores only URL and title. The last three also
make snippets. Queries are words that stand together in random pages, so common words turn up as often as
in the text. Each is asked once of each engine, after a warm-up with other queries, in alternating order.
"""

import argparse
import json
import os
import random
import re
import shutil
import time
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from statistics import quantiles

import tantivy

from bench.corpus import COPIES, documents, tantivy_index, tse_data
from bench.processes import LAST_CORE
from bench.sites import CACHE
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
WITH_SNIPPETS = {"bm25": {"rank": "bm25"}, "unfolded": {"fold": False}, "default": {}}
ROWS = [*KINDS, "urls", *WITH_SNIPPETS]
QUERIES = 1000
WARM_UP = 200
_SAMPLED_PAGES = 25_000

Engine = Callable[[str], object]


def word_pairs(corpus: str) -> list[list[str]]:
    """Enough for every row to have its own."""
    source = "20k" if corpus in COPIES else corpus
    path = CACHE / f"{source}.pairs"
    if not path.exists():
        pairs = pairs_in(islice(documents(source), _SAMPLED_PAGES), len(ROWS) * (QUERIES + WARM_UP))
        path.write_text(json.dumps(pairs))
    return json.loads(path.read_text())


def queries(corpus: str, row: str) -> list[tuple[str, str]]:
    """As each engine writes them. A row that is not a kind mixes terms and ANDs."""
    pairs = word_pairs(corpus)[ROWS.index(row) :: len(ROWS)]
    kinds = [KINDS[row]] if row in KINDS else [KINDS["term"], KINDS["and"]]
    return [tuple(form.format(*pair) for form in kinds[at % len(kinds)]) for at, pair in enumerate(pairs)]


def pairs_in(pages: Iterable[Document], count: int, seed: int = 1) -> list[tuple[str, str]]:
    chance = random.Random(seed)
    per_page = []
    for document in pages:
        pairs = re.findall(r"(?<!\S)([a-z]{3,}) (?=([a-z]{3,})\s)", document.text)
        telling = [pair for pair in pairs if STOP_WORDS.isdisjoint(word.encode() for word in pair)]
        per_page += chance.sample(telling, min(len(telling), 4))
    return chance.choices(per_page, k=count)


def compare(name: str, ours: Engine, theirs: Engine, queries: list[tuple[str, str]]) -> None:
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


def read_into_cache(folder: Path) -> Path:
    for path in filter(Path.is_file, folder.iterdir()):
        with path.open("rb") as file, Path(os.devnull).open("wb") as nowhere:
            shutil.copyfileobj(file, nowhere)
    return folder


def tse_engine(searcher: Searcher, row: str) -> Engine:
    def find(query: str) -> object:
        return searcher.search(query, rank="bm25", snippets=False)

    def with_urls(query: str) -> object:
        return [hit.url for hit in searcher.search(query, rank="bm25", snippets=False).hits]

    def with_snippets(query: str) -> object:
        hits = searcher.search(query, **WITH_SNIPPETS[row]).hits
        return [(hit.url, hit.title, hit.snippet, len(hit.duplicates)) for hit in hits]

    return with_snippets if row in WITH_SNIPPETS else with_urls if row == "urls" else find


def tantivy_engine(corpus: str, row: str) -> Engine:
    index = tantivy.Index.open(str(read_into_cache(tantivy_index(corpus, stored=row != "urls"))))
    peer, schema, fields = index.searcher(), index.schema, ["title", "body"]

    def find(query: str) -> object:
        return peer.search(index.parse_query(query, fields), 10, count=True).hits

    def with_urls(query: str) -> object:
        hits = peer.search(index.parse_query(query, fields), 10, count=True).hits
        return [peer.doc(address)["url"] for _, address in hits]

    def with_snippets(text: str) -> object:
        query = index.parse_query(text, fields)
        generator = tantivy.SnippetGenerator.create(peer, query, schema, "body")
        pages = [peer.doc(address) for _, address in peer.search(query, 10, count=True).hits]
        return [(page["url"], page["title"], generator.snippet_from_doc(page).fragment()) for page in pages]

    return with_snippets if row in WITH_SNIPPETS else with_urls if row == "urls" else find


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpora", nargs="*", default=["postgres", "gtk", *COPIES], metavar="CORPUS")
    parser.add_argument("--rows", nargs="+", default=ROWS, choices=ROWS)
    arguments = parser.parse_args()
    os.sched_setaffinity(0, LAST_CORE)
    for corpus in arguments.corpora:
        folder, began = read_into_cache(tse_data(corpus) / "index"), time.process_time()
        with Searcher(folder) as searcher:
            print(f"TSE against tantivy-py on {corpus}, opened in {time.process_time() - began:.2f} CPU s")
            for row in arguments.rows:
                compare(row, tse_engine(searcher, row), tantivy_engine(corpus, row), queries(corpus, row))
