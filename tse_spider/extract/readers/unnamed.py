"""Reads a download whose headers and URL tell no format, if its bytes are a PDF or an office file."""

import anydoc

from tse_spider.extract.content import Content, RawDocument, UnreadableError
from tse_spider.extract.readers import office, pdf


def read(document: RawDocument) -> Content:
    kind = anydoc.format_from_bytes(document.body)
    if kind is None:
        raise UnreadableError("content-type", document.content_type[:100])
    content = pdf.read(document) if kind == "pdf" else office.read(document)
    content.filetype = "xls" if kind == "xlsx" and not document.body.startswith(b"PK") else kind
    return content
