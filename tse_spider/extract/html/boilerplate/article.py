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
    bits,
    features_of,
    read_blocks,
)
from tse_spider.extract.strings import BREAK

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())

_MIN_PROSE = 40  # characters; a page with less is a list, a table or a form, and no article
_MIN_PROSE_UNDECLARED = 300  # the same for a page that does not call itself an article
_BESIDE_TEXT = bits("side footer teaser related share promotion advert byline form footer_tag")
_POST_DEPTH = 6  # elements between a post and its text
_MAX_POSTS = 200
_RUNNING_TEXT = bits("paragraph item term cell")
_TECHNICAL = bits("code term")
_CAPTION = bits("caption figure")
_LONG = 80  # characters
_SURE = 1.0  # main text scores above 0, and by this much more if it is short; a caption by half of it
_CERTAIN = -2.5  # a score below this is boilerplate on any page, except in running text
_COMMENTS = bits("comment discussion")
_SIDEBAR = bits("side aside related teaser")


def find_surroundings(body: LexborNode, heading: LexborNode | None, is_article: bool) -> Iterator[LexborNode]:
    """The nodes that are not main text, in document order. `is_article`: the page declares itself one."""
    least_prose = _MIN_PROSE if is_article else _MIN_PROSE_UNDECLARED
    blocks = read_blocks(body, least_prose)
    if blocks is None or (layout := Layout(blocks, heading)).total < least_prose:
        return
    rows = np.flatnonzero(layout.lengths)
    scores = score(layout, rows)
    is_main = _is_main(layout, rows, scores, is_article)
    kept = np.zeros(len(layout.lengths))
    kept[rows[is_main]] = 1
    holds_main = (layout.subtree_sums(kept) > 0) | layout.trunk
    has_text = layout.subtree_sums(layout.lengths) > 0
    outermost = ~holds_main & holds_main[layout.parents] & has_text
    for block in np.flatnonzero(outermost | (holds_main & (kept == 0) & (layout.lengths > 0))):
        node = layout.blocks.nodes[block]
        yield from [node] if outermost[block] else _inline_children(node)


def _is_main(layout: Layout, rows: NDArray[np.int64], scores: Numbers, is_article: bool) -> NDArray[np.bool_]:
    hints, is_plain = layout.hints[rows], _is_plain_text(layout)[rows]
    # In a manual or a ticket, short lines, lists of links and captions matter.
    is_technical = (layout.hints[layout.inside(layout.core)] & _TECHNICAL).any()
    is_long = layout.lengths[rows] >= _LONG
    is_main = scores > _SURE * ((~is_long).astype(int) + (hints & _CAPTION > 0) * 0.5) * (not is_technical)
    is_main |= _is_protected(layout, is_article)[rows] | (is_plain & (scores > _CERTAIN / 2))
    if is_technical or not is_article:
        has_side_notes = is_technical and not is_article
        suspect = _BESIDE_TEXT & ~BIT["side"] if has_side_notes else _BESIDE_TEXT
        suspect |= 0 if is_technical else _CAPTION
        is_running = (hints & _RUNNING_TEXT > 0) & (is_technical | (scores > 1.5 * _CERTAIN))
        is_main |= (
            layout.inside(layout.article)[rows] & (hints & suspect == 0) & ((scores > _CERTAIN) | is_running)
        )
    is_heading = (
        (hints & BIT["heading"] > 0) & (rows > layout.heading) & (is_technical | (scores > _CERTAIN + _SURE))
    )
    is_main[:-1] |= is_heading[:-1] & is_main[1:]  # it heads main text
    return np.asarray(is_main)


def score(layout: Layout, rows: NDArray[np.int64]) -> Numbers:
    features = features_of(layout, rows)
    scores: Numbers = np.array([WEIGHTS[name] for name in features]) @ np.array([*features.values()], float)
    return scores


def _is_protected(layout: Layout, is_article: bool) -> NDArray[np.bool_]:
    """The main heading, code, and the posts of a discussion. Only an article's comments may be left out."""
    is_discussion = not is_article or layout.trunk_hints & _COMMENTS
    is_protected = (layout.hints & BIT["code"] > 0) | (layout.inside(layout.heading) & (layout.heading > 0))
    if is_discussion:
        is_protected |= (layout.hints & _COMMENTS > 0) & (layout.hints & _SIDEBAR == 0)
    for post in _other_posts(layout):
        is_protected |= layout.inside(post)
    return is_protected


def _is_plain_text(layout: Layout) -> NDArray[np.bool_]:
    """The paragraphs, items and cells of the core that have few links and no suspect name."""
    is_plain = (layout.hints & _RUNNING_TEXT > 0) & (
        layout.hints & ~(_RUNNING_TEXT | bits("body article")) == 0
    )
    return np.asarray(is_plain & layout.inside(layout.core) & (2 * layout.linked < layout.lengths))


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
