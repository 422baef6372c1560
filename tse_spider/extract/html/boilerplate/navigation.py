"""Removes menus, breadcrumbs, sidebars and footers from a page.

A tag, a name or a place only makes a block a candidate. It is removed if it also has a high link density,
and holds neither the page's main heading nor its main content.
"""

import re
from collections.abc import Mapping

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.boilerplate.landmarks import Landmark, NamedBlock, is_banner
from tse_spider.extract.html.boilerplate.margins import Place, margins
from tse_spider.extract.html.boilerplate.regions import Region
from tse_spider.extract.html.elements import Elements, remaining
from tse_spider.extract.html.tree import (
    ancestors,
    blocks_around,
    follows_heading,
    is_introduced,
    lineage,
    precedes,
)

# The most characters outside links that each kind of navigation has.
_LABELS = 200  # of a menu: its captions, and the names of this page and its neighbours
_SMALL_PRINT = 600  # of a footer, or of anything outside the page's declared main content
_LEGAL_NOTICE = 2000  # of a footer that claims a copyright
_MAX_CANDIDATES = 500  # measured on one page, which bounds the time

_COPYRIGHT = re.compile(r"©|\(c\) *\d{4}|\bcopyright\W+\d{4}|all rights reserved", re.IGNORECASE)
_SENTENCE = re.compile(r"[.!?。](?<=[^\W\d]{2}.)\s*(?:\0|$)")  # starts at the stop, which is quick to find
_ROWS = "li, dt, br, tr + tr"  # links in rows at the end of a page are further reading
_SEPARATORS = frozenset("|·•-/>»")  # between the links of a menu that has no block of its own
_NOT_NAVIGATION = (Landmark.DIALOG, Landmark.FORM)
_ARTICLE_PARTS = frozenset(["article", "section", "blockquote", "figure"])


