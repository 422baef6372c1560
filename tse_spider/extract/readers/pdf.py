"""The PDF reader, on PDFium. Each page is a section, headed by the bookmarks that lead to it."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

import pypdfium2 as pdfium
from pypdfium2 import raw

from search.document import Section
from tse_spider.extract.content import Content, RawDocument, UnreadableError
from tse_spider.extract.dates import iso_date
from tse_spider.extract.links import LinkList
from tse_spider.extract.readers.pdf_text import clean, heading_of, hyphenated_words, text_in_reading_order
from tse_spider.extract.strings import (
    BREAK,
    MAX_SUMMARY_LENGTH,
    collapsed,
    first_line,
    is_placeholder_title,
    lines,
    one_line,
    primary_language,
)

MAX_PAGES = 10_000
MAX_CHARACTERS = 20_000_000

_PARAGRAPH_END = re.compile(r"(?<=[.!?:。])[ \r]*+\n")  # other lines are joined, so that phrases are found
_DATE = re.compile(r"(?:D:)?(\d{8})(?:(\d{6})(Z|[-+]\d\d)?'?(\d\d)?)?")


def read(document: RawDocument) -> Content:
    try:
        with closing(pdfium.PdfDocument(document.body)) as pdf:
            return _read_pdf(pdf, LinkList(document.url, document.url))
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("encrypted", "the PDF needs a password") from error
        raise UnreadableError("damaged", "the file is not a PDF, or is damaged") from error


def _read_pdf(pdf: pdfium.PdfDocument, links: LinkList) -> Content:
    if len(pdf) > MAX_PAGES:
        raise UnreadableError("too-large", f"the PDF has more than {MAX_PAGES:,} pages")
    title = one_line(_string(raw.FPDF_GetMetaText, pdf, b"Title"))
    content = Content(
        title="" if is_placeholder_title(title) else title,
        description=one_line(_string(raw.FPDF_GetMetaText, pdf, b"Subject"), MAX_SUMMARY_LENGTH),
        keywords=one_line(_string(raw.FPDF_GetMetaText, pdf, b"Keywords"), MAX_SUMMARY_LENGTH),
        language=primary_language(_string(raw.FPDFCatalog_GetLanguage, pdf)),
        published=_date(_string(raw.FPDF_GetMetaText, pdf, b"CreationDate")),
        modified=_date(_string(raw.FPDF_GetMetaText, pdf, b"ModDate")),
    )
    bookmarks, characters = _bookmarks(pdf), 0
    hyphenated: dict[str, None] = {}
    for index in range(len(pdf)):
        with closing(pdf[index]) as page, closing(page.get_textpage()) as text_page:
            if (characters := characters + text_page.count_chars()) > MAX_CHARACTERS:
                raise UnreadableError("too-large", f"the PDF has more than {MAX_CHARACTERS:,} characters")
            for href, label in _links(pdf, page, text_page):
                if target := links.resolve(href):
                    links.add(target, one_line(clean(label)))
            text = text_in_reading_order(text_page)
            content.heading = content.heading or heading_of(text_page, text)
            hyphenated |= dict.fromkeys(hyphenated_words(text))
            if paragraphs := lines(collapsed(_PARAGRAPH_END.sub(BREAK, clean(text)))):
                heading = one_line(" · ".join(bookmarks[index]))
                content.sections.append(Section(f"page={index + 1}", heading, paragraphs))
    if not content.sections:
        raise UnreadableError("pdf-without-text", "the PDF holds no text; it may be scanned")
    content.title = content.title or content.heading or first_line(content.sections[0].text)
    content.alt_text = "\n".join(hyphenated)
    links.store_in(content)
    return content


def _bookmarks(pdf: pdfium.PdfDocument) -> defaultdict[int, list[str]]:
    """The titles of the bookmarks, by the index of the page that they lead to."""
    by_page = defaultdict(list)
    for bookmark in pdf.get_toc():
        if (destination := bookmark.get_dest()) is not None:
            by_page[destination.get_index()].append(_string(raw.FPDFBookmark_GetTitle, bookmark))
    return by_page


def _links(
    pdf: pdfium.PdfDocument, page: pdfium.PdfPage, text_page: pdfium.PdfTextPage
) -> Iterator[tuple[str, str]]:
    """Each link's target as written, and the text under it."""
    position, link, box = ctypes.c_int(0), raw.FPDF_LINK(), raw.FS_RECTF()
    while raw.FPDFLink_Enumerate(page, position, link):
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI:
            raw.FPDFLink_GetAnnotRect(link, box)
            target = _string(raw.FPDFAction_GetURIPath, pdf, action, encoding="utf-8")
            bottom, top = sorted([box.bottom, box.top])
            yield target, text_page.get_text_bounded(box.left, bottom, box.right, top)


def _string(function: Callable[..., int], *arguments: object, encoding: str = "utf-16-le") -> str:
    """Call a PDFium function that fills a buffer. pypdfium2's wrappers raise on half a surrogate pair."""
    fill = partial(function, *arguments)
    length = fill(None, 0)
    buffer = (ctypes.c_ushort * length)()
    fill(buffer, length)
    return clean(bytes(buffer)[:length].decode(encoding, "replace").rstrip("\0"))


def _date(written: str) -> str | None:
    """Read a PDF date such as `D:20240131093000+01'00'`."""
    if not (match := _DATE.match(written)):
        return None
    day, time, zone, minutes = match.groups("")
    return iso_date(f"{day}T{time}{zone}{minutes if zone not in 'Z' else ''}" if time else day)
