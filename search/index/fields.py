"""Every field of the index, one row each.

There are three kinds: text fields, filters and numbers. A row says how to get the value from a page and how
a query names it. The writer, the merger, the parser, the facets and the Whoosh schema all read these tables.
The order of the rows is part of the format.
"""

import re
from collections.abc import Callable
from typing import Final, NamedTuple
from urllib.parse import unquote

from search.analysis.stemming import stemmer_for
from search.analysis.tokenizer import VERBATIM_BYTE
from search.analysis.tokens import utf8
from search.document import Document, epoch_seconds
from search.index.locations import location, page_key, url_depth
from search.index.stored_fields import ENTRY_END, StoredFields

BOUNDARY = b"|"  # a term that lets a phrase ask for a whole heading or a whole link text
NO_VALUE: Final = -(1 << 62)  # of a number that a page does not have

_VERBATIM = bytes([VERBATIM_BYTE])
BOUNDARY_TEXT = _VERBATIM + BOUNDARY + ENTRY_END  # what the tokenizer turns into a BOUNDARY
_INDEX_ID = re.compile(rb"\xfeindex-[^\xfe]*")
_NUMBERING = re.compile(rb"\xfe(?:(?:\d{1,2}|[A-Z])\.)+\d{0,2}(?:\s|\xc2\xa0)+(?=[^\xfe])")
_TYPES = {"htm": "html", "xhtml": "html", "markdown": "md", "text": "txt"}  # other names that users type


class Page(NamedTuple):
    """What a row takes its value from."""

    document: Document
    stored: StoredFields  # the document's text, already encoded
    site: str
    path: str


class TextField(NamedTuple):
    """Terms with their postings. Its weight in the default ranking is in ranking/weights.py."""

    name: str
    text: Callable[[Page], bytes] | None = None  # None if it is filled from links or from other fields
    is_default: bool = False  # a plain word of a query is looked for here
    operator: str = ""  # `operator:word` looks only here


class Filter(NamedTuple):
    """One exact value for each page, kept as the term `name:value` of the FACET field."""

    name: str
    value: Callable[[Page], str]
    heading: str = ""  # of its facet. Without one, it has no facet and a query cannot name it.
    normalise: Callable[[str], str] = str  # a typed value, which is already in lower case


class Number(NamedTuple):
    """One 64-bit integer for each page, in a column that can be sorted by."""

    name: str
    value: Callable[[Page], int | None]
    at_least: str = ""  # the operators that filter by it
    below: str = ""
    parse: Callable[[str], int | None] = int  # a typed value; None if it is not one
    example: str = ""


TEXT_FIELDS: list[TextField] = []
NUMBERS: list[Number] = []


def _add(row: TextField | Number) -> int:
    """Append a row to its table, and return its number there."""
    table: list = TEXT_FIELDS if isinstance(row, TextField) else NUMBERS  # type: ignore[type-arg]
    table.append(row)
    return len(table) - 1


def without_numbering(entries: bytes) -> bytes:
    """Drop a number such as "3.2. " or "F.1 " from the start of each entry. ENTRY_END surrounds each."""
    return _NUMBERING.sub(ENTRY_END, entries)


def _headings(page: Page) -> bytes:
    headings = ENTRY_END.join([b"", utf8(page.document.title), *filter(None, page.stored.headings), b""])
    return without_numbering(headings).replace(ENTRY_END, BOUNDARY_TEXT)


def _meta(page: Page) -> bytes:
    """The description and the keywords. A file is also found by its name, and a web page is not."""
    if page.document.filetype == "html":
        return ENTRY_END.join(page.stored[:2])
    name = unquote(page.path.partition("?")[0].rpartition("/")[2])
    return ENTRY_END.join([*page.stored[:2], utf8(name)])


def _section_ids(page: Page) -> bytes:
    """Leaves out ids such as "index-3", which only mark an entry of the site's own index."""
    return _INDEX_ID.sub(b"", ENTRY_END + ENTRY_END.join(dict.fromkeys(page.stored.anchors)))


