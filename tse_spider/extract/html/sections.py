"""Splits a page's text into sections, at its headings and at named anchors that start a block."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice

from selectolax.lexbor import LexborNode

from search.document import Section
from tse_spider.extract.html.anchors import anchors_of, block_anchors
from tse_spider.extract.html.elements import Elements, remaining
from tse_spider.extract.html.marks import HEADING_END, SECTION_START, insert_after, insert_before
from tse_spider.extract.strings import BREAK, MAX_LABEL_LENGTH, collapsed, lines, preformatted

_LINK_WRAPPERS = 4
_HEADING_BUTTON = re.compile(r"\[ ?(?:edit|source) ?\]$")


def read_sections(root: LexborNode, elements: Elements, link_texts: Mapping[int, str]) -> list[Section]:
    """The sections of a page whose blocks are marked. This destroys the tree."""
    anchors = _mark_sections(elements, link_texts)
    for listing in elements.preformatted:
        if listing.parent is not None:
            insert_before(listing, preformatted(f"\n{listing.text_lexbor()}").encode())
            listing.decompose()
    marked = collapsed(f"0:{HEADING_END}{root.text_lexbor()}")
    return list(_sections(marked.split(SECTION_START), anchors))


def _mark_sections(elements: Elements, link_texts: Mapping[int, str]) -> list[str]:
    """Start each section with a mark and `N:`. Returns the anchors by those numbers; 0 is the page's top."""
    headings = [node for node in remaining(elements.headings) if not _is_contents_entry(node, link_texts)]
    anchors = ["", *anchors_of(headings)]
    taken = set(anchors)
    others = block_anchors([node for node in elements.anchors if node.mem_id not in link_texts])
    for number, heading in enumerate(headings, start=1):
        insert_before(heading, f"{SECTION_START}{number}:".encode())
        insert_after(heading, HEADING_END.encode())
    for node, name in others:
        if name not in taken:
            insert_before(node, f"{SECTION_START}{len(anchors)}:{HEADING_END}".encode())
            anchors.append(name)
    return anchors


def _is_contents_entry(heading: LexborNode, link_texts: Mapping[int, str]) -> bool:
    """Whether a `dt` starts with a link and has no anchor. It names another page, so it is no heading."""
    if heading.tag != "dt" or heading.id:
        return False
    for node in islice(heading.traverse(), _LINK_WRAPPERS):
        if node.tag == "a":
            text = "" if node.id else link_texts.get(node.mem_id, "").strip()
            return bool(text) and heading.text_lexbor().lstrip().startswith(text)
    return False


def _sections(parts: list[str], anchors: list[str]) -> Iterator[Section]:
    anchor = ""
    for part in parts:
        number, _, marked = part.partition(":")
        anchor = anchors[int(number)] or anchor  # the last one is nearer than the top of the page
        heading, _, text = marked.partition(HEADING_END)
        text = lines(text.replace(HEADING_END, BREAK))  # the ends of headings that enclose this one
        heading = lines(heading)
        if len(heading) > MAX_LABEL_LENGTH:
            heading, overflow = _cut(heading)
            text = f"{overflow}\n{text}".strip()
        if heading or text:
            yield Section(anchor, _caption(heading), text)


def _caption(heading: str) -> str:
    """The heading on one line, without a button such as [edit]."""
    line = " ".join(heading.split())
    return _HEADING_BUTTON.sub("", line).rstrip() if line.endswith("]") else line


def _cut(heading: str) -> tuple[str, str]:
    """Split a heading that was never closed from its body text: at a line, or else at a word."""
    end = heading.find("\n", 0, MAX_LABEL_LENGTH)
    if end < 0:
        end = heading.rfind(" ", 0, MAX_LABEL_LENGTH)
    return heading[: max(end, 0)], heading[end + 1 :]
