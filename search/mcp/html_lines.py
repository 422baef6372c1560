"""Cuts HTML into the lines that the index has of it, each with its Markdown and the blocks around it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from urllib.parse import quote, urljoin

from selectolax.lexbor import LexborHTMLParser, LexborNode

_PREFORMATTED = {"pre", "xmp", "listing", "plaintext"}
_LISTS = {"ul", "ol", "menu"}
_CONTAINERS = {*_PREFORMATTED, *_LISTS, "li", "blockquote", "table", "tr", "td", "th"}
_HEADING_LEVELS = {"h1": 2, "h2": 2, "h3": 3, "h4": 4, "h5": 5, "h6": 6, "dt": 4}
_CODE = {"code", "tt", "kbd", "samp"}
# Without its marks, such text would say something else: 103 for 10^3, or a price that no longer holds.
_MARKS = {"sup": "^{}", "del": "~~{}~~", "s": "~~{}~~", "strike": "~~{}~~"}
_LINE_BREAKING = {
    *(_CONTAINERS - {"td", "th"}), *_HEADING_LEVELS, "address", "article", "aside", "br", "button", "caption",
    "center", "dd", "details", "dialog", "div", "dl", "fieldset", "figcaption", "figure", "footer", "form",
    "header", "hgroup", "hr", "label", "legend", "main", "nav", "p", "search", "section", "summary",
}  # fmt: skip
_INVISIBLE = {"head", "script", "style", "template", "select", "textarea", "iframe", "rp", "rt", "desc"}
_MAX_CONTAINERS = 24  # around a line; deeper ones are ignored
_MAX_URL_LENGTH = 2000
_MAX_COLUMN_SPAN = 50
_MAX_SPANNED_COLUMNS = 100  # in later ones, a cell spans no further row

_SYNTAX = re.compile(r"`|\](?=[(\[:])|<(?=[A-Za-z/!?])|\\(?=[`\]<\\])|^(?=[#>]|~~~)", re.MULTILINE)
_LABEL_SYNTAX = re.compile(r"[\\\[\]`<]")
_LANGUAGE = re.compile(r"\b(?:language|lang|highlight(?:-source)?)-(?!default|none)([\w+#]+)")
_NOT_IN_KEY = re.compile("[\\s\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}¶§#🔗]+")  # with the signs of permalinks


def escaped(text: str) -> str:
    """Text that cannot become a link, a tag, a heading or code. Identifiers keep their `_` and `*`."""
    return _SYNTAX.sub(r"\\\g<0>", text)


def key_of(text: str) -> str:
    """What a line of the index and the same line of the HTML have in common."""
    return _NOT_IN_KEY.sub("", text)


@dataclass(slots=True, eq=False)
class Container:
    """A code block, list, item, quotation, table, row or cell."""

    tag: str
    number: int = 0  # of an item in its list, or of a cell's column
    language: str = ""  # of a code block
    children: int = 0  # items, rows or columns so far
    # Of a table and its rows: for a column, the number of the first row that no cell above reaches.
    spanned_until: dict[int, int] = field(default_factory=dict)


Path = tuple[Container, ...]  # outermost first


@dataclass(slots=True)
class Line:
    text: str = ""
    # As Markdown. A table's row has one part for each cell.
    parts: list[tuple[Path, str]] = field(default_factory=list)
    heading_level: int = 0


@dataclass(slots=True, frozen=True)
class _Context:
    path: Path = ()
    link: str = ""
    is_code: bool = False
    heading_level: int = 0
    marks: str = "{}"  # a template for the text

    @property
    def is_preformatted(self) -> bool:
        return bool(self.path) and self.path[-1].tag == "pre"


_Piece = tuple[_Context, str]


def html_lines(url: str, html: str) -> list[Line]:
    tree = LexborHTMLParser(html)
    base = tree.css_first("base[href]")
    rows: list[list[_Piece]] = [[]]
    for context, text in _texts(tree.root, _resolved(url, base) or url):
        if text is None:
            rows.append([])
        elif context.is_preformatted:
            first, *others = text.split("\n")
            rows[-1].append((context, first))
            rows += ([(context, other)] for other in others)
        elif rows[-1] and rows[-1][-1][0] == context:
            rows[-1][-1] = context, rows[-1][-1][1] + text
        else:
            rows[-1].append((context, text))
    lines = (_line(row, url) for row in rows if row)
    return [line for line in lines if line.parts]


def _texts(root: LexborNode | None, base: str) -> Iterator[tuple[_Context, str | None]]:
    """Each text node with its context, and None where a line ends."""
    stack: list[tuple[LexborNode | None, _Context]] = [(root, _Context())]
    while stack:
        node, context = stack.pop()
        if node is None:
            yield context, None
        elif node.is_text_node:
            yield context, node.text_content or ""
        elif node.is_element_node and (tag := node.tag or "") not in _INVISIBLE:
            if tag == "br" and context.heading_level:  # the index keeps a heading on one line
                yield _Context(context.path, heading_level=context.heading_level), " "
            elif tag in _LINE_BREAKING:
                yield context, None
                stack.append((None, context))
            context = _entered(node, tag, context, base)
            stack += [(child, context) for child in node.iter(include_text=True)][::-1]


def _entered(node: LexborNode, tag: str, outer: _Context, base: str) -> _Context:
    path, link, is_code, level = outer.path, outer.link, outer.is_code, outer.heading_level
    marks = outer.marks
    if outer.is_preformatted:
        return outer
    if tag in _CONTAINERS and len(path) < _MAX_CONTAINERS:
        path = (*path, _container(node, tag, path[-1] if path else Container("")))
    elif tag == "a":
        link = _resolved(base, node)
    elif tag in _CODE:
        is_code = True
    elif tag in _HEADING_LEVELS:
        level = _HEADING_LEVELS[tag]
    elif tag in _MARKS:
        marks = _MARKS[tag]
    else:
        return outer
    return _Context(path, link, is_code, level, marks)


def _container(node: LexborNode, tag: str, parent: Container) -> Container:
    if tag in _PREFORMATTED:
        around = [node.first_child, node, node.parent, node.parent and node.parent.parent]
        classes = " ".join(each.attrs.sget("class") for each in around if each and each.is_element_node)
        return Container("pre", language=found[1] if (found := _LANGUAGE.search(classes)) else "")
    if tag in _LISTS:
        return Container("ol" if tag == "ol" else "ul", children=_number(node, "start", 1 << 20))
    if tag in ("td", "th"):
        return Container(tag, _place_cell(node, parent))
    parent.children += 1
    return Container(tag, parent.children - 1, spanned_until=parent.spanned_until if tag == "tr" else {})


def _place_cell(cell: LexborNode, row: Container) -> int:
    """The cell's first column: the next one that is not covered by a cell of a row above."""
    while row.spanned_until.get(row.children, 0) > row.number:
        row.children += 1
    first = row.children
    row.children += _number(cell, "colspan", _MAX_COLUMN_SPAN)
    end = row.number + _number(cell, "rowspan", 1 << 16)
    row.spanned_until.update(dict.fromkeys(range(first, min(row.children, _MAX_SPANNED_COLUMNS)), end))
    return first


