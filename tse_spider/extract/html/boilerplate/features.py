"""Describes each block of a page by numbers, for the classifier in `article`.

The core of a page is the smallest container that holds half of its prose. Most features say where a block
stands in relation to the core, and what its own name, or an ancestor's, suggests.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborNode

from tse_spider.extract.html.boilerplate.names import HINT, hints_in, names_of
from tse_spider.extract.html.elements import BLOCK_TAGS, tag_ids
from tse_spider.extract.strings import BREAK

_TAGS = {  # a tag is a hint too, for all that is inside it
    "heading": "h1 h2 h3 h4 h5 h6",
    "paragraph": "p",
    "item": "li dd",
    "term": "dt",
    "cell": "td th",
    "quotation": "blockquote",
    "code": "pre",
    "figure": "figure figcaption",
    "aside": "aside",
    "header_tag": "header",
    "footer_tag": "footer nav address",
    "form": "form label button",
    "article": "article",
    "small": "time small",
    "italic": "em i",
}
BIT = HINT | {name: 1 << bit for bit, name in enumerate(_TAGS, start=len(HINT))}


@cache
def bits(names: str) -> int:
    return sum(BIT[name] for name in names.split())


_TAG_BITS = {tag: BIT[name] for name, tags in _TAGS.items() for tag in tag_ids(tags)}
BLOCKS = frozenset(tag_ids(f"{BLOCK_TAGS} td th"))
_LINK, _IMAGE = tag_ids("a img")
_NOT_PROSE = bits("side footer consent related promotion comment teaser aside footer_tag form caption")
_PARTS_OF_TEXT = ("p", "ul", "ol", "li", "dl", "dd", "blockquote", "pre")  # too small to be the core
_SENTENCE_ENDS = tuple('.!?:。”“"»)')
# Words in short lines, in the commonest languages of the web.
_CREDITS = "©,|,@, / ,foto:,fotos:,photo:,credit:,crédit,bild:,image:,quelle:,source:"
_APPEALS = (  # to subscribe, share or read on
    "newsletter,subscri,abonn,suscríb,sign up,follow us,folge ,folgen,guenos,cookie,privacy,datenschutz,"
    "advertis,anzeige,werbung,publicid,affiliat,copyright,omment,comentar,whatsapp,telegram,read more,"
    "read also,read next,lesen sie au,lire au,también:,também:,mehr zum thema,also like,interessieren,"
    "interessant\n,share th,teilen,ber den autor,about the author,"
    "kommentier,akismet,anmelden,einloggen,log in ,weitere themen,weitere info,"
    "ähnliche,related ,czytaj,subskryp"
)
_DATE = re.compile(r"[0-9](?:[./-]\d\d?[./-]\d|:\d\d|0\d\d\n)")
_SHORT = 50  # characters; a line up to this long is not prose

Numbers = NDArray[np.float64]


class Blocks(NamedTuple):
    """The block elements of a page in document order. A block's own text leaves out that of inner blocks."""

    nodes: list[LexborNode]
    parents: list[int]
    ends: NDArray[np.int64]  # the descendants of block `i` are `i + 1` to `ends[i] - 1`
    texts: list[str]  # the own text
    linked: list[int]  # how many characters of the own text are in links
    hints: list[int]  # of the element itself
    images: list[int]  # the block of each image


