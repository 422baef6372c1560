"""The nodes of a parsed query. They are structs, which are built three times as fast as dataclasses."""

from collections.abc import Iterator, Sequence

from msgspec import Struct


class Text(Struct, gc=False):
    """One word, or a phrase. Each word matches its inflections."""

    words: Sequence[bytes]  # folded
    identifiers: Sequence[bytes] = ()  # those that the words form, shortest first
    span: tuple[int, int] = (0, 0)  # in the bytes of the query
    quoted: bool = False
    field: int | None = None  # None means the DEFAULT_FIELDS
    variants: Sequence["Node"] = ()  # other ways to write it, which match too; see engine/variants

    @property
    def is_loose(self) -> bool:
        """Whether it may be corrected or left out."""
        return not self.quoted and self.field is None


class Terms(Struct, gc=False):
    """Index terms, exactly as stored: one or a phrase, in any of `fields`."""

    terms: Sequence[bytes]
    fields: tuple[int, ...]
    as_prefix: bool = False
    slot: int = 0  # see executor.lookups
    foreign: int = 0  # the stemmers whose pages do not match; see stemming.Spelling


class Range(Struct, gc=False):
    """The pages whose number in a column of fields.NUMBERS is at least `low` and below `high`."""

    column: int
    low: int
    high: int


class And(Struct, gc=False):
    children: Sequence["Node"]


class Or(Struct, gc=False):
    children: Sequence["Node"]


class Not(Struct, gc=False):
    child: "Node"


Node = Text | Terms | Range | And | Or | Not


def all_of(nodes: Sequence[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else And(nodes)


def one_of(nodes: Sequence[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else Or(nodes)


def wanted(node: Node) -> Iterator[Text | Terms]:
    """The leaves that are not excluded, in the order typed."""
    if type(node) is Text or type(node) is Terms:
        yield node
    elif type(node) is And or type(node) is Or:
        for child in node.children:
            yield from wanted(child)


def conjuncts(node: Node) -> list[Node]:
    """The nodes that must all match, with nested `And` nodes taken apart."""
    return (
        [inner for child in node.children for inner in conjuncts(child)] if isinstance(node, And) else [node]
    )


def loose_runs(node: Node) -> Iterator[list[Text]]:
    """The loose texts that are not excluded, grouped where they were typed one after another."""
    run: list[Text] = []
    for child in conjuncts(node):
        if isinstance(child, Text) and child.is_loose:
            run.append(child)
            continue
        yield run
        run = []
        for branch in child.children if isinstance(child, Or) else ():
            yield from loose_runs(branch)
    yield run


def variant_texts(text: Text) -> Iterator[Text]:
    """The words and phrases of a text's variants, except of those that look in one field."""
    for variant in text.variants:
        leaves = [leaf for leaf in wanted(variant) if isinstance(leaf, Text)]
        for leaf in leaves if all(leaf.field is None for leaf in leaves) else ():
            yield leaf
            yield from variant_texts(leaf)