def _number(node: LexborNode, attribute: str, most: int) -> int:
    text = node.attrs.sget(attribute).strip()[:9]
    return min(int(text), most) if text.isascii() and text.isdigit() else 1


def _resolved(base: str, node: LexborNode | None) -> str:
    href = node.attrs.sget("href").strip() if node else ""
    try:
        url = urljoin(base, href) if href else ""
    except ValueError:
        return ""
    is_link = url.startswith(("http:", "https:", "mailto:", "file:")) and len(url) <= _MAX_URL_LENGTH
    return quote(url, safe="%/:?#&=+;,@!$'*~[]") if is_link else ""


def _line(row: list[_Piece], url: str) -> Line:
    line = Line("".join(text for _, text in row), heading_level=max(each.heading_level for each, _ in row))
    if row[0][0].is_preformatted:
        line.parts = [(row[0][0].path, line.text)]
        return line
    for path, in_path in groupby(row, lambda piece: piece[0].path):
        markdown = ""
        for link, pieces in groupby(in_path, lambda piece: piece[0].link):
            is_self_link = line.heading_level and link.partition("#")[0] == url
            markdown += _inline(list(pieces), link, "" if is_self_link else link)
        if words := markdown.split():
            line.parts.append((path, " ".join(words)))
    return line


def _inline(pieces: list[_Piece], link: str, shown_link: str) -> str:
    escape = _escaped_label if shown_link else escaped
    text = ""
    for marks, marked in groupby(pieces, lambda piece: piece[0].marks):
        run = "".join(_marked_up(text, _code_span if each.is_code else escape) for each, text in marked)
        is_footnote = marks == _MARKS["sup"] and (link or not any(map(str.isalnum, run)))
        opens_fence = run.lstrip().startswith("~")
        text += run if is_footnote or opens_fence else _marked_up(run, marks.format)
    if link and text.strip() and not key_of(text):  # a permalink
        return ""
    return _marked_up(text, lambda label: f"[{label}]({shown_link})") if shown_link else text


def _marked_up(text: str, mark_up: Callable[[str], str]) -> str:
    """White space at the ends stays outside the markup."""
    words = text.strip()
    return text.replace(words, mark_up(words), 1) if words else text


def _escaped_label(text: str) -> str:
    return _LABEL_SYNTAX.sub(r"\\\g<0>", text)


def _code_span(code: str) -> str:
    fence = fence_for(code, 1)
    return f"`{code}`" if len(fence) == 1 else f"{fence} {code} {fence}"


def fence_for(code: str, least: int) -> str:
    """A run of backticks that is longer than any in the code."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])
