"""A stored page as Markdown.

The index decides what the text is, since it has only the main text, as the user's pipelines left it. The
original HTML lends its markup to each line that is the same in both. Any other line stays plain text.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby

from search.document import Document
from search.mcp.html_lines import Container, Line, Path, escaped, fence_for, html_lines, key_of

_MAX_COMPARISONS = 1 << 31  # lines of the index times lines of the HTML; aligning takes one bit for each

Part = tuple[Path, str]


def formatted_sections(document: Document, html: str) -> list[list[Line]]:
    """The lines of each section, its heading first."""
    plain = [
        [Line(section.heading, heading_level=2)] * bool(section.heading)
        + [Line(text) for text in section.text.split("\n") if section.text]
        for section in document.sections
    ]
    lines = [line for section in plain for line in section]
    for line in lines:
        line.parts = [((), escaped(line.text))]
    if html:
        _copy_markup(html_lines(document.url, html), lines)
    for line in lines:
        if line.heading_level and not any(each.tag in ("td", "th") for each in line.parts[0][0]):
            line.parts = [((), " ".join(["#" * line.heading_level, *(text for _, text in line.parts)]))]
    return plain


def _copy_markup(originals: list[Line], lines: list[Line]) -> None:
    from rapidfuzz.distance import Indel  # late: a search without passages does not need it

    originals = _without_empty_lines(originals)
    if len(originals) * len(lines) > _MAX_COMPARISONS:
        return
    headings = {key_of(line.text) for line in lines if line.heading_level}

    def key(line: Line) -> str:
        """A heading must not match its copy in a menu."""
        text = key_of(line.text)
        return f"# {text}" if line.heading_level and text in headings else text

    keys = (list(map(key, each)) for each in (lines, originals))
    for block in Indel.editops(*keys).as_matching_blocks():
        for offset in range(block.size):
            line, original = lines[block.a + offset], originals[block.b + offset]
            line.parts = original.parts
            line.heading_level = line.heading_level and max(original.heading_level, 2)


def _without_empty_lines(lines: list[Line]) -> list[Line]:
    """The index has no empty line, so one in a code block joins the line before it."""
    kept: list[Line] = []
    for line in lines:
        if line.text.strip():
            kept.append(line)
        elif kept and kept[-1].parts[-1][0] == line.parts[0][0]:
            kept[-1].parts += line.parts
    return kept


def render(lines: Iterable[Line]) -> str:
    """Any run of lines gives whole Markdown: a code block that it cuts is still closed."""
    return _blocks([part for line in lines for part in line.parts], 0)


def _children(parts: Sequence[Part], depth: int) -> list[tuple[Container | None, list[Part]]]:
    grouped = groupby(parts, lambda part: part[0][depth] if depth < len(part[0]) else None)
    return [(container, list(group)) for container, group in grouped]


def _blocks(parts: Sequence[Part], depth: int, gap: str = "\n\n") -> str:
    return gap.join(_block(container, group, depth + 1) for container, group in _children(parts, depth))


def _block(container: Container | None, parts: list[Part], depth: int) -> str:
    if container is None:
        return _paragraphs(parts)
    if container.tag == "pre":
        code = "\n".join(text for _, text in parts).rstrip()
        fence = fence_for(code, 3)
        return f"{fence}{container.language}\n{code}\n{fence}"
    if container.tag in ("ul", "ol"):
        return _blocks(parts, depth, "\n")
    if container.tag == "li":
        is_numbered = depth > 1 and parts[0][0][depth - 2].tag == "ol"
        marker = f"{container.number}. " if is_numbered else "- "
        return marker + _blocks(parts, depth, "\n").replace("\n", "\n" + " " * len(marker))
    if container.tag == "blockquote":
        return "> " + _blocks(parts, depth).replace("\n", "\n> ")
    return (container.tag == "table" and _table(parts, depth)) or _blocks(parts, depth)


def _paragraphs(parts: list[Part]) -> str:
    return "".join(text + ("\n" if text.startswith("#") else "\n\n") for _, text in parts).rstrip("\n")


def _table(parts: list[Part], depth: int) -> str:
    """A table as Markdown. Empty if it is only layout: it has one column, or holds code or tables."""
    in_cells = [part for part in parts if len(part[0]) > depth + 1]
    inner = {each.tag for path, _ in in_cells for each in path[depth + 2 :]}
    width = max((path[depth + 1].number + 1 for path, _ in in_cells), default=0)
    if width < 2 or inner & {"pre", "table"}:
        return ""
    rows = []
    for _, row in _children(in_cells, depth):
        cells = [""] * width
        for path, text in row:
            cells[path[depth + 1].number] += " " + text.replace("|", r"\|")
        rows.append(f"|{' |'.join(cells)} |")
    if in_cells[0][0][depth].number and in_cells[0][0][depth + 1].tag != "th":  # it starts below its header
        rows.insert(0, "| " * width + "|")
    rows.insert(1, "| --- " * width + "|")
    caption = _paragraphs([part for part in parts if len(part[0]) <= depth + 1])
    return "\n\n".join(filter(None, [caption, "\n".join(rows)]))
