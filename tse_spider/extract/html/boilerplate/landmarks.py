"""Classifies a block as an ARIA landmark, by its tag, its role, or the words in its class and id."""

import re
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode


class Landmark(Enum):
    MAIN = auto()
    NAVIGATION = auto()  # declared by tag or role
    MENU = auto()  # suggested by a name, which content may have too
    FOOTER = auto()
    SIDE = auto()  # a header or a sidebar, which may hold content


_BY_TAG = {
    "main": Landmark.MAIN,
    "nav": Landmark.NAVIGATION,
    "search": Landmark.NAVIGATION,
    "footer": Landmark.FOOTER,
    "header": Landmark.SIDE,
    "aside": Landmark.SIDE,
}
_BY_ROLE = {
    "main": Landmark.MAIN,
    "navigation": Landmark.NAVIGATION,
    "search": Landmark.NAVIGATION,
    "menu": Landmark.NAVIGATION,
    "menubar": Landmark.NAVIGATION,
    "contentinfo": Landmark.FOOTER,
    "banner": Landmark.SIDE,
    "complementary": Landmark.SIDE,
}
_BY_NAME = {
    Landmark.NAVIGATION: re.compile("breadcrumb"),
    Landmark.MENU: re.compile(r"\bnav(?!al|y)|nav\b|menu|crumb|\bpager\b|pagination|toolbar|\bskip"),
    Landmark.FOOTER: re.compile(
        r"(?:^| )(?:(?:(?:site|page|main|global|print)[-.]?)?footer|cookie-?(?:banner|bar|consent))(?: |$)"
    ),
    Landmark.SIDE: re.compile(r"side-?bar|footer|header|masthead|banner|topbar"),
}
_BANNER_NAMES = frozenset(["header", "site-header", "masthead", "banner"])
_LONGEST_NAMES = 200


def landmark_of(node: LexborNode) -> Landmark | None:
    tag, attributes = node.tag, node.attributes
    if not attributes:
        return _BY_TAG.get(tag or "")
    names = attributes.get("class") or ""
    if tag == "aside" and "note" in names:
        return None
    if declared := _BY_ROLE.get(attributes.get("role") or "") or _BY_TAG.get(tag or ""):
        return declared
    if "id" in attributes and tag != "section":  # a section's id is made from its heading
        names = f"{names} {attributes['id']}"
    return _named(names[:_LONGEST_NAMES])


def is_banner(node: LexborNode) -> bool:
    """Whether the node is declared as the site's header. A wrapper named `has-header` is not."""
    attributes = node.attributes
    names = f"{attributes.get('id')} {attributes.get('class')} {attributes.get('role')}"
    return node.tag in ("header", "nav") or not _BANNER_NAMES.isdisjoint(names.lower().split())


@lru_cache(maxsize=4096)
def _named(names: str) -> Landmark | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", "-", names).lower()
    return next((kind for kind, pattern in _BY_NAME.items() if pattern.search(words)), None)
