"""Marks that keep a page's structure in its text.

They are put into the tree, lexbor joins all text in one call, and the result is split at the marks. Each
starts with NUL, which an HTML parser never leaves in text, so no page can forge one.
"""

from collections.abc import Callable

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.elements import Elements
from tse_spider.extract.strings import BREAK

SECTION_START = "\0s"
HEADING_END = "\0e"

# Cython would choose among the overloads at each call, which takes as long as the insertion.
insert_before: Callable[[LexborNode, bytes], None] = LexborNode.insert_before["bytes"]  # type: ignore[index]
insert_after: Callable[[LexborNode, bytes], None] = LexborNode.insert_after["bytes"]  # type: ignore[index]


def mark_blocks(root: LexborNode, elements: Elements) -> None:
    """Insert a `BREAK` around each block, and a space before each cell and image."""
    mark = BREAK.encode()
    for blocks in (
        elements.layout,
        elements.flow,
        elements.preformatted,
        elements.headings,
        elements.buttons,
    ):
        for block in blocks:
            insert_before(block, mark)
            insert_after(block, mark)
    for line_break in elements.breaks:
        insert_before(line_break, mark)
    labels = root.css("text, annotation") if elements.foreign else []
    for spaced in (elements.cells, elements.images, labels):
        for node in spaced:
            insert_before(node, b" ")
