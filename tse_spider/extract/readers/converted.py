"""What the readers of office, table, notebook and reStructuredText files share. They all convert to HTML."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import PurePosixPath

from tse_spider.extract.content import Content, RawDocument
from tse_spider.extract.dates import iso_date
from tse_spider.extract.html.page import read_converted
from tse_spider.extract.strings import (
    MAX_SUMMARY_LENGTH,
    first_line,
    is_placeholder_title,
    one_line,
    primary_language,
    storable,
)
from tse_spider.protocols.file_names import file_name
from tse_spider.protocols.http_dates import timestamp

MAX_TABLE_CELLS = 50_000  # a larger table is written as lines, which keeps it under the limit on elements

# What a file says about itself: its title, description, keywords, language, published and modified.
Properties = dict[str, str]


def read_file(
    document: RawDocument, markup: str, properties: Properties, opening: str | None = None
) -> Content:
    """Read a converted file. `opening` is the heading that it opens with; None takes it from the markup.

    The title is the declared one, else that heading, else the file's name. A file that gives no date has
    that of its last change, from the Last-Modified header.
    """
    document.converted_html = storable(markup)
    content = read_converted(document.url, document.converted_html)
    declared = {name: one_line(storable(value), MAX_SUMMARY_LENGTH) for name, value in properties.items()}
    if opening is None:
        opening = content.sections[0].heading if content.sections else ""
    content.heading = one_line(storable(opening))
    title = one_line(declared.get("title", ""))
    content.title = (
        ("" if is_placeholder_title(title) else title)
        or content.heading
        or title_from_name(document)
        or first_line(content.sections[0].text if content.sections else "")
    )
    content.description = declared.get("description", "")
    content.keywords = declared.get("keywords", "")
    content.language = primary_language(declared.get("language", ""))
    content.published = iso_date(declared.get("published", ""))
    content.modified = iso_date(declared.get("modified", ""))
    if not content.published and not content.modified:
        content.modified = _last_modified(document)
    return content


def title_from_name(document: RawDocument) -> str:
    name = file_name(document.url, document.header("content-disposition"))
    return one_line(PurePosixPath(storable(name)).stem.replace("_", " "))


def _last_modified(document: RawDocument) -> str | None:
    """None if it is the time of the response, as it is for a file that is made for each request."""
    written = document.header("last-modified")
    if written == document.header("date") or (seconds := timestamp(written)) is None:
        return None
    return iso_date(datetime.fromtimestamp(max(seconds, 0), UTC).isoformat())


def table_html(rows: Iterable[list[str]], header_rows: int = 0) -> str:
    """A table from cells that are already HTML. Empty rows, and empty cells at a row's end, are left out."""
    kept = []
    for number, row in enumerate(rows):
        while row and not row[-1].strip():
            row.pop()
        if row:
            kept.append(("<th>" if number < header_rows else "<td>", row))
    if sum(len(row) for _, row in kept) > MAX_TABLE_CELLS:
        lines = (" ".join(" ".join(row).split()) for _, row in kept)
        return "<pre>{}</pre>".format("\n".join(lines))
    return "<table>{}</table>".format("".join(f"<tr>{tag}{tag.join(row)}" for tag, row in kept))
