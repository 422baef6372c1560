"""Relaxes a query, so that pages with only some of its words match."""

from itertools import pairwise

from search.index.fields import EXACT
from search.query.tree import And, Node, Not, Or, Terms, Text, all_of, conjuncts, one_of, wanted

# English only. In other languages, a low idf has a similar but weaker effect.
STOP_WORDS = frozenset(
    b"""a about after already also am an and another any are as at be been before being but by can could did
    do does each every for from had has have he her here him his how i if in into is it its itself just let
    many may me might more most much must my no nor not of on or other our same shall she should so some
    still such than that the their them then there these they this those to too us very was we were what
    when where which while who whom why will with without would you your""".split()
)
_QUESTION_MARKS = "?？؟"
_QUESTION_WORDS = frozenset(b"how what why when where which who can does should".split())
_ARTICLES = frozenset([b"a", b"an", b"my"])
_MIN_QUESTION_WORDS = 4  # "where clause" is not a question
_MIN_SENTENCE_WORDS = 5  # "error in connection pool" is not a sentence
_MIN_PROSE_WORDS = 7  # in any language


def is_question(query: str, tree: Node) -> bool:
    """Whether a query is a question or a sentence, not keywords. Phrases, exclusions and filters aside."""
    words = query.split()
    if words[-1][-1] in _QUESTION_MARKS:
        return len(words) > 1
    if len(words) < _MIN_QUESTION_WORDS:
        return False
    loose = [leaf for leaf in wanted(tree) if isinstance(leaf, Text) and leaf.is_loose]
    common = [leaf.words[0] for leaf in loose if is_stop_word(leaf)]
    if (common and loose[0].words[0] in _QUESTION_WORDS) or not _ARTICLES.isdisjoint(common):
        return len(loose) >= _MIN_QUESTION_WORDS
    return len(loose) >= (_MIN_SENTENCE_WORDS if common else _MIN_PROSE_WORDS)


def any_words(node: Node) -> Node:
    """Rewrite a query so that any word or phrase is enough. Exclusions and filters still apply."""
    if isinstance(node, Or):
        return Or([any_words(child) for child in node.children])
    if not isinstance(node, And):
        return node
    children = conjuncts(node)
    optional = [any_words(child) for child in children if not _is_constraint(child)]
    return all_of([*filter(_is_constraint, children), *([one_of(optional)] if optional else [])])


def relaxed(node: Node, has_keywords: bool | None = None) -> Node:
    """As `any_words`, but quoted phrases are still required, and an identifier may match in part.

    Stop words are dropped if the query has other words.
    """
    if has_keywords is None:
        has_keywords = not all(map(is_stop_word, wanted(node)))
    if isinstance(node, Text) and node.is_loose and len(node.words) > 1:
        pieces = [[word] for word in node.words] if node.identifiers else pairwise(node.words)
        return one_of([*(Text(list(piece), span=node.span) for piece in pieces), *node.variants])
    if isinstance(node, Or):
        return Or([relaxed(child, has_keywords) for child in node.children])
    if not isinstance(node, And):
        return node
    children = conjuncts(node)
    needed = [child for child in children if _is_constraint(child) or _is_quoted(child)]
    loose = [child for child in children if child not in needed]
    loose = [child for child in loose if not (has_keywords and is_stop_word(child))] or loose
    if not loose or any(map(_is_quoted, needed)):
        return all_of(needed)
    return all_of([*needed, one_of([relaxed(child, has_keywords) for child in loose])])


def required(node: Node) -> Node | None:
    """What a page must match even if it has none of the plain words. None if there is nothing."""
    if isinstance(node, Text) and node.is_loose:
        return None
    if not isinstance(node, And | Or):
        return node
    parts = [part for part in map(required, node.children) if part]
    if isinstance(node, Or):
        return Or(parts) if len(parts) == len(node.children) else None
    return all_of(parts) if parts else None


def is_stop_word(node: Node) -> bool:
    return isinstance(node, Text) and node.is_loose and len(node.words) == 1 and node.words[0] in STOP_WORDS


def _is_quoted(node: Node) -> bool:
    return all(isinstance(leaf, Text) and leaf.quoted for leaf in wanted(node)) and not _is_constraint(node)


def _is_constraint(node: Node) -> bool:
    """Whether it holds only exclusions and filters."""
    return isinstance(node, Not) or all(
        leaf.fields != (EXACT,) if isinstance(leaf, Terms) else leaf.field is not None
        for leaf in wanted(node)
    )
