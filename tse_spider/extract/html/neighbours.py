"""What stands beside a node in a page whose blocks are marked."""

import re
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.boilerplate.regions import ancestors, lineage
from tse_spider.extract.strings import BREAK

HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
MOST_SIBLINGS = 12  # a page's frame has few parts; more are its content
_NODES_A_BLOCK = 4  # itself, its two marks and the white space before it
_WORD = re.compile(r"(?<!\0)\w")  # a mark's letter is none


def siblings(node: LexborNode) -> Iterator[LexborNode]:
    """The node and the elements beside it."""
    parent = node.parent
    return filter(attrgetter("is_element_node"), () if parent is None else parent.iter())


def _nodes_before(node: LexborNode, most: int) -> Iterator[LexborNode]:
    """The nearest first."""
    before = node.prev
    while before is not None and (most := most - 1) >= 0:
        yield before
        before = before.prev


def _nodes_after(node: LexborNode, most: int) -> Iterator[LexborNode]:
    after = node.next
    while after is not None and (most := most - 1) >= 0:
        yield after
        after = after.next


def element_after(node: LexborNode) -> LexborNode | None:
    """The next one beside it that is not a rule."""
    near = _nodes_after(node, 2 * _NODES_A_BLOCK)
    return next((after for after in near if after.is_element_node and after.tag != "hr"), None)


def follows_heading(node: LexborNode) -> bool:
    """Whether a heading is among the few blocks before it."""
    return any(before.tag in HEADINGS for before in _nodes_before(node, _NODES_A_BLOCK * MOST_SIBLINGS))


def is_introduced(node: LexborNode) -> bool:
    """Whether a heading or a colon comes just before it, as before a list that belongs to the text."""
    for before in _nodes_before(node, 2 * _NODES_A_BLOCK):
        if before.tag == "hr":
            break
        if before.tag in HEADINGS:
            return True
        if text := before.text().replace(BREAK, "").rstrip():
            return text.endswith((":", "\N{FULLWIDTH COLON}"))
    return False


def is_among_words(link: LexborNode) -> bool:
    texts = (node.text_content for node in (link.prev, link.next) if node is not None and node.is_text_node)
    return any(_WORD.search(text or "") for text in texts)


def precedes(node: LexborNode, other: LexborNode) -> bool:
    """Whether it comes first, in the page's frame."""
    holders = lineage(other)
    while node.parent is not None and node.parent.mem_id not in holders:
        node = node.parent
    return any(step.mem_id in holders for step in (node, *_nodes_after(node, _NODES_A_BLOCK * MOST_SIBLINGS)))


def blocks_around(heading: LexborNode, banner: LexborNode) -> list[LexborNode]:
    """The other parts of the banner that holds a heading."""
    blocks: list[LexborNode] = []
    for step in [heading, *ancestors(heading)]:
        if step.mem_id == banner.mem_id:
            break
        blocks += (block for block in islice(siblings(step), MOST_SIBLINGS) if block.mem_id != step.mem_id)
    return blocks
