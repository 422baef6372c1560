"""The query parser.

    query  = group { "or" group }
    group  = item { ["and"] item }
    item   = ["-"] [name ":"] ( "(" query ")" | '"' text '"' | text )

People paste code and error messages, so what only looks like syntax is text: an operator with nothing to
join, a quote or parenthesis without its partner, `f(x)`, `--option`, `-1`, `std::vector` and `after:hover`.
"""

import re

from search.analysis.tokenizer import MAX_WORD_BYTES
from search.analysis.tokens import utf8
from search.errors import QueryError
from search.query.leaves import RANGE_OPERATORS, WORD_OPERATORS, leaf
from search.query.limits import MAX_NESTING, MAX_QUERY_LENGTH
from search.query.tree import Node, Not, Or, Text, all_of

_QUOTE = '(?:"|“|”|„|«|»|＂|「|」)'
_SPACE = r"(?:\s|" + "\u00a0|\u3000|\u2009|\u202f)"
_PIECE = re.compile(
    rf"""(?sx)
    [ ]? (?P<minus>-(?![-\d)]))?
    (?: (?P<word>[a-zA-Z]{{1,{MAX_WORD_BYTES}}}+(?![^\s)])|(?i:and|or)(?=\())
      | (?P<close>\))
      | (?:(?P<name>(?i:{WORD_OPERATORS}|(?:{RANGE_OPERATORS})(?=:{_QUOTE}?\d{{4}}))):(?!:))?
        (?: (?P<open>\()
          | {_QUOTE}(?P<quoted>.*?){_QUOTE}
          | (?P<text>(?:(?!{_SPACE})(?:[^()]|\([^()\s]*\)|\((?<=[^:]\()))+)
          | (?(name)|(?!))
        )
    ) | {_SPACE}++""".encode()
)
_OPERATORS = (b"and", b"or")


class _Level:
    """The query, or one pair of parentheses in it, while it is being parsed."""

    __slots__ = ("excluded", "groups", "name", "operator")

    def __init__(self, excluded: bool = False, name: bytes | None = None) -> None:
        self.excluded = excluded
        self.name = name  # as in title:(a or b)
        self.groups: list[list[Node]] = [[]]
        self.operator: re.Match[bytes] | None = None  # waiting for its right operand

    def add(self, node: Node | None, excluded: bool) -> None:
        if node is None:
            return
        if self.operator:
            if self.operator[2].lower() == b"or":
                self.groups.append([])
            self.operator = None
        self.groups[-1].append(Not(node) if excluded else node)

    def close(self) -> Node | None:
        if self.operator:
            self.groups[-1].append(Text([self.operator[2].lower()], (), self.operator.span(2)))
        if len(self.groups) > 1:
            return Or([*map(all_of, self.groups)])
        return all_of(self.groups[0]) if self.groups[0] else None


def parse(query: str) -> Node:
    if len(query) > MAX_QUERY_LENGTH:
        raise QueryError(f"the query has {len(query):,} characters; the limit is {MAX_QUERY_LENGTH:,}")
    encoded = utf8(query)
    if len(encoded) <= MAX_WORD_BYTES:  # fast paths for the usual queries
        if encoded.isalpha():
            return Text([encoded.lower()], (), (0, len(encoded)))
        if plain := _plain_phrase(encoded) if encoded[:1] == b'"' else _plain_words(encoded):
            return plain
    level = _Level()
    outer: list[_Level] = []
    for piece in _PIECE.finditer(encoded):
        minus, word, closing, name, opening, quoted, text = piece.groups()
        if (
            word
            and (word := word.lower()) in _OPERATORS
            and not (minus or level.operator)
            and level.groups[0]
        ):
            level.operator = piece
        elif word and not level.name:  # plain letters need no tokenizer
            level.add(Text([word], (), piece.span(2)), minus is not None)
        elif value := word or text or quoted:
            start = piece.start("word" if word else "text")
            level.add(leaf(name.lower() if name else level.name, value, start, bool(quoted)), bool(minus))
        elif opening:
            if len(outer) == MAX_NESTING:
                raise QueryError(f"the query nests parentheses more than {MAX_NESTING} deep")
            outer.append(level)
            level = _Level(bool(minus), name.lower() if name else level.name)
        elif name and len(piece[0].strip()) == len(query.strip()):
            raise QueryError(f"{name.decode()}: needs a value right after the colon")
        elif name:  # prose, such as "bad url: no host"
            level.add(leaf(None, name, piece.start("name"), quoted=False), bool(minus))
        elif closing and outer:
            level = _close(level, outer.pop())
    while outer:
        level = _close(level, outer.pop())
    if tree := level.close():
        return tree
    raise QueryError("the query has no word to search for" if query.strip() else "the query is empty")


def _plain_words(encoded: bytes) -> Node | None:
    """Parse words of plain letters, with single spaces, minus signs and `or`. None for any other query."""
    groups: list[Node] = []
    group: list[Node] = []
    end = -1
    for word in encoded.lower().split(b" "):
        start, end = end + 1, end + 1 + len(word)
        if word.isalpha() and word not in _OPERATORS:
            group.append(Text([word], (), (start, end)))
        elif word == b"or" and group:
            groups.append(all_of(group))
            group = []
        elif word[:1] == b"-" and word[1:].isalpha():
            group.append(Not(Text([word[1:]], (), (start + 1, end))))
        else:
            return None
    if not group:
        return None
    return Or([*groups, all_of(group)]) if groups else all_of(group)


def _plain_phrase(encoded: bytes) -> Node | None:
    """Parse a query that is one phrase of plain letters. The query starts with a quote."""
    inner = encoded[1:-1]
    if encoded[-1:] == b'"' and inner.replace(b" ", b"").isalpha():
        return Text(inner.lower().split(), (), (0, 0), True)
    return None


def _close(inner: _Level, outer: _Level) -> _Level:
    outer.add(inner.close(), inner.excluded)
    return outer