def read_blocks(body: LexborNode, least_prose: int = 0) -> Blocks | None:
    """None if the page cannot have so much prose, as `Layout.total` counts it."""
    nodes, parents, linked, hints = [body], [0], [0], [0]
    texts: list[list[str]] = [[]]
    images: list[int] = []
    places = {body.mem_id: 0}  # for each element: twice the number of its block, plus 1 inside a link
    descendants = body.traverse(include_text=True, skip_empty=True)
    next(descendants)
    for node in descendants:
        if (text := node.text_content) == BREAK:
            continue
        place = places[node.parent.mem_id]  # type: ignore[union-attr]
        if text is not None:
            texts[place >> 1].append(text)
            if place & 1:
                linked[place >> 1] += len(text.strip())
        elif (tag := node.tag_id) in BLOCKS:
            places[node.mem_id] = 2 * len(nodes) + (place & 1)
            nodes.append(node)
            parents.append(place >> 1)
            texts.append([])
            linked.append(0)
            hints.append(_TAG_BITS.get(tag, 0))
        else:
            places[node.mem_id] = place | (tag == _LINK)
            if tag == _IMAGE:
                images.append(place >> 1)
            elif not texts[place >> 1]:  # the element that opens a block describes it
                hints[place >> 1] |= _TAG_BITS.get(tag, 0)
    own_texts = [" ".join("".join(parts).split()) if parts else "" for parts in texts]
    prose = (len(text) - 2 * linked[at] - _SHORT for at, text in enumerate(own_texts) if len(text) > _SHORT)
    if 1 + sum(each for each in prose if each > 0) < least_prose:
        return None
    ends, has_text = list(range(1, len(nodes) + 1)), list(map(bool, texts))
    for block in range(len(nodes) - 1, 0, -1):
        parent = parents[block]
        if ends[block] > ends[parent]:
            ends[parent] = ends[block]
        if has_text[block]:
            has_text[parent] = True
            hints[block] |= hints_in(names_of(nodes[block]))
    return Blocks(nodes, parents, np.array(ends), own_texts, linked, hints, images)


class Layout:
    """Where the prose of a page is."""

    def __init__(self, blocks: Blocks, heading: LexborNode | None) -> None:
        self.blocks, count = blocks, len(blocks.nodes)
        self.parents = np.array(blocks.parents)
        self.numbers = np.arange(count)
        self._own_hints = np.array(blocks.hints)
        self.lengths = np.fromiter(map(len, blocks.texts), np.float64, count)
        self.linked = np.minimum(blocks.linked, self.lengths)
        key = heading.mem_id if heading is not None else 0
        self.heading = next((number for number, node in enumerate(blocks.nodes) if node.mem_id == key), 0)
        self.prose = np.maximum(self.lengths - 2 * self.linked - _SHORT, 0)
        self.prose *= np.where(self._inherited(self.around(self.heading)) & _NOT_PROSE, 0.1, 1)
        self.total = self.prose.sum() + 1
        self.shares = self.subtree_sums(self.prose) / self.total
        self.core = int(np.flatnonzero(self.shares > 0.5).max(initial=0))
        while blocks.nodes[self.core].tag in _PARTS_OF_TEXT:
            self.core = blocks.parents[self.core]
        self.trunk = self.around(self.core)
        self.most_prose = int(np.flatnonzero(self.shares > 0.8).max(initial=0))
        start = self.heading or self.parents[self.most_prose]
        self.article = int(np.flatnonzero(self.trunk & self.around(start))[-1])  # holds heading and core
        self.hints = self._inherited(self.trunk)
        self.trunk_hints = int(np.bitwise_or.reduce(self._own_hints[self.trunk]))

    def around(self, block: int) -> NDArray[np.bool_]:
        """Which blocks are this one or hold it."""
        return np.asarray((self.numbers <= block) & (self.blocks.ends > block))

    def inside(self, block: int) -> NDArray[np.bool_]:
        return np.asarray((self.numbers >= block) & (self.numbers < self.blocks.ends[block]))

    def subtree_sums(self, values: Numbers) -> Numbers:
        sums = np.concatenate(([0], values.cumsum()))
        return sums[self.blocks.ends] - sums[:-1]

    def _inherited(self, ignored: NDArray[np.bool_]) -> NDArray[np.int64]:
        """Each block's hints with those of its ancestors. A wrapper of the content says nothing about it."""
        own = np.where(ignored, BIT["code"], -1) & self._own_hints
        hints, parents = own, self.parents
        while parents.any():  # each round doubles the number of ancestors
            hints, parents = hints | hints[parents], parents[parents]
        return np.asarray(hints | own[0])

    def branches(self) -> NDArray[np.int64]:
        """For each block, its highest ancestor that does not hold the core; for the trunk, itself."""
        starts = self.trunk | self.trunk[self.parents]
        return np.maximum.accumulate(np.where(starts, self.numbers, 0))


