"""Loosens a query so that pages with only some of its words match."""

from itertools import pairwise

from search.index.fields import EXACT
from search.query.tree import And, Node, Not, Or, Terms, Text, all_of, one_of, wanted

# English only. In other languages, the rarity of a word does this job less sharply.
STOP_WORDS = frozenset(
    b"""a about am an and any are as at be been being but by can could did do does for from had has have
    how i if in into is it its me my no not of on or our should so some such than that the their them then
    there these they this those to us was we were what when where which who whom why will with would you
    your""".split()
)
_QUESTION_WORDS = frozenset(b"how what why when where which who can does is are should".split())
_MIN_QUESTION_WORDS = 4  # "where clause" and "is not null" are no questions


def is_question(query: str) -> bool:
    words = query.lower().encode(errors="replace").split()
    if len(words) < _MIN_QUESTION_WORDS:
        return len(words) > 1 and query.rstrip().endswith(("?", "？", "؟"))
    return words[0] in _QUESTION_WORDS or query.rstrip().endswith(("?", "？", "؟"))


def any_words(node: Node) -> Node:
    """Any word or phrase will do. Exclusions and filters still hold."""
    if isinstance(node, Or):
        return Or([any_words(child) for child in node.children])
    if not isinstance(node, And):
        return node
    children = _flat(node)
    optional = [any_words(child) for child in children if not _is_constraint(child)]
    return all_of([*filter(_is_constraint, children), *([one_of(optional)] if optional else [])])


def relaxed(node: Node, telling: bool | None = None) -> Node:
    """As `any_words`, but a quoted phrase is still needed, an identifier may match in part,
    and a stop word is not enough if the query has words that tell more.
    """
    if telling is None:
        telling = not all(map(_is_stop_word, wanted(node)))
    if isinstance(node, Text) and node.is_loose and len(node.words) > 1:
        pieces = [[word] for word in node.words] if node.identifiers else pairwise(node.words)
        return one_of([Text(list(piece), span=node.span) for piece in pieces])
    if isinstance(node, Or):
        return Or([relaxed(child, telling) for child in node.children])
    if not isinstance(node, And):
        return node
    children = _flat(node)
    needed = [child for child in children if _is_constraint(child) or _is_quoted(child)]
    loose = [child for child in children if child not in needed]
    loose = [child for child in loose if not (telling and _is_stop_word(child))] or loose
    if not loose or any(map(_is_quoted, needed)):
        return all_of(needed)
    return all_of([*needed, one_of([relaxed(child, telling) for child in loose])])


def _flat(node: Node) -> list[Node]:
    return [inner for child in node.children for inner in _flat(child)] if isinstance(node, And) else [node]


def _is_stop_word(node: Node) -> bool:
    return isinstance(node, Text) and node.is_loose and len(node.words) == 1 and node.words[0] in STOP_WORDS


def _is_quoted(node: Node) -> bool:
    return all(isinstance(leaf, Text) and leaf.quoted for leaf in wanted(node)) and not _is_constraint(node)


def _is_constraint(node: Node) -> bool:
    """Whether it holds only exclusions and filters."""
    return isinstance(node, Not) or all(
        leaf.fields != (EXACT,) if isinstance(leaf, Terms) else leaf.field is not None
        for leaf in wanted(node)
    )
