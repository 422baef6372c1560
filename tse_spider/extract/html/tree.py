"""Finds a node's ancestors and neighbours, in a tree whose blocks are marked (see `marks`)."""

import re
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter

from selectolax.lexbor import LexborNode

from tse_spider.extract.strings import BREAK

HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
MAX_SIBLINGS = 12  # a page's layout has few blocks side by side; longer rows are content
_NODES_A_BLOCK = 4  # the element, its two marks and the white space before it
_WORD = re.compile(r"(?<!\0)\w")  # but not the letter of a mark
_is_element = attrgetter("is_element_node")


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """The node's ancestors, the nearest first."""
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def lineage(node: LexborNode | None) -> set[int]:
    """The `mem_id` of a node and of its ancestors."""
    keys = set()
    while node is not None:
        keys.add(node.mem_id)
        node = node.parent
    return keys


def siblings(node: LexborNode) -> Iterator[LexborNode]:
    """The child elements of the node's parent, including the node."""
    parent = node.parent
    return filter(_is_element, () if parent is None else parent.iter())


def nodes_before(node: LexborNode, most: int) -> Iterator[LexborNode]:
    before = node.prev
    while before is not None and (most := most - 1) >= 0:
        yield before
        before = before.prev


def nodes_after(node: LexborNode, most: int) -> Iterator[LexborNode]:
    after = node.next
    while after is not None and (most := most - 1) >= 0:
        yield after
        after = after.next


def element_after(node: LexborNode) -> LexborNode | None:
    """The next sibling element other than `hr`."""
    near = nodes_after(node, 2 * _NODES_A_BLOCK)
    return next((after for after in near if after.is_element_node and after.tag != "hr"), None)


def follows_heading(node: LexborNode) -> bool:
    """Whether a heading is among the few blocks before the node."""
    return any(before.tag in HEADINGS for before in nodes_before(node, _NODES_A_BLOCK * MAX_SIBLINGS))


def is_introduced(node: LexborNode) -> bool:
    """Whether a heading or a colon comes just before the node, as before a list that belongs to the text."""
    for before in nodes_before(node, 2 * _NODES_A_BLOCK):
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
    """Whether `node` comes before `other`. Only the nearest siblings are examined."""
    around_other = lineage(other)
    while node.parent is not None and node.parent.mem_id not in around_other:
        node = node.parent
    return any(
        step.mem_id in around_other for step in (node, *nodes_after(node, _NODES_A_BLOCK * MAX_SIBLINGS))
    )


def blocks_around(heading: LexborNode, banner: LexborNode) -> list[LexborNode]:
    """The blocks of a banner that do not hold its heading."""
    blocks: list[LexborNode] = []
    for step in [heading, *ancestors(heading)]:
        if step.mem_id == banner.mem_id:
            break
        blocks += (block for block in islice(siblings(step), MAX_SIBLINGS) if block.mem_id != step.mem_id)
    return blocks