class Navigation:
    """Removes navigation from a page whose blocks are marked, and remembers its links."""

    def __init__(self, link_texts: Mapping[int, str]) -> None:
        self.links: set[int] = set()  # by `mem_id`
        self.footers: list[str] = []  # their marked text
        self._menus: list[tuple[Region, LexborNode | None]] = []  # each with the node that it followed
        self._contents: list[Region] = []  # long menus under a heading
        self._link_texts = link_texts
        self._held_navigation: set[int] = set()
        self._main: LexborNode | None = None
        self.kept: set[int] = set()  # the main heading, `main` and their ancestors
        self._heading: LexborNode | None = None

    def remove_from(self, elements: Elements, named: list[NamedBlock]) -> None:
        landmarks = [(node, kind) for node, kind, _ in named if kind and kind not in _NOT_NAVIGATION]
        self._main = next((node for node, kind in landmarks if kind is Landmark.MAIN), None)
        self._heading = heading = _main_heading(elements)
        around_heading = lineage(heading)
        self.kept = lineage(self._main) | around_heading
        self._remove_landmarks(landmarks)
        if heading is not None:
            self._remove_from_banner(
                heading, [node for node, _ in landmarks if node.mem_id in around_heading]
            )
        self._remove_margins(elements)

    def _remove_landmarks(self, landmarks: list[tuple[LexborNode, Landmark]]) -> None:
        measured = 0
        for node, kind in landmarks:
            if kind is Landmark.MAIN or node.parent is None or node.mem_id in self.kept:
                continue
            if (measured := measured + 1) > _MAX_CANDIDATES:
                return
            region = Region.of(node, self._link_texts)
            if self._landmark_is_navigation(node, kind, region):
                self._remove(node, region, is_menu=kind is not Landmark.FOOTER)

    def _landmark_is_navigation(self, node: LexborNode, kind: Landmark, region: Region) -> bool:
        is_footer = kind is Landmark.FOOTER and not _is_in_article(node)
        if region.plain > max(_SMALL_PRINT, region.linked):
            return is_footer and region.plain <= _LEGAL_NOTICE and bool(_COPYRIGHT.search(region.text))
        if is_footer:
            return True
        if self._is_outside_main(node):
            return kind is not Landmark.SIDE or node.tag == "aside" or bool(region.links)
        if kind is Landmark.NAVIGATION:
            return region.plain <= max(_LABELS, region.linked)
        if kind is Landmark.MENU and len(region.links) > 1 and not _SENTENCE.search(region.text):
            return region.plain <= max(_LABELS, region.linked)
        is_all_links = len(region.links) > 1 and 4 * region.plain <= region.linked
        return is_all_links or (region.is_menu_bar and not _is_in_article(node))

    def _remove_from_banner(self, heading: LexborNode, parents: list[LexborNode]) -> None:
        """Remove the menus of a banner that is kept because it holds the main heading."""
        banner = next(filter(is_banner, reversed(parents)), None)
        if banner is None or _is_in_article(banner) or self._overlaps_main(banner):
            return
        if Region.of(banner, self._link_texts).plain > _LABELS:
            return
        for block in blocks_around(heading, banner):
            if (region := Region.of(block, self._link_texts)).is_menu_bar:
                self._remove(block, region, is_menu=True)

    def _remove_margins(self, elements: Elements) -> None:
        blocks, longest = margins(elements)
        for node, place in blocks[:_MAX_CANDIDATES]:
            if node.parent is not None and node.mem_id not in self.kept:
                region = Region.of(node, self._link_texts)
                if self._is_small_print(node, place, region) or _is_unnamed_menu(
                    node, place, region, longest
                ):
                    self._remove(node, region, is_menu=place is not Place.END)

    def _is_small_print(self, node: LexborNode, place: Place, region: Region) -> bool:
        """Whether the block is the rest of a banner whose menu was removed, or a last copyright line."""
        if region.plain > _LABELS:
            return False
        if place is Place.START:
            return node.mem_id in self._held_navigation
        return place is Place.END and bool(_COPYRIGHT.search(region.text))

    def _is_outside_main(self, node: LexborNode) -> bool:
        return self._main is not None and self._main.mem_id not in lineage(node)

    def _overlaps_main(self, node: LexborNode) -> bool:
        main = self._main
        return main is not None and (main.mem_id in lineage(node) or node.mem_id in lineage(main))

    def _is_above_heading(self, node: LexborNode | None) -> bool:
        return node is not None and self._heading is not None and precedes(node, self._heading)

    def _remove(self, node: LexborNode, region: Region, is_menu: bool) -> None:
        self.links.update(region.links)
        self._held_navigation |= lineage(node)
        if is_menu and not self._is_outside_main(node):
            self._menus.append((region, node.prev))
            if region.linked > _LABELS and follows_heading(node):
                self._contents.append(region)
        if not is_menu:
            self.footers.append(region.text)
        if node.tag == "a":
            _drop_separator_after(node)
        node.decompose()

    def restore_contents(self, length_of_text: int) -> str:
        """The marked text of the largest menu, if the page has little other text: a table of contents."""
        menus = self._contents if length_of_text < _LABELS else []
        if length_of_text == 0:
            menus = [menu for menu, place in self._menus if not self._is_above_heading(place)]
        if not menus:
            return ""
        menu = max(menus, key=lambda region: region.linked + region.plain)
        self.links.difference_update(menu.links)
        return menu.text


def _is_unnamed_menu(node: LexborNode, place: Place, region: Region, longest: int | None) -> bool:
    if place is Place.UNDER:
        return region.is_menu_bar and not _is_in_article(node)
    if longest is not None and region.linked > longest and "|" not in region.text:
        return False  # with no heading and little text, the links are what the page says
    if place is Place.START:
        is_menu = region.is_link_list or (longest is None and bool(region.links) and region.plain == 0)
    else:
        is_menu = region.is_menu_bar and (place is Place.BESIDE or not node.css_first(_ROWS))
    return is_menu and not is_introduced(node)


def _drop_separator_after(link: LexborNode) -> None:
    if (after := link.next) is not None and (after.text_content or "").strip() in _SEPARATORS:
        after.decompose()


def _is_in_article(node: LexborNode) -> bool:
    return any(parent.tag in _ARTICLE_PARTS for parent in ancestors(node))


def _main_heading(elements: Elements) -> LexborNode | None:
    """The first `h1`, else the first `h2`. The captions of sidebars are rarely above `h3`."""
    ranked = (heading for heading in remaining(elements.headings) if heading.tag in ("h1", "h2"))
    return min(ranked, key=lambda heading: heading.tag or "", default=None)
