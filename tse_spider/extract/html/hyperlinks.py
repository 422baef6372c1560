"""The links of an HTML page, with their text."""

import re

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.elements import Elements
from tse_spider.extract.html.sections import BREAK
from tse_spider.extract.links import LinkList
from tse_spider.extract.words import MAX_LABEL_LENGTH, one_line

_NOFOLLOW = re.compile(r"\bnofollow\b", re.IGNORECASE)
_PERMALINK_SIGNS = frozenset(["¶", "§", "#", "🔗", "⚓", "∞", "\u200b", "\uf0c1"])


def read_links(elements: Elements, navigation: list[LexborNode], links: LinkList) -> None:
    """Add the page's links to the list, and take its permalink signs out of its text."""
    in_navigation = {anchor.mem_id for region in navigation for anchor in region.css("a, area")}
    for anchor in elements.anchors:
        attributes = anchor.attributes
        if not (href := attributes.get("href")):
            continue
        text = anchor.text()
        if url := links.resolve(href):
            text = " ".join(text.replace(BREAK, " ").split())[:MAX_LABEL_LENGTH] or _label(anchor)
            relation = attributes.get("rel")
            nofollow = bool(relation and _NOFOLLOW.search(relation))
            links.add(url, text, anchor.mem_id in in_navigation, nofollow)
        elif text.strip() in _PERMALINK_SIGNS:
            for sign in list(anchor.iter(include_text=True)):  # the link itself may be the heading's anchor
                sign.decompose()
    for frame in elements.frames:
        if url := links.resolve(frame.attrs.sget("src")):
            links.add(url, one_line(frame.attrs.sget("title")))


def _label(anchor: LexborNode) -> str:
    """What stands for the text of a link that has none."""
    described = anchor.css_first('[alt]:not([alt=""])')
    if described is not None:
        return one_line(described.attrs.sget("alt"))
    return one_line(anchor.attrs.sget("aria-label") or anchor.attrs.sget("title"))
