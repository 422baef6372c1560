"""The elements of a page, grouped by what the reader does with them."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

_LAYOUT = "div main nav aside header footer section table ul ol menu form center search dialog"
_FLOW = (
    "p li dl dd tr blockquote address article figure figcaption caption details summary fieldset legend"
    " hgroup label option"
)
_PREFORMATTED = "pre xmp listing plaintext"
_HEADINGS = "h1 h2 h3 h4 h5 h6 dt"
BLOCK_TAGS = f"{_LAYOUT} {_FLOW} {_PREFORMATTED} {_HEADINGS} button"
_INVISIBLE = "style template noembed noframes select datalist textarea rp rt desc annotation-xml"


def tag_ids(tags: str) -> list[int]:
    """Lexbor's numbers for some standard tags, which are the same in every document."""
    document = LexborHTMLParser("")
    return [document.create_node(tag).tag_id for tag in tags.split()]


# One pass over the tree with this table is four times as fast as CSS selectors for the same tags.
_TAGS_OF_GROUP = {
    "layout": _LAYOUT,
    "flow": _FLOW,
    "invisible": _INVISIBLE,
    "breaks": "br hr",
    "cells": "td th",
    "preformatted": _PREFORMATTED,
    "headings": _HEADINGS,
    "buttons": "button",
    "anchors": "a area",
    "frames": "frame iframe",
    "images": "img",
    "foreign": "svg math",
    "inputs": "input",
    "times": "time",
    "scripts": "script",
    "noscripts": "noscript",
    "head": "title base meta link",
}
_GROUP_OF_TAG_ID = {tag: n for n, tags in enumerate(_TAGS_OF_GROUP.values()) for tag in tag_ids(tags)}


@dataclass(slots=True)
class Elements:
    """A page's elements by group, each list in document order."""

    layout: list[LexborNode] = field(default_factory=list)  # blocks that may be a menu or a footer
    flow: list[LexborNode] = field(default_factory=list)  # the other blocks
    invisible: list[LexborNode] = field(default_factory=list)
    breaks: list[LexborNode] = field(default_factory=list)
    cells: list[LexborNode] = field(default_factory=list)
    preformatted: list[LexborNode] = field(default_factory=list)
    headings: list[LexborNode] = field(default_factory=list)
    buttons: list[LexborNode] = field(default_factory=list)
    anchors: list[LexborNode] = field(default_factory=list)
    frames: list[LexborNode] = field(default_factory=list)
    images: list[LexborNode] = field(default_factory=list)
    foreign: list[LexborNode] = field(default_factory=list)
    times: list[LexborNode] = field(default_factory=list)
    inputs: list[LexborNode] = field(default_factory=list)
    scripts: list[LexborNode] = field(default_factory=list)
    noscripts: list[LexborNode] = field(default_factory=list)
    head: list[LexborNode] = field(default_factory=list)  # metadata elements, also those outside `head`


def group_elements(nodes: list[LexborNode]) -> Elements:
    groups: list[list[LexborNode]] = [[] for _ in _TAGS_OF_GROUP]
    number_of = _GROUP_OF_TAG_ID.get
    for node in nodes:
        if (number := number_of(node.tag_id)) is not None:
            groups[number].append(node)
    return Elements(**dict(zip(_TAGS_OF_GROUP, groups, strict=True)))


def remove(nodes: list[LexborNode]) -> None:
    """Take nodes out of the page. Afterwards neither they nor their descendants have a parent."""
    for node in nodes:
        node.decompose()


def remaining(nodes: list[LexborNode]) -> list[LexborNode]:
    """The nodes that have not been removed."""
    return [node for node in nodes if node.parent is not None]
