"""A part of a page, measured by how much of its text is in links."""

from collections.abc import Mapping
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from tse_spider.extract.strings import BREAK

_MENU_ITEM = 16  # characters, on average; the entries of a table of contents are longer


@dataclass(slots=True)
class Region:
    """The text and links of an element. Sizes count characters other than white space."""

    text: str  # with its marks
    links: list[int]  # the `mem_id` of each
    linked: int  # the size of the text in links
    plain: int  # the size of the other text

    @classmethod
    def of(cls, node: LexborNode, link_texts: Mapping[int, str]) -> "Region":
        text = node.text_lexbor()
        links = [link.mem_id for link in node.css("[href]")]
        linked = size("".join([link_texts.get(link, "") for link in links]))
        return cls(text, links, linked, size(text) - linked)

    @property
    def is_link_list(self) -> bool:
        return len(self.links) > 2 and 2 * self.plain <= self.linked

    @property
    def is_menu_bar(self) -> bool:
        return self.is_link_list and self.linked <= _MENU_ITEM * len(self.links)


def size(text: str) -> int:
    """The number of characters other than marks and white space."""
    return len(text) - len(BREAK) * text.count("\0") - sum(map(text.count, " \n\t\xa0"))
