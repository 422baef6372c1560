"""Queries with their right pages, and the measures taken on them."""

import json
import os
import random
from collections.abc import Iterator, Mapping, Sequence
from math import log2
from pathlib import Path
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser

from bench.sites import site_folder
from search.document import Document, Section

# Holds judged/ and data/collections/; docs/performance.md describes them.
TEST_DATA = Path(os.environ.get("TSE_TEST_DATA") or Path(__file__).parents[2] / "shared")
QUESTIONS = Path(__file__).parent / "questions"  # model-labelled, and worded as a newcomer would ask
JUDGED_SITES = ("postgres", "python", "sqlite")
COLLECTIONS = ("cranfield", "cisi", "cacm")
# Prose manuals, each with the concept index from which its queries are drawn.
MANUALS = {"octave": "Concept-Index.html", "zsh": "Concept-Index.html", "asymptote": "Index.html"}

Judged = list[tuple[str, set[str]]]


def page_path(url: str) -> str:
    return unquote(urlsplit(url).path).lstrip("/").removesuffix("index.html")


def judged(name: str) -> Judged:
    """`name` is a site, perhaps followed by ".typo" or ".questions"."""
    if name in MANUALS:
        return _concept_index(name)
    own = QUESTIONS / name.replace(".questions", ".tsv")
    path = own if own.exists() else TEST_DATA / f"judged/{name}.tsv"
    rows = (line.split("\t") for line in path.read_text().splitlines())
    return [(query, set(map(page_path, paths.split()))) for query, paths in rows]


def robots(site: str) -> str:
    """Keeps the pages that hold the answers out of the crawl."""
    if site in MANUALS:
        return "User-agent: *\nDisallow: /*-Index.html\nDisallow: /Index.html\n"
    return (TEST_DATA / f"judged/{site}.robots.txt").read_text()


def _concept_index(site: str) -> Judged:
    entries: dict[str, set[str]] = {}
    for link in LexborHTMLParser((site_folder(site) / MANUALS[site]).read_text()).css(
        "td > a[href*='#index-']"
    ):
        if sum(map(str.isalpha, link.text())) > 2:
            entries.setdefault(link.text(), set()).add(page_path(link.attributes["href"]))
    return random.Random(1).sample(sorted(entries.items()), 300)


def reciprocal_rank(urls: Sequence[str], right: set[str]) -> float:
    return next((1 / rank for rank, url in enumerate(urls[:10], 1) if page_path(url) in right), 0.0)


def collection_documents(name: str) -> Iterator[Document]:
    for line in (TEST_DATA / f"data/collections/{name}/docs.jsonl").read_text().splitlines():
        record = json.loads(line)
        yield Document(f"http://{name}.test/{record['id']}", record["title"], [Section(text=record["text"])])


def collection_queries(name: str) -> list[tuple[str, dict[str, int]]]:
    """The queries that have a relevant document, each with the grades of those."""
    folder = TEST_DATA / "data/collections" / name
    grades: dict[str, dict[str, int]] = {}
    for number, _, document, grade in map(str.split, (folder / "qrels.txt").read_text().splitlines()):
        if int(grade) > 0:
            grades.setdefault(number, {})[document] = int(grade)
    rows = (line.split("\t", 1) for line in (folder / "queries.tsv").read_text().splitlines())
    return [(query, grades[number]) for number, query in rows if number in grades]


def ndcg(urls: Sequence[str], grades: Mapping[str, int]) -> float:
    def gain(ranked: Sequence[int]) -> float:
        return sum(grade / log2(rank + 1) for rank, grade in enumerate(ranked[:10], 1))

    return gain([grades.get(page_path(url), 0) for url in urls]) / gain(sorted(grades.values(), reverse=True))
