"""Finds the pages that are nearest to a query in meaning, whatever words they have."""

from collections.abc import Sequence
from math import log, sqrt

import numpy as np

from search.analysis.tokens import utf8
from search.analysis.word_lists import is_real_word
from search.embedding import static_model
from search.embedding.loading import model_named
from search.executor.shard import Candidate, MatchSet, QueryVector, Shard
from search.index.vectors import padded
from search.query.relaxing import STOP_WORDS
from search.query.tree import Node, Text, wanted

_NEIGHBOURS = 20  # at most, for each model
_COMPARED = 100  # pages with the nearest signs, whose cosines are then computed

# The cosine with an unrelated page is noise around 0, and the largest of N such grows as sqrt(2 ln N).
# These are a slope and an offset. Keywords have a longer tail than questions, as one shared token can decide.
_CHANCE_OF_QUESTION = 0.063, 0.04
_CHANCE_OF_KEYWORDS = 0.115, -0.1
_LEAST_COSINE = 0.17
_SURE_COSINE = 0.55  # by a sentence model, which may know words that no word list has


def query_vectors(shard: Shard, query: str, tree: Node) -> list[QueryVector]:
    """Embed the query without its operators, filters and exclusions, by each model that can be loaded."""
    encoded = utf8(query)
    texts = [encoded[slice(*text.span)] or b" ".join(text.words) for text in _texts(tree)]
    typed = b" ".join(texts).decode(errors="ignore")
    models = filter(None, map(model_named, shard.statistics.models if typed else ()))
    vectors = [QueryVector(model.name, padded(model.embed_query(typed)), len(texts)) for model in models]
    return [each for each in vectors if each.vector.any()]


def neighbours(
    shard: Shard, queries: Sequence[QueryVector], tree: Node, asks: bool, among: MatchSet
) -> list[Candidate]:
    """The nearest pages by each model, if they are nearer than any page would be by chance.

    `asks` tells whether the query is a question.
    """
    slope, offset = _CHANCE_OF_QUESTION if asks else _CHANCE_OF_KEYWORDS
    chance = max(offset + slope * sqrt(2 * log(max(shard.statistics.pages, 1))), _LEAST_COSINE)
    near: list[Candidate] = []
    for query in queries:
        is_static = query.model == static_model.NAME
        if _has_real_words(tree, ("en",) if is_static else shard.statistics.stemmers):
            near += _nearest(shard, query, among, chance)
        elif not is_static:
            near += _nearest(shard, query, among, _SURE_COSINE)
    return near


def _nearest(shard: Shard, query: QueryVector, among: MatchSet, least: float) -> list[Candidate]:
    if not (found := shard.nearest(query, _COMPARED, among)):
        return []
    compared = shard.compare(query, [address for _, _, address in found])
    cosines = (compared[:, 0] + np.vecdot(compared[:, 1:], query.vector)) / 2
    near = [(cosine, key, at) for cosine, (_, key, at) in zip(cosines.tolist(), found, strict=True)]
    return sorted((each for each in near if each[0] >= least), reverse=True)[:_NEIGHBOURS]


def _has_real_words(tree: Node, languages: Sequence[str]) -> bool:
    """Whether most keywords are real words. A model gives any string a vector, which is near to some page."""
    keywords = [text for text in _texts(tree) if not STOP_WORDS.issuperset(text.words)]
    words = [text.words for text in keywords if b"".join(text.words).decode().isalpha()]
    real = 0
    for parts in words:
        real += all(is_real_word(part.decode(), languages) for part in parts)
        if 2 * real > len(keywords):
            return True
    return False


def _texts(tree: Node) -> list[Text]:
    return [leaf for leaf in wanted(tree) if isinstance(leaf, Text) and leaf.field is None]
