"""The text that goes into each field of a page."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from search.document import Document
from search.index import fields
from search.index.locations import location, site_and_path
from search.index.records import ENTRY_END, FIELD_END, Record
from search.text.cutting import VERBATIM_BYTE
from search.text.stemming import stemmer_for
from search.text.tokens import utf8

PAGE_FIELDS = tuple(range(fields.ANCHOR))
STEMMER_FACET = "stemmer:"

_VERBATIM = bytes([VERBATIM_BYTE])
BOUNDARY = _VERBATIM + fields.BOUNDARY + ENTRY_END
_NUMBERING = re.compile(rb"\xfe(?:(?:\d{1,2}|[A-Z])\.)+\d{0,2}(?:\s|\xc2\xa0)+(?=[^\xfe])")


def one_line(text: str) -> str:
    return text.replace("\n", " ")


def page_text(document: Document, record: Record) -> bytes:
    """PAGE_FIELDS, each followed by FIELD_END."""
    site, path = site_and_path(document.url)
    facets = (
        f"\nsite:{one_line(site)}\nlang:{one_line(document.language)}"
        f"\nfiletype:{one_line(document.filetype)}\n{STEMMER_FACET}{stemmer_for(document.language)}"
    )
    # An id such as "index-3" only marks an entry of the site's own index; it says nothing to a reader.
    ids = " ".join({part.anchor: None for part in document.sections if not part.anchor.startswith("index-")})
    return FIELD_END.join(
        (
            utf8(document.title),
            record.body,
            record.description + ENTRY_END + record.keywords,
            record.alt_text,
            _bounded(
                [document.title, *[section.heading for section in document.sections if section.heading]]
            ),
            utf8(f"{site} {unquote(path)}"),
            utf8(ids),
            utf8(facets).replace(b"\n", _VERBATIM),
            _VERBATIM + location(site, path),
            b"",
        )
    )


def without_numbering(entries: bytes) -> bytes:
    """Drops such as "3.2. " or "F.1 " from the start of each entry. ENTRY_END comes before and after each."""
    return _NUMBERING.sub(ENTRY_END, entries)


def _bounded(entries: Iterable[str]) -> bytes:
    lines = utf8("\0".join(["", *entries, ""])).replace(b"\0", ENTRY_END)
    return without_numbering(lines).replace(ENTRY_END, BOUNDARY)
