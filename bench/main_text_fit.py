"""Fits the weights of the block classifier to labelled pages. `bench.main_text` runs it."""

import json
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from bench.main_text import Page
from tse_spider.extract.html.boilerplate import article
from tse_spider.extract.html.boilerplate.features import features_of

RIDGE = 1.5  # pulls each weight to its prior
WANTED_LOST = 0.025  # the bias is set so that this share of wanted snippets is lost in cross-validation
FOLDS = 5
# The rules remove most blocks with these names, so the labels say too little about those that are left.
SUSPECT = "breadcrumb menu side footer consent share related promotion advert reply_form comment byline"
PRIORS = dict.fromkeys(
    f"{SUSPECT} meta caption figure aside footer_tag form appeal credit date".split(), -1.5
)


class Example(NamedTuple):
    features: np.ndarray  # a row for each block of a page
    labels: np.ndarray
    importance: np.ndarray  # 0 for a block without a label
    wanted: list[list[int]]  # for each snippet, the blocks that hold it
    unwanted: list[list[int]]


def blocks_with(snippet: str, texts: list[str]) -> list[int]:
    """The blocks that hold the snippet, or else one end of it."""
    ends = (snippet[:20], snippet[-20:]) if len(snippet) > 24 else ()
    whole = [row for row, text in enumerate(texts) if snippet in text]
    return whole or [row for row, text in enumerate(texts) if any(end in text for end in ends)]


def example_of(page: Page, names: list[str]) -> Example | None:
    """None if the classifier is not asked about this page. Fills `names` with those of the features."""
    with patch.object(article, "score", side_effect=lambda _, rows: np.ones(len(rows))) as score:
        page.extract()
    if not score.called:
        return None
    layout, rows = score.call_args.args
    features, texts = features_of(layout, rows), [layout.blocks.texts[row] for row in rows]
    names[:] = features
    wanted, unwanted = (
        [found for snippet in snippets if (found := blocks_with(snippet, texts))]
        for snippets in (page.wanted, page.unwanted)
    )
    labels, importance = np.zeros(len(rows)), np.zeros(len(rows))
    if sure := [found[0] for found in wanted if len(found) == 1]:
        between = slice(min(sure), max(sure) + 1)  # mostly main text, with the short lines that labels omit
        labels[between], importance[between] = 1, min(0.3, 1.5 / (between.stop - between.start))
    for found in unwanted:
        labels[found], importance[found] = 0, 1 / len(found)
    labels[sure] = importance[sure] = 1
    return Example(np.array(list(features.values()), float).T, labels, importance, wanted, unwanted)


def regression(examples: list[Example], priors: np.ndarray) -> np.ndarray:
    """Logistic regression by Newton's method."""
    features, labels, importance = (np.concatenate(part) for part in list(zip(*examples, strict=True))[:3])
    features, labels, importance = (part[importance > 0] for part in (features, labels, importance))
    weights = np.zeros(len(priors))
    for _ in range(15):
        chances = 1 / (1 + np.exp(-features @ weights))
        gradient = features.T @ (importance * (chances - labels)) + RIDGE * (weights - priors)
        hessian = (features.T * importance * chances * (1 - chances)) @ features + RIDGE * np.eye(len(priors))
        weights -= np.linalg.solve(hessian, gradient)
    return weights


def fit(pages: list[Page]) -> None:
    names: list[str] = []
    examples = [example for page in pages if (example := example_of(page, names))]
    priors = np.array([PRIORS.get(name, 0) for name in names])
    wanted, unwanted = [], []
    for fold in range(FOLDS):
        weights = regression([each for at, each in enumerate(examples) if at % FOLDS != fold], priors)
        for example in examples[fold::FOLDS]:
            scores = example.features @ weights
            wanted += [scores[found].max() for found in example.wanted]
            unwanted += [scores[found].max() for found in example.unwanted]
    for lost in (WANTED_LOST / 2, WANTED_LOST, WANTED_LOST * 2):
        kept = np.mean(np.array(unwanted) >= np.quantile(wanted, lost))
        print(f"Of the snippets that reach the classifier: {lost:.1%} wanted lost, {kept:.1%} unwanted kept")
    weights = regression(examples, priors)
    weights[names.index("bias")] -= np.quantile(wanted, WANTED_LOST)
    rounded = dict(zip(names, weights.round(2).tolist(), strict=True))
    article.WEIGHTS_FILE.write_text(json.dumps(rounded, indent=2) + "\n")
