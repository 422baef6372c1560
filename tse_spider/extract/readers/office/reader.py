"""Parses an office file with anydoc, converts it to HTML, and reads that.

Only anydoc's `to_document` and `format_from_bytes` are used. They are compiled code with no network client.
Its `to_markdown` functions can send a file to a hosted OCR service, and must not be called.
"""

import re
from html import escape
from typing import cast

import anydoc

from tse_spider.extract import html
from tse_spider.extract.content import Content, RawDocument, UnreadableError
from tse_spider.extract.readers import delimited, text
from tse_spider.extract.readers.converted import read_file, title_from_name
from tse_spider.extract.readers.office.markup import link_list, opening_title, to_html
from tse_spider.extract.readers.office.metadata import read_metadata
from tse_spider.extract.readers.office.slides import with_slide_anchors
from tse_spider.extract.strings import is_placeholder_title

_SPREADSHEETS = ("xlsx", "ods")  # anydoc calls an xls file xlsx too
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|table|meta)", re.IGNORECASE)
_TABLE_START = re.compile(rb"(?:[^\0-\x1f]*+(?:\t[^\0-\x1f]*+)++[\r\n]++){2}")


def read(document: RawDocument) -> Content:
    # Many applications export HTML or tab-separated text under the name .doc or .xls.
    if _HTML_START.match(document.body):
        content = html.read(document)
        content.title = content.title or title_from_name(document)
        return content
    # An encrypted Word, Excel or PowerPoint file shows no format, and any of their parsers tells why.
    kind = anydoc.format_from_bytes(document.body) or (
        "docx" if document.body[:4] == _OLE_SIGNATURE else None
    )
    if kind is None and document.content_type.lower().startswith("text/plain"):  # such as README.doc
        return text.read(document)
    if kind is None and _TABLE_START.match(document.body.replace(b"\0", b"")):  # UTF-16 has NULs
        return delimited.read(document)
    if kind in (None, "pdf"):
        raise UnreadableError("damaged", "the file is not an office file, or is damaged")
    parsed = _parse(
        with_slide_anchors(document.body) if kind == "pptx" else document.body, cast(anydoc.Format, kind)
    )
    metadata = read_metadata(document.body)
    markup = to_html(parsed, is_open_document=kind in ("odt", "ods", "odp")) + link_list(metadata.links)
    if len(metadata.sheets) == 1 and not is_placeholder_title(metadata.sheets[0]):
        markup = f"<h2>{escape(metadata.sheets[0])}</h2>{markup}"
    opening = "" if kind in _SPREADSHEETS else opening_title(parsed)
    return read_file(document, markup, metadata.properties, opening)


def _parse(body: bytes, kind: anydoc.Format) -> anydoc.Document:
    try:
        return anydoc.to_document(body, kind)
    except anydoc.EncryptedError as error:
        raise UnreadableError("encrypted", "the file needs a password") from error
    except anydoc.ResourceLimitError as error:
        raise UnreadableError("too-large", f"the unpacked file is past a limit: {error}"[:200]) from error
    except anydoc.UnsupportedError as error:
        raise UnreadableError("content-type", str(error)[:200]) from error
    except anydoc.ConvertError as error:
        raise UnreadableError("damaged", str(error)[:200]) from error
