"""What stands beside a node in a page whose blocks are marked."""

import re
from collections.abc import Iterator
from itertools import islice
from operator import attrgetter

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.regions import ancestors, lineage
from tse_spider.extract.words import BREAK

HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
MOST_SIBLINGS = 12  # a page's frame has few parts; more are its content
_NODES_A_BLOCK = 4  # itself, its two marks and the white space before it
_WORD = re.compile(r"(?<!\0)\w")  # a mark's letter is none


def siblings(node: LexborNode) -> Iterator[LexborNode]:
    """The node and the elements beside it."""
    parent = node.parent
    return filter(attrgetter("is_element_node"), () if parent is None else parent.iter())


def element_after(node: LexborNode) -> LexborNode | None:
    """The next one beside it that is not a rule."""
    after = node.next
    for _ in range(2 * _NODES_A_BLOCK):
        if after is None or (after.is_element_node and after.tag != "hr"):
            return after
        after = after.next
    return None


def follows_heading(node: LexborNode) -> bool:
    """Whether a heading is among the few blocks before it."""
    before = node.prev
    for _ in range(_NODES_A_BLOCK * MOST_SIBLINGS):
        if before is None or before.tag in HEADINGS:
            return before is not None
        before = before.prev
    return False


def is_introduced(node: LexborNode) -> bool:
    """Whether a heading or a colon comes just before it, as before a list that belongs to the text."""
    before = node.prev
    for _ in range(2 * _NODES_A_BLOCK):
        if before is None or before.tag == "hr":
            break
        if before.tag in HEADINGS:
            return True
        if text := (before.text() or "").replace(BREAK, "").rstrip():
            return text.endswith((":", "\N{FULLWIDTH COLON}"))
        before = before.prev
    return False


def is_among_words(link: LexborNode) -> bool:
    texts = (node.text_content for node in (link.prev, link.next) if node is not None and node.is_text_node)
    return any(_WORD.search(text or "") for text in texts)


def precedes(node: LexborNode, other: LexborNode) -> bool:
    """Whether it comes first, in the page's frame."""
    holders = lineage(other)
    after: LexborNode | None = node
    while after is not None and after.parent is not None and after.parent.mem_id not in holders:
        after = after.parent
    for _ in range(_NODES_A_BLOCK * MOST_SIBLINGS):
        if after is None or after.mem_id in holders:
            return after is not None
        after = after.next
    return False


def blocks_around(heading: LexborNode, banner: LexborNode) -> list[LexborNode]:
    """The other parts of the banner that holds a heading."""
    blocks: list[LexborNode] = []
    for step in [heading, *ancestors(heading)]:
        if step.mem_id == banner.mem_id:
            break
        blocks += (block for block in islice(siblings(step), MOST_SIBLINGS) if block.mem_id != step.mem_id)
    return blocks
