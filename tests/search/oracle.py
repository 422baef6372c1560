"""Random pages and queries, and a naive evaluation of them that uses none of the product's code."""

from dataclasses import dataclass
from functools import cache
from math import log

import Stemmer
from hypothesis import settings
from hypothesis import strategies as st
from whoosh import query as stock

from search.document import Document, Section

SEEDED = settings(derandomize=True, database=None, deadline=None)

_BY_FREQUENCY = "to be apple pie run cat apples running pies catalog cater apply runner houses haus zebra"
WORDS = _BY_FREQUENCY.split()
SITES = ("a.test", "docs.a.test", "b.test")
FIELDS = ("title", "body", "meta", "alt")


def random_page(chance, number, languages=("en",)):
    def text(most):
        weights = [1 / rank**1.5 for rank in range(1, len(WORDS) + 1)]
        return " ".join(chance.choices(WORDS, weights, k=chance.randint(0, most)))

    return Document(
        f"http://{SITES[number % 3]}/{number}",
        text(3),
        [Section(f"s{at}", text(2), text(chance.choice((3, 40)))) for at in range(chance.randint(0, 3))],
        description=text(2),
        alt_text=text(1),
        language=chance.choice(languages),
        filetype=chance.choice(("html", "html", "pdf")),
    )


@cache
def stem(word, language="en"):
    return Stemmer.Stemmer(language).stemWord(word)


class Scan:
    def __init__(self, documents):
        self.documents = {document.url: document for document in documents}
        self.words = {
            document.url: dict(zip(FIELDS, map(str.split, texts), strict=True))
            for document in documents
            for texts in [(document.title, document.text, document.description, document.alt_text)]
        }
        self.idf, self.mean_length = cache(self._idf), cache(self._mean_length)
        self.occurrences = cache(self._occurrences)

    def scores(self, query, rank):
        scored = {url: query.score(self, url, rank) for url in self.documents}
        return {url: score for url, score in scored.items() if score is not None}

    def bm25(self, url, field, words):
        count = self.occurrences(url, field, words)
        norm = count and 0.25 + 0.75 * len(self.words[url][field]) / self.mean_length(field)
        return count and sum(self.idf(field, word) for word in words) * count * 2.2 / (count + 1.2 * norm)

    def _occurrences(self, url, field, words):
        language = self.documents[url].language
        have, want = ([stem(word, language) for word in each] for each in (self.words[url][field], words))
        return sum(have[at : at + len(want)] == want for at in range(len(have)))

    def _idf(self, field, word):
        pages = sum(self.occurrences(url, field, (word,)) > 0 for url in self.documents)
        return log(1 + (len(self.documents) - pages + 0.5) / (pages + 0.5))

    def _mean_length(self, field):
        return sum(len(words[field]) for words in self.words.values()) / len(self.words)


# Each kind of query has its text, its score for a page (None if it does not match), and its Whoosh query.


@dataclass
class Words:
    words: tuple
    in_title: bool = False
    has_words = True

    @property
    def fields(self):
        return ("title",) if self.in_title else FIELDS

    def __str__(self):
        text = " ".join(self.words)
        return "title:" * self.in_title + (f'"{text}"' if len(self.words) > 1 else text)

    def score(self, scan, url, rank):
        fields = self.fields[:2] if rank == "count" else self.fields
        if not any(scan.occurrences(url, field, self.words) for field in fields):
            return None
        measure = scan.bm25 if rank == "bm25" else scan.occurrences
        return sum(measure(url, field, self.words) for field in self.fields[:2])

    def for_whoosh(self, fields=FIELDS):
        stems = [stem(word) for word in self.words]
        return stock.Or(
            [
                stock.Phrase(field, stems) if len(stems) > 1 else stock.Term(field, stems[0])
                for field in self.fields
                if field in fields
            ]
        )


@dataclass
class Prefix:
    stub: str
    has_words = True

    def __str__(self):
        return f"{self.stub}*"

    def score(self, scan, url, rank):
        return sum(word.startswith(self.stub) for words in scan.words[url].values() for word in words) or None

    def for_whoosh(self):
        return stock.Prefix("exact", self.stub)


@dataclass
class Filter:
    name: str
    value: str
    has_words = False

    def __str__(self):
        return f"{self.name}:{self.value}"

    def score(self, scan, url, rank):
        document = scan.documents[url]
        on_site = f".{url.split('/')[2]}".endswith(f".{self.value}")
        return 0 if on_site or self.value in (document.language, document.filetype) else None

    def for_whoosh(self):
        values = [site for site in SITES if site.endswith(self.value)] or [self.value]
        return stock.Or([stock.Term("facet", f"{self.name}:{value}") for value in values])


@dataclass
class Without:
    child: object
    has_words = False

    def __str__(self):
        return f"-({self.child})" if isinstance(self.child, Without | Both) else f"-{self.child}"

    def score(self, scan, url, rank):
        return 0 if self.child.score(scan, url, "default") is None else None

    def for_whoosh(self):
        return stock.And([stock.Every(), stock.Not(self.child.for_whoosh())])


@dataclass
class Both:
    children: list
    joiner: str = " "

    @property
    def has_words(self):
        return any(child.has_words for child in self.children)

    def __str__(self):
        return self.joiner.join(map(str, self.children))

    def score(self, scan, url, rank):
        scores = [child.score(scan, url, rank) for child in self.children]
        if None in scores:
            return None
        counted = [score for score, child in zip(scores, self.children, strict=True) if child.has_words]
        return sum(scores) if rank == "bm25" else min(counted, default=0)

    def for_whoosh(self, *fields):
        return stock.And([child.for_whoosh(*fields) for child in self.children])


@dataclass
class Either:
    children: list

    @property
    def has_words(self):
        return any(child.has_words for child in self.children)

    def __str__(self):
        return f"({' or '.join(map(str, self.children))})"

    def score(self, scan, url, rank):
        scores = [score for child in self.children if (score := child.score(scan, url, rank)) is not None]
        return sum(scores) if scores else None

    def for_whoosh(self, *fields):
        return stock.Or([child.for_whoosh(*fields) for child in self.children])


_word = st.sampled_from([*WORDS, "absent"])
single_words = st.builds(Words, st.tuples(_word))
phrases = st.builds(Words, st.lists(st.sampled_from(WORDS[:8]), min_size=2, max_size=3).map(tuple))
title_words = st.builds(Words, st.lists(_word, min_size=1, max_size=2).map(tuple), st.just(True))
prefixes = st.builds(Prefix, st.sampled_from(["app", "apples", "cat", "runn", "t", "nothing"]))
filters = st.sampled_from(
    [*(Filter("site", site) for site in SITES), Filter("lang", "de"), Filter("filetype", "pdf")]
)


def queries(*leaves, exclusions=True):
    def grow(inner):
        children = st.lists(inner, min_size=2, max_size=3)
        joined = st.builds(Both, children, st.sampled_from([" ", " and ", " AND "]))
        return joined | st.builds(Either, children) | (st.builds(Without, inner) if exclusions else joined)

    return st.recursive(st.one_of(leaves), grow, max_leaves=7)


scored_queries = queries(single_words, phrases, title_words, filters)
any_queries = queries(single_words, phrases, title_words, filters, prefixes)
