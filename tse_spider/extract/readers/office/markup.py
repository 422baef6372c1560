"""Writes anydoc's tree of blocks as HTML."""

from collections.abc import Iterable
from html import escape

from anydoc import Block, CellSlot, Document, Inline

from tse_spider.extract.readers.converted import table_html
from tse_spider.extract.readers.office.slides import SLIDE_ANCHOR

_LONGEST_TITLE = 120  # of a first paragraph in bold


def to_html(document: Document, *, is_open_document: bool) -> str:
    notes = (block for note in document.notes for block in note.blocks)
    markup = _blocks(document.blocks) + _blocks(notes)
    # OpenDocument resolves a relative link as if the file were a folder.
    return markup.replace('<a href="../', '<a href="') if is_open_document else markup


def link_list(urls: Iterable[str]) -> str:
    return "".join(f'<a href="{escape(url)}"></a>' for url in urls)


def opening_title(document: Document) -> str:
    """The first block that has text, if it is a heading or one short line in bold."""
    for block in document.blocks:
        if block.kind not in ("heading", "paragraph"):
            break
        parts = [part for part in block.content or () if _plain(part).strip()]
        if parts:
            text = "".join(map(_plain, block.content or ()))
            is_bold = len(text) <= _LONGEST_TITLE and all(part.style and part.style.bold for part in parts)
            return text if block.kind == "heading" or is_bold else ""
    return ""


def _plain(inline: Inline) -> str:
    if inline.kind == "line_break":
        return " "
    return inline.text or "".join(map(_plain, inline.content or ()))


def _blocks(blocks: Iterable[Block]) -> str:
    return "".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block.kind:
        case "paragraph":
            return f"<p>{text}</p>" if (text := _inlines(block.content)) else ""
        case "heading":
            tag = f"h{min(block.level or 1, 6)}"
            return f"<{tag}>{_inlines(block.content)}</{tag}>"
        case "list" if listing := block.list:
            tag = "ul" if listing.marker == "bullet" else "ol"
            return f"<{tag}>{''.join(f'<li>{_compact(item.blocks)}' for item in listing.items)}</{tag}>"
        case "table" if table := block.table:
            return table_html((list(map(_cell, row)) for row in table.grid), table.header_rows)
        case "block_quote":
            return f"<blockquote>{_blocks(block.blocks or ())}</blockquote>"
    return f"<pre>{escape(block.text)}</pre>" if block.text else ""


def _cell(slot: CellSlot) -> str:
    return _compact(cell.blocks) if (cell := slot.cell) else ""


def _compact(blocks: list[Block]) -> str:
    """A single paragraph is written without its tags, so that a table's row stays on one line."""
    if len(blocks) == 1 and blocks[0].kind == "paragraph":
        return _inlines(blocks[0].content)
    return _blocks(blocks)


def _inlines(inlines: list[Inline] | None) -> str:
    return "".join(map(_inline, inlines or ()))


def _inline(inline: Inline) -> str:
    match inline.kind:
        case "text":
            text = escape(inline.text or "", quote=False)
            return f"<code>{text}</code>" if (style := inline.style) and style.code else text
        case "link" if (target := inline.target) and target.kind != "anchor":
            return f'<a href="{escape(target.value)}">{_inlines(inline.content)}</a>'
        case "link":
            return _inlines(inline.content)
        case "image":
            return f'<img alt="{escape(inline.alt or "")}">'
        case "anchor" if SLIDE_ANCHOR.fullmatch(name := inline.anchor or ""):
            return f'<a name="{name}"></a>'
        case "line_break":
            return "<br>"
        case "math":
            return f" {escape(inline.text or '')} "
    return ""
