"""The blocks around a page's content, where menus and footers sit when nothing names them."""

from collections.abc import Iterator
from enum import Enum, auto

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.elements import Elements, remaining
from tse_spider.extract.html.regions import ancestors, size

_PROSE = 100  # characters
_HEADINGS = frozenset(["h1", "h2", "h3", "h4", "h5", "h6"])
_ANY_HEADING = ", ".join(sorted(_HEADINGS))
_CONTAINERS = frozenset(["div", "table", "tbody", "tr", "td", "ul", "center", "p", "address", "small"])
_NODES_A_BLOCK = 4  # itself, its two marks and the white space before it
_MOST_LEVELS = 24
_LAST_BLOCKS = 2  # a footer is often a row of links and a copyright line
_MOST_SIBLINGS = 12  # a page's frame has few parts; more are its content


class Place(Enum):
    START = auto()  # before the content
    BESIDE = auto()  # next to a block that holds prose, as a column is
    END = auto()  # last in the page


def margins(elements: Elements) -> list[tuple[LexborNode, Place]]:
    """No block in the result holds a later one."""
    headings = [heading for heading in remaining(elements.headings) if heading.tag != "dt"]
    landmarks = headings or _longest_block(elements)
    if not landmarks:
        return []
    first, last = _path_to(landmarks[0]), _path_to(landmarks[-1])
    return [
        *((block, Place.START) for block in _before(first, is_heading=bool(headings))),
        *((block, Place.BESIDE) for block in _beside(last)),
        *((block, Place.END) for block in _at_end(last)),
    ]


def follows_heading(node: LexborNode) -> bool:
    """Whether a heading is among the few blocks before it."""
    before = node.prev
    for _ in range(_NODES_A_BLOCK * _MOST_SIBLINGS):
        if before is None or before.tag in _HEADINGS:
            return before is not None
        before = before.prev
    return False


def _longest_block(elements: Elements) -> list[LexborNode]:
    blocks = remaining(elements.flow + elements.cells + elements.layout + elements.preformatted)
    return [max(blocks, key=lambda block: size(block.text(deep=False)))] if blocks else []


def _path_to(node: LexborNode) -> list[LexborNode]:
    """From a child of the body down to the node."""
    path = [node, *ancestors(node)]
    return path[-4::-1][:_MOST_LEVELS]  # without the document, `html` and `body`


def _siblings(node: LexborNode) -> list[LexborNode]:
    """The node and the elements beside it."""
    parent = node.parent
    return [] if parent is None else [child for child in parent.iter() if child.is_element_node]


def _before(path: list[LexborNode], is_heading: bool) -> Iterator[LexborNode]:
    """The blocks before the path, up to the first that holds prose."""
    for step in path:
        for block in _siblings(step)[:_MOST_SIBLINGS]:
            if block.mem_id == step.mem_id:
                break
            if block.tag == "p" and size(block.text(deep=False)) > _PROSE:
                return
            if block.tag in _CONTAINERS or (is_heading and block.tag == "a"):
                yield block


def _beside(path: list[LexborNode]) -> Iterator[LexborNode]:
    for step in path:
        siblings = _siblings(step)
        if len(siblings) > _MOST_SIBLINGS or any(block.tag in _HEADINGS for block in siblings):
            return  # what follows a heading is its text
        columns = [
            block
            for block in siblings
            if block.mem_id != step.mem_id and block.tag in _CONTAINERS and not block.css_first(_ANY_HEADING)
        ]
        if columns and step.tag != "p" and size(step.text()) > _PROSE:
            yield from columns


def _at_end(path: list[LexborNode]) -> Iterator[LexborNode]:
    for depth, step in enumerate(path):
        siblings = _siblings(step)
        if depth and any(block.tag in _HEADINGS for block in siblings):
            return
        blocks = [block for block in siblings if block.tag in _CONTAINERS or block.mem_id == step.mem_id]
        for block in blocks[: -_LAST_BLOCKS - 1 : -1]:
            if block.mem_id == step.mem_id:
                break
            yield block
        else:
            return
