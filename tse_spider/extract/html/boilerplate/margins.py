"""Finds the blocks around a page's content, where unnamed menus and footers usually are."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.boilerplate.regions import size
from tse_spider.extract.html.elements import Elements, remaining
from tse_spider.extract.html.tree import (
    HEADINGS,
    MAX_SIBLINGS,
    ancestors,
    element_after,
    is_among_words,
    siblings,
)
from tse_spider.extract.strings import BREAK

_PROSE = 100  # characters
_ANY_HEADING = ", ".join(sorted(HEADINGS))
_CONTAINERS = frozenset(
    ["div", "header", "table", "tbody", "tr", "td", "ul", "center", "p", "address", "small"]
)
_MAX_LEVELS = 24
_LAST_BLOCKS = 2  # a footer is often a row of links and a copyright line


class Place(Enum):
    START = auto()  # before the content
    UNDER = auto()  # just under the first heading, which may be the site's name
    BESIDE = auto()  # next to a block that holds prose, as a column is
    END = auto()  # last in the page


class Margins(NamedTuple):
    blocks: list[tuple[LexborNode, Place]]  # no block contains a later one
    longest: int | None  # the size of the block that was taken for the content; None if headings show it


def margins(elements: Elements) -> Margins:
    headings = [heading for heading in remaining(elements.headings) if heading.tag != "dt"]
    content = headings or _longest_block(elements)
    if not content:
        return Margins([], None)
    first, last = _path_to(content[0]), _path_to(content[-1])
    blocks = [
        *((block, Place.UNDER) for heading in headings[:1] for block in _bar_under(heading)),
        *((block, Place.START) for block in _before(first, is_heading=bool(headings))),
        *((block, Place.BESIDE) for block in _beside(last)),
        *((block, Place.END) for block in _at_end(last)),
    ]
    return Margins(blocks, None if headings else size(content[0].text_lexbor()))


def _longest_block(elements: Elements) -> list[LexborNode]:
    blocks = remaining(elements.flow + elements.cells + elements.layout + elements.preformatted)
    return [max(blocks, key=lambda block: size(block.text(deep=False)))] if blocks else []


def _path_to(node: LexborNode) -> list[LexborNode]:
    """The elements from a child of `body` down to the node."""
    path = [node, *ancestors(node)]
    return path[-4::-1][:_MAX_LEVELS]  # without the document, `html` and `body`


def _before(path: list[LexborNode], is_heading: bool) -> Iterator[LexborNode]:
    """The blocks before the path, up to the first that holds prose."""
    for step in path:
        for block in islice(siblings(step), MAX_SIBLINGS):
            if block.mem_id == step.mem_id:
                break
            if block.tag == "p" and size(block.text(deep=False)) > _PROSE:
                return
            if block.tag in _CONTAINERS or (is_heading and block.tag == "a" and not is_among_words(block)):
                yield block


def _bar_under(heading: LexborNode) -> Iterator[LexborNode]:
    block = element_after(heading)
    if block is not None and block.tag in _CONTAINERS and "|" in block.text(deep=False):
        yield block


def _beside(path: list[LexborNode]) -> Iterator[LexborNode]:
    for step in path:
        row = list(islice(siblings(step), MAX_SIBLINGS + 1))
        if len(row) > MAX_SIBLINGS or _has_heading(row):
            return  # what follows a heading is its text
        columns = [block for block in row if block.mem_id != step.mem_id and block.tag in _CONTAINERS]
        if columns and step.tag != "p" and _starts_with_prose(step):
            yield from (block for block in columns if not block.css_first(_ANY_HEADING))


def _has_heading(row: list[LexborNode]) -> bool:
    return not HEADINGS.isdisjoint([block.tag for block in row])


def _starts_with_prose(block: LexborNode) -> bool:
    """The block may be most of the page, so only its first text is read."""
    start, most = "", 0  # `most` is at least the size of `start`, and is quicker to count
    for node in block.traverse(include_text=True):
        if text := node.text_content:
            start += text
            most += 0 if text == BREAK else len(text.strip(" \n"))
            if most > _PROSE and (most := size(start[: 40 * _PROSE])) > _PROSE:
                return True
            if len(start) >= 40 * _PROSE:
                break
    return False


def _at_end(path: list[LexborNode]) -> Iterator[LexborNode]:
    for depth, step in enumerate(path):
        row = list(siblings(step))
        if depth and _has_heading(row):
            return
        blocks = [block for block in row if block.tag in _CONTAINERS or block.mem_id == step.mem_id]
        for block in blocks[: -_LAST_BLOCKS - 1 : -1]:
            if block.mem_id == step.mem_id:
                break
            yield block
        else:
            return