def _filter_terms(page: Page) -> bytes:
    terms = [f"{row.name}:{row.value(page)}".replace("\n", " ") for row in FILTERS]
    return _VERBATIM + utf8("\n".join(terms)).replace(b"\n", _VERBATIM)


def _date(page: Page) -> int | None:
    return epoch_seconds(page.document.modified) or epoch_seconds(page.document.published)


def _private_site(page: Page) -> int | None:
    return page_key(page.document.private_site) if page.document.private_site else None


# At most 15 rows. TITLE and BODY come first, and the three rows without text come last.
TITLE: Final = _add(TextField("title", lambda page: utf8(page.document.title), True, "title"))
BODY: Final = _add(TextField("body", lambda page: page.stored.body, True))  # headings included
META: Final = _add(TextField("meta", _meta, True))
ALT: Final = _add(TextField("alt", lambda page: page.stored.alt_text, True))
NOSNIPPET: Final = _add(TextField("nosnippet", lambda page: utf8(page.document.nosnippet_text), True))
BOILERPLATE: Final = _add(TextField("boilerplate", lambda page: utf8(page.document.boilerplate)))
HEADING: Final = _add(TextField("heading", _headings))  # the title and each heading, between BOUNDARY terms
URL_WORDS: Final = _add(
    TextField("url_words", lambda page: utf8(f"{page.site} {unquote(page.path)}"), False, "url")
)
SECTION_ID: Final = _add(TextField("section_id", _section_ids))
FACET: Final = _add(TextField("facet", _filter_terms))
LOCATION: Final = _add(TextField("location", lambda page: _VERBATIM + location(page.site, page.path)))
ANCHOR: Final = _add(TextField("anchor"))  # the text of inbound links, between BOUNDARY terms
EXACT_ANCHOR: Final = _add(TextField("exact_anchor"))  # the same, not stemmed
EXACT: Final = _add(TextField("exact"))  # the DEFAULT_FIELDS, not stemmed and without positions

FILTERS = (
    Filter("site", lambda page: page.site, "Site"),  # a query's `site:` goes to LOCATION, to allow a path
    Filter("lang", lambda page: page.document.language, "Language", lambda tag: re.split("[-_]", tag)[0]),
    Filter("filetype", lambda page: page.document.filetype, "Type", lambda name: _TYPES.get(name, name)),
    Filter("stemmer", lambda page: stemmer_for(page.document.language)),
)

DATE: Final = _add(Number("date", _date, "after", "before", epoch_seconds, "2026, 2026-06 or 2026-06-01"))
EXPIRY: Final = _add(Number("unavailable_after", lambda page: epoch_seconds(page.document.unavailable_after)))
MAX_SNIPPET: Final = _add(Number("max_snippet", lambda page: page.document.max_snippet))
HAS_SAVED_TEXT: Final = _add(Number("has_saved_text", lambda page: page.document.has_saved_text))
ADULT: Final = _add(Number("adult", lambda page: page.document.adult))
IS_HTML: Final = _add(Number("is_html", lambda page: page.document.filetype == "html"))
LISTING_SIGNS: Final = _add(Number("listing_signs", lambda page: page.document.listing_signs))
IS_CURRENT_VERSION: Final = _add(Number("is_current_version", lambda page: page.document.is_current_version))
URL_DEPTH: Final = _add(Number("url_depth", lambda page: url_depth(page.path)))
PRIVATE_SITE: Final = _add(Number("private_site", _private_site))

FIELD_COUNT: Final = len(TEXT_FIELDS)
NAMES = tuple(row.name for row in TEXT_FIELDS)
DEFAULT_FIELDS = tuple(field for field, row in enumerate(TEXT_FIELDS) if row.is_default)
LINK_FIELDS: Final = (ANCHOR, EXACT_ANCHOR)  # kept in a file of their own
STEMMER_FACET = "stemmer:"
