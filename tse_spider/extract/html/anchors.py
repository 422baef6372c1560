"""Finds the URL fragment that leads to a heading."""

import re
from itertools import islice
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from tse_spider.extract.strings import BREAK, MAX_LABEL_LENGTH

_MAX_NODES = 12  # examined in a heading, and before it
_NEAR_ANCESTORS = 4  # a title is often wrapped a few times inside its section
_MAX_ANCESTORS = 32
_FRAGMENT = re.compile(rf"#(?![/!]|index-)(.{{1,{MAX_LABEL_LENGTH}}})")  # and no hash route
_BLOCK_TAGS = "body main article section div p ul ol li dl dd table td blockquote hr"
_BLOCKS = frozenset(_BLOCK_TAGS.split())


def anchors_of(headings: list[LexborNode]) -> list[str]:
    """Each heading's anchor: its id or one inside it, else its permalink's, else the nearest around it."""
    known: dict[int, str] = {}
    return [_name_inside(each) or _permalink(each) or _name_around(each, 0, known) for each in headings]


def _permalink(heading: LexborNode) -> str:
    """The target of a link without text in a heading. Of a section's many ids, its author chose that one."""
    for node in islice(heading.iter(), _MAX_NODES):
        if node.tag == "a" and _is_empty(node) and (target := _FRAGMENT.fullmatch(node.attrs.sget("href"))):
            return unquote(target[1])
    return ""


def block_anchors(anchors: list[LexborNode]) -> list[tuple[LexborNode, str]]:
    """The named `a` elements that start a block, with their names."""
    return [(node, name) for node in anchors if (name := _name(node)) and _starts_block(node)]


def _starts_block(node: LexborNode) -> bool:
    parent = node.parent
    if parent is None or parent.tag not in _BLOCKS:
        return False
    before = node.prev
    for _ in range(_MAX_NODES):
        if before is None or before.text_content == BREAK or before.tag in _BLOCKS:
            return True
        if not (before.is_empty_text_node or before.is_comment_node or _is_empty(before)):
            break
        before = before.prev
    return False


def _name_around(node: LexborNode, level: int, known: dict[int, str]) -> str:
    """The nearest anchor before or around the node. `known` caches it for each ancestor."""
    if level < _NEAR_ANCESTORS and (name := _name_just_before(node)):
        return name
    parent = node.parent
    if parent is None or parent.tag == "body" or level == _MAX_ANCESTORS:
        return ""
    if (key := parent.mem_id) not in known:
        known[key] = _name(parent) or _name_around(parent, level + 1, known)
    return known[key]


def _name(node: LexborNode) -> str:
    name = node.id or (node.attributes.get("name") if node.tag == "a" else None)
    if not name or len(name) > MAX_LABEL_LENGTH or _marks_index_entry(node, name):
        return ""
    return name


def _marks_index_entry(node: LexborNode, name: str) -> bool:
    """Whether the id marks an index entry. These are renumbered by each edition, so links to them break."""
    return name.startswith("index-") or "indexterm" in (node.attributes.get("class") or "")


def _name_inside(node: LexborNode) -> str:
    if name := _name(node):
        return name
    for inner in islice(node.traverse(), 1, _MAX_NODES):
        if name := _name(inner):
            return name
    return ""


def _name_just_before(node: LexborNode) -> str:
    """The name of an empty element that only white space separates from the node."""
    before = node.prev
    for _ in range(_MAX_NODES):
        if before is None:
            break
        if (text := before.text_content) is not None:
            if text != BREAK and not text.isspace():
                break
        elif before.is_element_node:
            if before.tag not in ("a", "span", "p") or not _is_empty(before):
                break
            if name := _name_inside(before):
                return name
        before = before.prev
    return ""


def _is_empty(node: LexborNode) -> bool:
    for count, inner in enumerate(node.traverse(include_text=True, skip_empty=True), start=1):
        if inner.is_text_node or count == _MAX_NODES:
            return False
    return True
