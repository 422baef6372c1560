"""Hash routes in a rendered page: which of its links name a place in it, and which anchors lead there."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from search.document import Section
from tse_spider.protocols.urls import canonical, without_route

# A route that ends in the id of an element: `#/guide?id=install`, or `#/guide#install`.
_TO_ELEMENT = re.compile(r"(.*#[/!].*?)(?:[?&]\w+=|#)([^&=#]+)")


class Routes:
    """Turns each link to a place in the page into a plain fragment."""

    def __init__(self, url: str, base: str, root: LexborNode, anchors: list[LexborNode]) -> None:
        self._fragments: dict[str, str] = {}  # by the id that each leads to
        self._is_routed = "#" in url
        ids: set[str | None] = set()
        for anchor in anchors:
            if "#/" not in (href := anchor.attrs.sget("href")) and "#!" not in href:
                continue
            self._is_routed |= href.startswith("#")
            if not (match := _TO_ELEMENT.fullmatch(href)):
                continue
            ids = ids or {node.id for node in root.css("[id]")}
            name, target = unquote(match[2]), canonical(match[1], base)
            if name in ids and target and _is_same_page(target, url):
                self._fragments[name] = unquote(href.partition("#")[2])
                anchor.attrs["href"] = "#"

    def set_anchors(self, sections: list[Section]) -> None:
        """A router takes a plain fragment for another route, so only the page's own links are safe."""
        if self._is_routed:
            for section in sections:
                section.anchor = self._fragments.get(section.anchor, "")


def _is_same_page(target: str, url: str) -> bool:
    return target == url or (url.startswith((f"{target}?", f"{target}#")) and target != without_route(target))