def features_of(layout: Layout, rows: NDArray[np.int64]) -> dict[str, NDArray[np.generic]]:
    """A column of numbers for each feature, with an entry for each block in `rows`."""
    blocks, lengths, linked = layout.blocks, layout.lengths, layout.linked
    texts = [blocks.texts[row] for row in rows.tolist()]
    all_lengths = layout.subtree_sums(lengths) + 1
    link_density = layout.subtree_sums(linked) / all_lengths
    prose_density = layout.shares * layout.total / all_lengths
    parents, branches = layout.parents[rows], layout.branches()[rows]
    forks = layout.parents[branches]  # where each block's branch leaves the trunk
    in_core = layout.inside(layout.core)[rows]
    before = (layout.prose.cumsum() / layout.total)[rows]
    core_prose = np.flatnonzero(
        layout.inside(layout.core) & (layout.prose > 20) & ~(layout.hints & _NOT_PROSE > 0)
    )
    first, last = (core_prose[0], core_prose[-1]) if len(core_prose) else (0, len(lengths))
    own_prose = np.log1p(layout.prose[rows]) / 5
    own_links = linked[rows] / lengths[rows]
    padded_prose, padded_links = (np.concatenate(([0, 0], each, [0, 0])) for each in (own_prose, own_links))
    brevity = np.minimum(1, 2 * _SHORT / lengths[rows])
    images = layout.subtree_sums(
        np.bincount(np.array(blocks.images, int), minlength=len(lengths)).astype(float)
    )
    is_short = lengths[rows] <= 2 * _SHORT
    features: dict[str, NDArray[np.generic]] = {
        "bias": np.ones(len(rows)),
        "length": np.log(lengths[rows]) / 5,
        "prose": own_prose,
        "links": own_links,
        "sentence": np.array([text.endswith(_SENTENCE_ENDS) for text in texts]),
        "ellipsis": np.array([text.endswith(("…", "...", "…]", "...]")) for text in texts]),
        "credit": _holding(_CREDITS, ends := [text[-_SHORT:].lower() for text in texts]) * brevity,
        "date": _at(ends, (match.start() for match in _DATE.finditer("\n".join([*ends, ""])))) * brevity,
        "appeal": _holding(_APPEALS, [text.lower() if len(text) < 5 * _SHORT else "" for text in texts]),
        "by_image": (images[rows] + images[parents] > 0) * (all_lengths[parents] < 6 * _SHORT),
        "prose_before": padded_prose[1:-3],
        "prose_after": padded_prose[3:-1],
        "prose_near": (padded_prose[:-4] + padded_prose[4:]) / 2,
        "links_before": padded_links[1:-3],
        "links_after": padded_links[3:-1],
        "parent_links": link_density[parents],
        "parent_prose": prose_density[parents],
        "parent_share": np.sqrt(layout.shares[parents]),
        "branch_links": link_density[branches],
        "branch_prose": prose_density[branches],
        "branch_share": np.sqrt(layout.shares[branches]),
        "in_core": in_core,
        "child_of_core": (parents == layout.core) | (rows == layout.core),
        "amid_core": (rows >= first) & (rows <= last),
        "with_heading": layout.inside(layout.article)[rows],
        "in_main_prose": layout.inside(layout.most_prose)[rows],
        "above_heading": rows < layout.heading,
        "below_heading": (rows > layout.heading) & (rows < first) & (layout.heading > 0),
        "after_prose": before > 0.97,
        "core_share": np.where(in_core, 0, layout.shares[layout.core]),
        "distance": np.log(all_lengths[forks] / all_lengths[layout.core]),
        "short_outside": is_short & ~in_core,
    }
    return features | dict(zip(BIT, layout.hints[rows] >> np.arange(len(BIT))[:, None] & 1, strict=True))


def _holding(words: str, lines: list[str]) -> Numbers:
    """1 for each line that holds one of the words, which commas separate."""
    text = "\n".join([*lines, ""])
    found = filter(text.__contains__, words.split(","))
    return _at(lines, (match.start() for word in found for match in re.finditer(re.escape(word), text)))


def _at(lines: list[str], offsets: Iterable[int]) -> Numbers:
    """1 for each line at one of the offsets, which count a line break after each line."""
    ends, marks = list(accumulate(len(line) + 1 for line in lines)), np.zeros(len(lines))
    marks[[bisect_right(ends, offset) for offset in offsets]] = 1
    return marks
