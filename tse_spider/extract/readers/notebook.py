"""The reader of Jupyter notebooks: their Markdown, their code, and the start of each output's text."""

import re
from html import escape
from typing import Any

import msgspec

from tse_spider.extract.content import Content, RawDocument, UnreadableError
from tse_spider.extract.readers.converted import read_file
from tse_spider.extract.readers.markdown import to_html

MAX_OUTPUT_LENGTH = 2000  # characters of each cell's output; the rest is mostly a log

_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")

Text = str | list[str]


class _Data(msgspec.Struct):
    plain: Text = msgspec.field(name="text/plain", default="")


class _Output(msgspec.Struct):
    text: Text = ""
    data: _Data = msgspec.field(default_factory=_Data)


class _Cell(msgspec.Struct):
    cell_type: str = ""
    source: Text = ""
    input: Text = ""  # a code cell's source, in format 3
    level: int = 1  # of a heading cell, in format 3
    outputs: list[_Output] = []


class _Worksheet(msgspec.Struct):
    cells: list[_Cell] = []


class _Notebook(_Worksheet):
    nbformat: int | None = None
    metadata: dict[str, Any] = {}
    worksheets: list[_Worksheet] = []  # format 3


def read(document: RawDocument) -> Content:
    try:
        notebook = msgspec.json.decode(document.body.removeprefix(b"\xef\xbb\xbf"), type=_Notebook)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise UnreadableError("damaged", f"the file is not a notebook: {error}"[:200]) from error
    if notebook.nbformat is None and not notebook.cells:
        raise UnreadableError("damaged", "the file is not a notebook: it has no cells")
    cells = [cell for sheet in (notebook, *notebook.worksheets) for cell in sheet.cells]
    title = notebook.metadata.get("title")
    return read_file(document, "".join(map(_html, cells)), {"title": title if isinstance(title, str) else ""})


def _html(cell: _Cell) -> str:
    source = "".join(cell.source or cell.input)
    if cell.cell_type in ("markdown", "heading"):
        prefix = "#" * min(cell.level, 6) + " " if cell.cell_type == "heading" else ""
        return to_html(prefix + source)
    output = "\n".join("".join(each.text or each.data.plain) for each in cell.outputs)[:MAX_OUTPUT_LENGTH]
    return "".join(
        f"<pre>{escape(text)}</pre>" for text in (source, _TERMINAL_COLOUR.sub("", output)) if text
    )
