"""The URL fragment that leads to a heading."""

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.marks import BREAK
from tse_spider.extract.words import MAX_LABEL_LENGTH

_MOST_NODES_BEFORE = 8
_NEAR_ANCESTORS = 4  # a title is often wrapped a few times inside its section
_EMPTY_MARKERS = ("a", "span", "p", "div")


def anchor_of(heading: LexborNode) -> str:
    """The heading's id, else one in it, else the nearest that is just before it or encloses it."""
    if name := _name(heading) or _name_inside(heading):
        return name
    node, level = heading, 0
    while (parent := node.parent) is not None and node.tag != "body":
        if level < _NEAR_ANCESTORS and (name := _name_just_before(node)):
            return name
        if parent.tag != "body" and (name := _name(parent)):
            return name
        node, level = parent, level + 1
    return ""


def _name(node: LexborNode) -> str:
    name = node.id or (node.attrs.get("name") if node.tag == "a" else None)
    if not name or len(name) > MAX_LABEL_LENGTH or _marks_index_entry(node, name):
        return ""
    return name


def _marks_index_entry(node: LexborNode, name: str) -> bool:
    """Such marks are numbered anew by each edition, so a link to one does not last."""
    return name.startswith("index-") or "indexterm" in node.attrs.sget("class")


def _name_inside(node: LexborNode) -> str:
    for inner in node.css("[id], a[name]"):
        if name := _name(inner):
            return name
    return ""


def _name_just_before(node: LexborNode) -> str:
    """The name of an empty element that only white space separates from the node."""
    before = node.prev
    for _ in range(_MOST_NODES_BEFORE):
        if before is None or (before.is_element_node and before.tag not in _EMPTY_MARKERS):
            break
        if before.text().replace(BREAK, "").strip():
            break
        if before.is_element_node and (name := _name_inside(before)):
            return name
        before = before.prev
    return ""
