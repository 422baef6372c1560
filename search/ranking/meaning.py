"""The signal of meaning: how near each of the best pages is to the query, by each model's vectors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from search.embedding import static_model
from search.embedding.model import normalised
from search.executor.shard import Candidate, QueryVector, Shard
from search.index.arrayfile import Array
from search.ranking import weights


class Meaning(NamedTuple):
    queries: Sequence[QueryVector]
    neighbours: Sequence[Candidate] = ()  # matches that are rescored however low their words rank them


def meaning_gains(
    shard: Shard, queries: Sequence[QueryVector], addresses: Sequence[int], scores: Array, priors: Array
) -> Array:
    """What meaning adds to the scores of some pages. No other page has any influence on it."""
    scale, blended = max(scores.max(), weights.LEAST_MEANING_SCALE), scores
    for query in queries:
        compared = shard.compare(query, addresses)
        if (has_vector := np.count_nonzero(compared, axis=1) > 0).any():
            gains = np.zeros(len(scores))
            nearness = _nearness(query, compared[has_vector], blended[has_vector] / scale)
            gains[has_vector] = scale * priors[has_vector] * nearness
            blended = blended + (gains if has_vector.all() else _keeping_ranks(blended, gains, has_vector))
    added: Array = blended - scores
    return added


def _nearness(query: QueryVector, compared: Array, scores: Array) -> Array:
    """Weighs the cosines of each page and of its best chunk. Among enough candidates, two terms follow.

    A hub is a page that is like all the others, such as an overview, and so is near to any query. Feedback
    (Rocchio's) is a page's likeness to the few best, in what sets those apart from the other candidates.
    """
    worth = weights.STATIC_MEANING if query.model == static_model.NAME else weights.SENTENCE_MEANING
    share = min(weights.LONG_QUERY_WORDS / query.words, 1) ** weights.LONG_QUERY_DECAY
    pages = compared[:, 1:]
    nearness: Array = share * (worth.page * np.vecdot(pages, query.vector) + worth.chunk * compared[:, 0])
    if len(pages) > 2 * weights.FEEDBACK_PAGES:
        mean = pages.mean(axis=0)
        nearness -= share * worth.hub * np.vecdot(pages, mean)
        centred = normalised(pages - mean)
        best = np.argsort(scores + nearness, kind="stable")[-weights.FEEDBACK_PAGES :]
        nearness += worth.feedback * np.vecdot(centred, normalised(centred[best].sum(axis=0)))
    nearness += worth.base - min(nearness.min(), 0)
    return nearness


def _keeping_ranks(scores: Array, gains: Array, has_vector: Array) -> Array:
    """Give each page without a vector enough gain that it loses no place.

    The model may not know its language, or may not have embedded it yet.
    """
    before, after = np.sort(scores[has_vector]), np.sort((scores + gains)[has_vector])
    needed = np.maximum.accumulate(np.append(0, np.nextafter(after, np.inf) - before))
    return np.where(has_vector, gains, needed[np.searchsorted(before, scores, "right")])
