"""A page's text, cut at its headings.

Marks are put into the tree, lexbor joins all text in one call, and the result is split at the marks. Each
mark starts with NUL, which an HTML parser never leaves in text, so no page can forge one.
"""

from selectolax.lexbor import LexborNode

from search.document import Section
from tse_spider.extract.html.anchors import anchor_of
from tse_spider.extract.html.elements import Elements, remaining
from tse_spider.extract.words import MAX_LABEL_LENGTH

BREAK = "\0b"
_HEADING_START = "\0s"
_HEADING_END = "\0e"


def mark_blocks(elements: Elements) -> None:
    """Keep the words of neighbouring blocks apart."""
    mark = BREAK.encode()
    for blocks in (elements.layout, elements.flow, elements.mains, elements.preformatted, elements.headings):
        for block in blocks:
            block.insert_before(mark)
            block.insert_after(mark)
    for line_break in elements.breaks:
        line_break.insert_before(mark)
    for spaced in (elements.cells, elements.images):
        for node in spaced:
            node.insert_before(b" ")


def read_sections(body: LexborNode, elements: Elements) -> list[Section]:
    """The sections of a body whose blocks are marked. This uses the tree up."""
    anchors = [""]
    headings = remaining(elements.headings)
    anchors += map(anchor_of, headings)
    for heading in headings:
        heading.insert_before(_HEADING_START)
        heading.insert_after(_HEADING_END)
    for listing in remaining(elements.preformatted):
        listing.replace_with(listing.text().replace("\n", BREAK))
    opening, *rest = " ".join(body.text().split()).split(_HEADING_START)
    sections = map(_section, anchors, [_HEADING_END + opening, *rest])
    return [section for section in sections if section.heading or section.text]


def _section(anchor: str, marked: str) -> Section:
    heading, _, text = marked.partition(_HEADING_END)
    text = _lines(text.replace(_HEADING_END, BREAK))  # the ends of headings that enclose this one
    heading = _lines(heading)
    if len(heading) > MAX_LABEL_LENGTH:
        heading, overflow = _cut(heading)
        text = f"{overflow}\n{text}".strip()
    return Section(anchor, heading.replace("\n", " "), text)


def _lines(marked: str) -> str:
    return "\n".join(filter(None, map(str.strip, marked.split(BREAK))))


def _cut(heading: str) -> tuple[str, str]:
    """A heading that was never closed holds body text too: end it at a line, or else at a word."""
    for separator in "\n ":
        find = heading.find if separator == "\n" else heading.rfind
        if (end := find(separator, 0, MAX_LABEL_LENGTH)) > 0:
            return heading[:end], heading[end + 1 :]
    return "", heading
