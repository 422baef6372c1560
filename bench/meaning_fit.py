"""Fits the weights of meaning, leaving one site out: `python -m bench meaning_fit [FOLDER]`.

Each question is searched once, and its candidates are then blended again with each choice of weights. The
fit maximises likelihood, since MRR is too noisy on so few questions.
FOLDER keeps a data directory for each site. Sites that it lacks are crawled.
"""

import sys
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from bench import judgments
from bench.ranking import crawl, tse
from bench.sites import CACHE
from search.ranking import ranker, weights
from search.ranking.meaning import meaning_gains

GRID = [
    weights.MeaningWeights(*each) for each in product((2, 3, 4), (0.6, 1.2, 2), (0, 0.7), (0, 0.4), (0, 0.4))
]
SHARPNESSES = np.array([2, 3, 4, 5])  # of the softmax


def measure(data: Path, query: str, right: set[str]) -> np.ndarray:
    """For each choice of weights: the reciprocal rank, and the log-likelihood at each sharpness."""
    with patch.object(ranker, "meaning_gains", wraps=meaning_gains) as spy:
        found = tse(data)(query)
    rows = np.zeros((len(GRID), 1 + len(SHARPNESSES)))
    rows[:, 0] = judgments.reciprocal_rank(found, right)
    if not spy.called:
        return rows
    shard, queries, addresses, scores, priors = spy.call_args.args
    urls = np.array([hit.url for hit in shard.describe([(0, 0, at) for at in addresses], None)])
    is_right = np.array([judgments.page_path(url) in right for url in urls])
    compared = {each.model: shard.compare(each, addresses) for each in queries}
    recorded = SimpleNamespace(compare=lambda each, _: compared[each.model])
    for row, choice in zip(rows, GRID if is_right.any() else (), strict=False):
        with patch.object(weights, "STATIC_MEANING", choice):
            blended = scores + meaning_gains(recorded, queries, addresses, scores, priors)
        odds = np.exp(np.outer(SHARPNESSES, blended / max(scores.max(), 1)))
        row[0] = judgments.reciprocal_rank(urls[np.argsort(-blended)], right)
        row[1:] = np.log(odds[:, is_right].sum(axis=1) / odds.sum(axis=1))
    return rows


def main() -> None:
    folder, measured = Path(sys.argv[1]) if sys.argv[1:] else CACHE / "judged", {}
    for site in judgments.JUDGED_SITES:
        if not (folder / site).exists():
            crawl(site, folder / site)
        questions = judgments.judged(f"{site}.questions")
        measured[site] = np.mean([measure(folder / site, *each) for each in questions], axis=0)
    for left_out in (*measured, "nothing"):
        best = sum(rows for site, rows in measured.items() if site != left_out)[:, 1:].max(axis=1).argmax()
        figures = (f"{site} {rows[best, 0]:.3f}" for site, rows in measured.items())
        print(f"{left_out:9} left out: {GRID[best]}; MRR@10", *figures)
