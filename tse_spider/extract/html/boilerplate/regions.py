"""A part of a page, measured by how much of its text is in links."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from tse_spider.extract.strings import BREAK

_MENU_ITEM = 16  # characters, on average; the entries of a table of contents are longer


@dataclass(slots=True)
class Region:
    """Sizes are in characters, without white space."""

    text: str  # with its marks
    links: list[int]  # the `mem_id` of each
    linked: int
    plain: int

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
    return len(text) - len(BREAK) * text.count("\0") - sum(map(text.count, " \n\t\xa0"))


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """The nearest first."""
    parent = node.parent
    while parent is not None:
        yield parent
        parent = parent.parent


def lineage(node: LexborNode | None) -> set[int]:
    """The `mem_id` of a node and of all that hold it."""
    return set() if node is None else {node.mem_id, *(holder.mem_id for holder in ancestors(node))}
