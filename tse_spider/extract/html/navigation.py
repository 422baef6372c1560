"""Takes menus, breadcrumbs, sidebars and footers out of a page.

A tag, a name or a place only makes a block a suspect. It goes if it also reads like navigation, with
little text outside its links, and holds neither the page's main heading nor its main content.
"""

import re
from collections.abc import Mapping

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.elements import Elements, remaining
from tse_spider.extract.html.landmarks import Landmark, landmark_of
from tse_spider.extract.html.margins import Place, follows_heading, margins
from tse_spider.extract.html.regions import Region, ancestors, lineage

# The most characters outside links that each kind of navigation has.
_LABELS = 200  # of a menu: its captions, and the names of this page and its neighbours
_SMALL_PRINT = 600  # of a footer, or of anything outside the page's declared main content
_MENU_ITEM = 16  # characters, on average; the entries of a table of contents are longer
_MOST_SUSPECTS = 500  # those of a page that are measured, which bounds the time

_COPYRIGHT = re.compile(r"©|\(c\) *\d{4}|\bcopyright\W+\d{4}|all rights reserved", re.IGNORECASE)
_SENTENCE = re.compile(r"[^\W\d]{2}[.!?。]\s*(?:\0|$)")
_ARTICLE_PARTS = frozenset(["article", "section", "blockquote", "figure"])


class Navigation:
    """What was taken out of a page whose blocks are marked."""

    def __init__(self, link_texts: Mapping[int, str]) -> None:
        self.links: set[int] = set()  # by `mem_id`
        self._menus: list[Region] = []  # those that could be all that the page is for
        self._contents: list[Region] = []  # long ones under a heading
        self._link_texts = link_texts
        self._held_navigation: set[int] = set()
        self._main: LexborNode | None = None
        self._kept: set[int] = set()

    def take_from(self, elements: Elements) -> None:
        landmarks = [(node, kind) for node in elements.layout if (kind := landmark_of(node)) is not None]
        self._main = next((node for node, kind in landmarks if kind is Landmark.MAIN), None)
        self._kept = lineage(self._main) | lineage(_main_heading(elements))
        self._take_landmarks(landmarks)
        self._take_margins(elements)

    def _take_landmarks(self, landmarks: list[tuple[LexborNode, Landmark]]) -> None:
        measured = 0
        for node, kind in landmarks:
            if kind is Landmark.MAIN or node.parent is None or node.mem_id in self._kept:
                continue
            if (measured := measured + 1) > _MOST_SUSPECTS:
                return
            region = Region.of(node, self._link_texts)
            if self._landmark_is_navigation(node, kind, region):
                self._take(node, region, is_menu=kind is not Landmark.FOOTER)

    def _landmark_is_navigation(self, node: LexborNode, kind: Landmark, region: Region) -> bool:
        if region.plain > max(_SMALL_PRINT, region.linked):
            return False
        if kind is Landmark.FOOTER and not any(holder.tag in _ARTICLE_PARTS for holder in ancestors(node)):
            return True
        if self._is_outside_main(node):
            return kind is not Landmark.BORDER or node.tag == "aside" or bool(region.links)
        if kind is Landmark.NAVIGATION:
            return region.plain <= max(_LABELS, region.linked)
        if kind is Landmark.MENU and len(region.links) > 1 and not _SENTENCE.search(region.text):
            return region.plain <= max(_LABELS, region.linked)
        return len(region.links) > 1 and 4 * region.plain <= region.linked

    def _take_margins(self, elements: Elements) -> None:
        for node, place in margins(elements)[:_MOST_SUSPECTS]:
            if node.mem_id not in self._kept:
                region = Region.of(node, self._link_texts)
                if self._margin_is_navigation(node, place, region):
                    self._take(node, region, is_menu=place is not Place.END)

    def _margin_is_navigation(self, node: LexborNode, place: Place, region: Region) -> bool:
        count = len(region.links)
        is_link_list = count > 2 and 2 * region.plain <= region.linked
        if place is Place.START:
            is_banner = node.mem_id in self._held_navigation and region.plain <= _LABELS
            return is_link_list or is_banner or (count > 0 and region.plain == 0)
        if place is Place.END and region.plain <= _LABELS and _COPYRIGHT.search(region.text):
            return True
        is_menu = is_link_list and region.linked <= _MENU_ITEM * count
        return is_menu and (place is Place.BESIDE or node.css_first("li, dt, br, tr + tr") is None)

    def _is_outside_main(self, node: LexborNode) -> bool:
        return self._main is not None and self._main.mem_id not in lineage(node)

    def _take(self, node: LexborNode, region: Region, is_menu: bool) -> None:
        self.links.update(region.links)
        self._held_navigation |= lineage(node)
        if is_menu and not self._is_outside_main(node):
            self._menus.append(region)
            if region.linked > _LABELS and follows_heading(node):
                self._contents.append(region)
        node.decompose()

    def give_back_contents(self, length_of_text: int) -> str:
        """The marked text of the largest menu of a page that has little else to say: it is the content."""
        menus = self._menus if length_of_text == 0 else self._contents if length_of_text < _LABELS else []
        if not menus:
            return ""
        menu = max(menus, key=lambda region: region.linked + region.plain)
        self.links.difference_update(menu.links)
        return menu.text


def _main_heading(elements: Elements) -> LexborNode | None:
    """The first of the highest rank. Sidebars have captions, but rarely above the third."""
    ranked = (heading for heading in remaining(elements.headings) if heading.tag in ("h1", "h2"))
    return min(ranked, key=lambda heading: heading.tag or "", default=None)
