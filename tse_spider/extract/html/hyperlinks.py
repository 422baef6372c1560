"""The links of an HTML page, with their text."""

import re
from collections.abc import Set
from itertools import islice

from selectolax.lexbor import LexborNode

from tse_spider.extract.content import Link
from tse_spider.extract.html.controls import control_of
from tse_spider.extract.html.elements import Elements
from tse_spider.extract.links import LinkList
from tse_spider.extract.strings import BREAK, one_line

_LONGEST_TEXT = 2000  # with its indentation
_NODES_TO_AN_IMAGE = 24
_NOFOLLOW = re.compile(r"\bnofollow\b", re.IGNORECASE)
_PERMALINK_SIGNS = frozenset(["¶", "§", "#", "🔗", "⚓", "∞", "\u200b", "\uf0c1"])


class Hyperlinks:
    """Reads the links of a page whose blocks are marked, and removes permalink signs from its text."""

    def __init__(self, elements: Elements, links: LinkList) -> None:
        self.texts: dict[int, str] = {}  # each link's unchanged text, by `mem_id`
        self.to_editors: list[LexborNode] = []  # those whose address may open an editor
        self.within_page: list[LexborNode] = []
        self._links = links
        self._found: list[tuple[int, Link]] = []  # each with the `mem_id` of its element
        self._read_anchors(elements.anchors)
        for frame in elements.frames:
            if url := links.resolve(frame.attrs.sget("src")):
                self._found.append((frame.mem_id, Link(url, one_line(frame.attrs.sget("title")))))

    def _read_anchors(self, anchors: list[LexborNode]) -> None:
        resolve, texts, found = self._links.resolve, self.texts, self._found
        for anchor in anchors:
            attributes = anchor.attributes
            if (href := attributes.get("href")) is None:
                continue
            key, text = anchor.mem_id, anchor.text_lexbor()[:_LONGEST_TEXT]
            if url := resolve(href):
                label = one_line(text.replace(BREAK, " ")) or _label(anchor)
                nofollow = "rel" in attributes and bool(_NOFOLLOW.search(attributes["rel"] or ""))
                if "edit" in href:
                    self.to_editors.append(anchor)
                found.append(
                    (key, Link(url, label, False, nofollow, control_of(anchor, attributes, url, label)))
                )
            elif text.strip() in _PERMALINK_SIGNS:
                for sign in anchor.iter(include_text=True):  # the link itself may be the heading's anchor
                    sign.decompose()
                continue
            else:
                self.within_page.append(anchor)
            texts[key] = text

    def merged(self, in_navigation: Set[int]) -> LinkList:
        for key, link in self._found:
            link.navigation = key in in_navigation
        self._links.extend([link for _, link in self._found])
        return self._links


def _label(anchor: LexborNode) -> str:
    """The label of a link without text: its image's alt text, or its own title."""
    for node in islice(anchor.traverse(), _NODES_TO_AN_IMAGE):
        if node.tag in ("img", "area") and (alt := one_line(node.attrs.sget("alt"))):
            return alt
    return one_line(anchor.attrs.sget("aria-label") or anchor.attrs.sget("title"))
