"""Classifies a block as an ARIA landmark, by its tag, its role, or the words in its class and id."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.boilerplate.names import HINT, LONGEST_NAMES, hints_in, joined_names, names_of


class Landmark(Enum):
    MAIN = auto()
    NAVIGATION = auto()  # declared by tag or role
    MENU = auto()  # suggested by a name, which content may have too
    FOOTER = auto()
    SIDE = auto()  # a header or a sidebar, which may hold content
    DIALOG = auto()
    FORM = auto()


class NamedBlock(NamedTuple):
    node: LexborNode
    landmark: Landmark | None
    hints: int


_BY_TAG: dict[str | None, Landmark] = {
    "main": Landmark.MAIN,
    "nav": Landmark.NAVIGATION,
    "search": Landmark.NAVIGATION,
    "footer": Landmark.FOOTER,
    "header": Landmark.SIDE,
    "aside": Landmark.SIDE,
    "dialog": Landmark.DIALOG,
    "form": Landmark.FORM,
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
    "dialog": Landmark.DIALOG,
    "alertdialog": Landmark.DIALOG,
}
_SITE_FOOTER = re.compile(r"(?:^| )(?:(?:site|page|main|global|print)[-._]?)?footer(?: |$)", re.IGNORECASE)
_SIDE = HINT["side"] | HINT["header"] | HINT["footer"]
_NAVIGATION = HINT["breadcrumb"] | HINT["menu"] | _SIDE
_TELLING = hints_in("consent share related promo advert respond comment teaser")
_BANNER_NAMES = frozenset(["header", "site-header", "masthead", "banner"])


def named_blocks(blocks: list[LexborNode]) -> list[NamedBlock]:
    """The blocks that are landmarks, or whose names suggest boilerplate."""
    named = []
    for node in blocks:
        attributes = node.attributes
        name = attributes.get("id") if (tag := node.tag) != "section" or "class" in attributes else None
        if kind := _classify(
            tag,
            (attributes.get("class") or "")[:LONGEST_NAMES],
            name and name[:LONGEST_NAMES],
            attributes.get("role"),
        ):
            named.append(NamedBlock(node, *kind))
    return named


@lru_cache(maxsize=1 << 14)
def _classify(
    tag: str | None, classes: str | None, name: str | None, role: str | None
) -> tuple[Landmark | None, int] | None:
    hints = hints_in(names := joined_names(tag, classes, name))
    landmark = _BY_ROLE.get(role or "") or _BY_TAG.get(tag)
    if landmark is None and hints & _NAVIGATION:
        landmark = _suggested(names, hints)
    elif landmark is Landmark.SIDE and "note" in names:  # a footnote in an `aside`
        return None
    elif landmark is Landmark.FOOTER and hints & HINT["teaser"]:  # of a card, and not of the page
        landmark = Landmark.SIDE
    return (landmark, hints) if landmark is not None or hints & _TELLING else None


def _suggested(names: str, hints: int) -> Landmark:
    if hints & HINT["breadcrumb"]:
        return Landmark.NAVIGATION
    if hints & HINT["menu"]:
        return Landmark.MENU
    return Landmark.FOOTER if _SITE_FOOTER.search(names) else Landmark.SIDE


def is_banner(node: LexborNode) -> bool:
    """Whether the node is declared as the site's header. A wrapper named `has-header` is not."""
    names = f"{names_of(node)} {node.attrs.sget('role')}"
    return node.tag in ("header", "nav") or not _BANNER_NAMES.isdisjoint(names.lower().split())
