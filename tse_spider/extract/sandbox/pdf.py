"""A PDF's text, bookmarks and links, through PDFium."""

import ctypes
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

import pypdfium2 as pdfium
from pypdfium2 import raw

from tse_spider.extract.content import UnreadableError
from tse_spider.extract.sandbox import PdfFile, PdfPage

MAX_PAGES = 10_000
MAX_CHARACTERS = 20_000_000


def convert(body: bytes) -> PdfFile:
    try:
        with closing(pdfium.PdfDocument(body)) as document:
            metadata = partial(raw.FPDF_GetMetaText, document)
            return PdfFile(
                title=_string(partial(metadata, b"Title")),
                subject=_string(partial(metadata, b"Subject")),
                keywords=_string(partial(metadata, b"Keywords")),
                language=_string(partial(raw.FPDFCatalog_GetLanguage, document)),
                pages=list(_pages(document)),
            )
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("encrypted", "the PDF needs a password") from error
        raise UnreadableError("damaged", "the file is not a PDF, or is damaged") from error


def _pages(document: pdfium.PdfDocument) -> Iterator[PdfPage]:
    if len(document) > MAX_PAGES:
        raise UnreadableError("too-large", f"the PDF has more than {MAX_PAGES:,} pages")
    bookmarks = _bookmarks(document)
    characters = 0
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as text:
            characters += text.count_chars()
            if characters > MAX_CHARACTERS:
                raise UnreadableError("too-large", f"the PDF has more than {MAX_CHARACTERS:,} characters")
            links = list(_links(document, page, text))
            yield PdfPage(text=text.get_text_range(), bookmarks=bookmarks[index], links=links)


def _bookmarks(document: pdfium.PdfDocument) -> defaultdict[int, list[str]]:
    by_page = defaultdict(list)
    for bookmark in document.get_toc():
        if (destination := bookmark.get_dest()) is not None:
            by_page[destination.get_index()].append(_string(partial(raw.FPDFBookmark_GetTitle, bookmark)))
    return by_page


def _links(
    document: pdfium.PdfDocument, page: pdfium.PdfPage, text: pdfium.PdfTextPage
) -> Iterator[tuple[str, str]]:
    position, link, box = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI:
            raw.FPDFLink_GetAnnotRect(link, box)
            target = _string(partial(raw.FPDFAction_GetURIPath, document, action), "utf-8")
            bottom, top = sorted([box.bottom, box.top])
            yield target, text.get_text_bounded(box.left, bottom, box.right, top)


def _string(fill: Callable[[object, int], int], encoding: str = "utf-16-le") -> str:
    """Call a PDFium function that fills a buffer. Its own wrappers raise on half a surrogate pair."""
    length = fill(None, 0)
    buffer = (ctypes.c_ushort * length)()
    fill(buffer, length)
    return bytes(buffer)[:length].decode(encoding, "replace").rstrip("\0")
