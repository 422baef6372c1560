"""Read a PDF: a section for each page, headed by the bookmarks that lead to it."""

import re

from search.document import Section
from tse_spider.extract.content import Content, UnreadableError
from tse_spider.extract.links import LinkList
from tse_spider.extract.readers.text import first_line
from tse_spider.extract.sandbox import PdfFile
from tse_spider.extract.sandbox.process import DOCUMENTS
from tse_spider.extract.strings import (
    BREAK,
    MAX_SUMMARY_LENGTH,
    collapsed,
    lines,
    one_line,
    primary_language,
    storable,
)

_HYPHENATION = re.compile("[\x02\ufffe]")  # PDFium's marks for a word that is split across lines
_CONTROLS = re.compile("[\x01-\x08\x0e-\x1f]")  # glyphs without a known character
_PARAGRAPH_END = re.compile(r"(?<=[.!?:。])[ \r]*+\n")
_NOT_A_TITLE = re.compile(
    r"^(?:untitled|unknown|microsoft \w+ - )|\.(?:docx?|dvi|indd|odt|pdf|ps|tex)$", re.I
)


def read_pdf(url: str, body: bytes) -> Content:
    file: PdfFile = DOCUMENTS.convert("pdf", body)
    texts = [_clean(page["text"]) for page in file["pages"]]
    sections = [
        Section(f"page={number}", one_line(_clean(" · ".join(page["bookmarks"]))), _paragraphs(text))
        for number, (page, text) in enumerate(zip(file["pages"], texts, strict=True), start=1)
        if text.strip()
    ]
    if not sections:
        raise UnreadableError("pdf-without-text", "the PDF holds no text; it may be scanned")
    title = one_line(_clean(file["title"]))
    content = Content(
        title=title if title and not _NOT_A_TITLE.search(title) else first_line("\n".join(texts)),
        sections=sections,
        description=one_line(_clean(file["subject"]), MAX_SUMMARY_LENGTH),
        keywords=one_line(_clean(file["keywords"]), MAX_SUMMARY_LENGTH),
        language=primary_language(file["language"]),
    )
    links = LinkList(url, url)
    for page in file["pages"]:
        for href, text in page["links"]:
            if target := links.resolve(href):
                links.add(target, one_line(_clean(text)))
    links.store_in(content)
    return content


def _clean(text: str) -> str:
    return _CONTROLS.sub(" ", _HYPHENATION.sub("", storable(text)))


def _paragraphs(text: str) -> str:
    """A PDF has only lines. They are joined unless one ends a sentence, so that phrases are found."""
    return lines(collapsed(_PARAGRAPH_END.sub(BREAK, text)))
