"""What private sites and the owner's settings cost a search: `python -m bench readers [CORPUS]`.

Each row times the default search with one setting against the same search without it, interleaved.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from bench.corpus import tse_data
from bench.queries import WARM_UP, queries
from search import Searcher


def median_times(searchers: list[Searcher], asked: list[str]) -> list[float]:
    times = {searcher: [] for searcher in searchers}
    for number, query in enumerate(asked):
        for searcher in searchers[:: 1 if number % 2 else -1]:
            before = time.thread_time()
            searcher.search(query)
            times[searcher].append((time.thread_time() - before) * 1e6)
    return [median(spent[WARM_UP:]) for spent in times.values()]


def main() -> None:
    corpus = sys.argv[1] if len(sys.argv) > 1 else "20k"
    data = tse_data(corpus)
    plain = Searcher(data)
    plain.warm_up()
    asked = [query for query, _ in queries(corpus, "default")]
    site = plain.search(f"site:{max(plain.overview().sites, key=plain.overview().sites.get)}").hits[0].url
    site = "/".join(site.split("/")[:3])
    synonyms = ", ".join(f'["word{n}", "other word{n}"]' for n in range(1000))
    settings = {
        "visitor": "",
        "private": f'[[site]]\nurl = "{site}"\nreaders = "hr"',
        "tuned": f'[search]\nsynonyms = [{synonyms}]\npins = {{ a = "{site}" }}\n'
        f'[[site]]\nurl = "{site}"\nboost = 2',
    }
    for name, text in settings.items():
        with tempfile.TemporaryDirectory() as folder:
            (config := Path(folder, "tse.toml")).write_text(text)
            visitor, owner = Searcher(data, config).for_groups([]), Searcher(data)
            before = time.process_time()
            pages = visitor.overview().pages
            print(f"{name:10} {pages:,} pages, opened in {(time.process_time() - before) * 1000:.0f} ms")
            ours, theirs = median_times([visitor, owner], asked)
            print(f"{name:10} p50 {ours:.0f} against {theirs:.0f} µs of CPU")
