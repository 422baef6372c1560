"""What the default vectors cost: `python -m bench meaning [CORPUS ...]`.

Times are CPU time. Questions and two-word queries are asked in turn, with ten snippets each.
"""

import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import quantiles

from bench import judgments
from bench.corpus import documents, tse_data
from bench.queries import queries, read_into_cache
from search import Searcher
from search.index.fields import Page
from search.index.stored_fields import StoredFields
from search.index.writing.vectors_writer import VectorsWriter

_EMBEDDED_PAGES = 20_000
_WARM_UP = 20


def _measure_writing(corpus: str) -> None:
    pages = [Page(each, StoredFields.of(each), "", "") for each in islice(documents(corpus), _EMBEDDED_PAGES)]
    with tempfile.TemporaryDirectory() as scratch:
        for some in (pages[:200], pages):  # the first round loads the model
            began, writer = time.process_time(), VectorsWriter()
            for page in some:
                writer.add(page)
            writer.finish(path := Path(scratch, "vectors"))
        spent, size = time.process_time() - began, path.stat().st_size
    print(
        f"{corpus}: embedding takes {1e6 * spent / len(pages):.0f} µs and {size // len(pages)} bytes a page"
    )


def _measure_questions(corpus: str) -> None:
    questions = [query for site in ("python", "sqlite") for query, _ in judgments.judged(f"{site}.questions")]
    times: list[list[float]] = [[], []]
    with Searcher(read_into_cache(tse_data(corpus) / "index")) as searcher:
        for question, (keywords, _) in zip(questions, queries(corpus, "and"), strict=False):
            for spent, query in zip(times, (question, keywords), strict=True):
                began = time.thread_time()
                searcher.search(query)
                spent.append(1e3 * (time.thread_time() - began))
    cuts = (quantiles(spent[_WARM_UP:], n=20)[9::9] for spent in times)
    for name, asked, plain in zip(("p50", "p95"), *cuts, strict=True):
        print(f"{corpus}: {name} question {asked:.1f} ms, two words {plain:.1f} ms, {asked / plain:.1f}x")


def main() -> None:
    for corpus in sys.argv[1:] or ("postgres", "20k", "200k"):
        _measure_writing(corpus)
        _measure_questions(corpus)
