"""A page's text, cut at its headings."""

from collections.abc import Mapping
from itertools import islice

from selectolax.lexbor import LexborNode

from search.document import Section
from tse_spider.extract.html.anchors import anchors_of
from tse_spider.extract.html.elements import Elements, remaining
from tse_spider.extract.html.marks import BREAK, HEADING_END, HEADING_START, lines
from tse_spider.extract.words import MAX_LABEL_LENGTH, collapsed

_LINK_WRAPPERS = 4


def read_sections(root: LexborNode, elements: Elements, link_texts: Mapping[int, str]) -> list[Section]:
    """The sections of a page whose blocks are marked. This uses the tree up."""
    headings = [node for node in remaining(elements.headings) if not _is_contents_entry(node, link_texts)]
    anchors = ["", *anchors_of(headings)]
    for heading in headings:
        heading.insert_before(HEADING_START)
        heading.insert_after(HEADING_END)
    for listing in elements.preformatted:
        if listing.parent is not None:
            text = listing.text().replace("\n", BREAK)
            listing.insert_before(text)
            listing.decompose()
    marked = collapsed(HEADING_END + root.text())
    sections = map(_section, anchors, marked.split(HEADING_START))
    return [section for section in sections if section.heading or section.text]


def _is_contents_entry(heading: LexborNode, link_texts: Mapping[int, str]) -> bool:
    """A term that opens with a link and has no anchor names what is elsewhere, so it is plain text here."""
    if heading.tag != "dt" or heading.id:
        return False
    link = next((node for node in islice(heading.traverse(), _LINK_WRAPPERS) if node.tag == "a"), None)
    text = link_texts.get(link.mem_id, "").strip() if link is not None and not link.id else ""
    return bool(text) and heading.text().lstrip().startswith(text)


def _section(anchor: str, marked: str) -> Section:
    heading, _, text = marked.partition(HEADING_END)
    text = lines(text.replace(HEADING_END, BREAK))  # the ends of headings that enclose this one
    heading = lines(heading)
    if len(heading) > MAX_LABEL_LENGTH:
        heading, overflow = _cut(heading)
        text = f"{overflow}\n{text}".strip()
    return Section(anchor, heading.replace("\n", " "), text)


def _cut(heading: str) -> tuple[str, str]:
    """A heading that was never closed holds body text too: end it at a line, or else at a word."""
    end = heading.find("\n", 0, MAX_LABEL_LENGTH)
    if end < 0:
        end = heading.rfind(" ", 0, MAX_LABEL_LENGTH)
    return heading[: max(end, 0)], heading[end + 1 :]
