"""Finds the blocks around and inside an article that are not part of it: teasers, sidebars, bylines.

A logistic regression scores each block. `python -m bench main_text --fit` makes its weights. Rules overrule
it where a wrong guess would lose content.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborNode

from tse_spider.extract.html.boilerplate.features import (
    BIT,
    BLOCKS,
    Layout,
    Numbers,
    features_of,
    read_blocks,
)
from tse_spider.extract.strings import BREAK

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())  # a block with a positive sum is main text

_MIN_PROSE = 150  # characters; a page with less is a list, a table or a form, and no article
_MIN_PROSE_UNDECLARED = 400  # the same for a page that does not call itself an article
_BESIDE_TEXT = sum(
    BIT[hint] for hint in ["side", "footer", "teaser", "related", "share", "promotion", "advert", "byline"]
)
_POST_DEPTH = 6  # elements between a post and its text
_MAX_POSTS = 200
_COMMENTS = BIT["comment"] | BIT["discussion"]


def find_surroundings(body: LexborNode, heading: LexborNode | None, is_article: bool) -> Iterator[LexborNode]:
    """The nodes that are not main text, in document order. `is_article`: the page declares itself one."""
    layout = Layout(read_blocks(body), heading)
    if layout.total < (_MIN_PROSE if is_article else _MIN_PROSE_UNDECLARED):
        return
    rows = np.flatnonzero(layout.lengths)
    is_main = (score(layout, rows) > 0) | _is_protected(layout, rows, is_article)
    is_heading = layout.hints[rows] & BIT["heading"] > 0
    is_main[:-1] |= is_heading[:-1] & is_main[1:] & (rows[:-1] > layout.heading)  # it heads main text
    kept = np.zeros(len(layout.lengths))
    kept[rows[is_main]] = 1
    holds_main = (layout.subtree_sums(kept) > 0) | layout.trunk
    has_text = layout.subtree_sums(layout.lengths) > 0
    outermost = ~holds_main & holds_main[layout.parents] & has_text
    for block in np.flatnonzero(outermost | (holds_main & (kept == 0) & (layout.lengths > 0))):
        node = layout.blocks.nodes[block]
        yield from [node] if outermost[block] else _inline_children(node)


def score(layout: Layout, rows: NDArray[np.int64]) -> Numbers:
    features = features_of(layout, rows)
    scores: Numbers = np.array([WEIGHTS[name] for name in features]) @ np.array([*features.values()], float)
    return scores


def _is_protected(layout: Layout, rows: NDArray[np.int64], is_article: bool) -> NDArray[np.bool_]:
    """The main heading, code, and the posts of a discussion. Only an article's comments may be left out."""
    is_discussion = not is_article or layout.trunk_hints & _COMMENTS
    protected = BIT["code"] | (_COMMENTS if is_discussion else 0)
    is_protected = (layout.hints & protected > 0) | (layout.inside(layout.heading) & (layout.heading > 0))
    for post in _other_posts(layout):
        is_protected |= layout.inside(post)
    if not is_article:  # it may be a manual or a ticket, where short lines, lists and captions matter
        is_protected |= layout.inside(layout.article) & (layout.hints & _BESIDE_TEXT == 0)
    return is_protected[rows]


def _other_posts(layout: Layout) -> Iterator[int]:
    """The blocks that stand beside the core and share with it a class such as `post`, as on a forum."""
    nodes = layout.blocks.nodes
    for block in np.flatnonzero(layout.trunk)[-_POST_DEPTH:]:
        if names := {name for name in nodes[block].attrs.sget("class").split() if name.endswith("post")}:
            for sibling in np.flatnonzero(layout.parents == layout.parents[block])[:_MAX_POSTS]:
                if sibling != block and not names.isdisjoint(nodes[sibling].attrs.sget("class").split()):
                    yield int(sibling)


def _inline_children(block: LexborNode) -> list[LexborNode]:
    """The nodes that make the block's own text."""
    children = (child for child in block.iter(include_text=True) if child.tag_id not in BLOCKS)
    return [child for child in children if not child.is_comment_node and BREAK not in child.text_lexbor()]
