"""The text that goes into each field of a page."""

import re
from functools import lru_cache
from urllib.parse import unquote

from search.analysis.stemming import stemmer_for
from search.analysis.tokenizer import VERBATIM_BYTE
from search.analysis.tokens import utf8
from search.document import Document
from search.index import fields
from search.index.locations import location
from search.index.stored_fields import ENTRY_END, FIELD_END, StoredFields

PAGE_FIELDS = tuple(range(fields.ANCHOR))

_VERBATIM = bytes([VERBATIM_BYTE])
BOUNDARY = _VERBATIM + fields.BOUNDARY + ENTRY_END
_INDEX_ID = re.compile(rb"\xfeindex-[^\xfe]*")
_NUMBERING = re.compile(rb"\xfe(?:(?:\d{1,2}|[A-Z])\.)+\d{0,2}(?:\s|\xc2\xa0)+(?=[^\xfe])")


def one_line(text: str) -> str:
    return text.replace("\n", " ")


def page_text(head: Document, record: StoredFields, site: str, path: str) -> bytes:
    """PAGE_FIELDS, each followed by FIELD_END."""
    title = utf8(head.title)
    headings = b"".join([ENTRY_END, title, *record.headings(), ENTRY_END])
    return FIELD_END.join(
        (
            title,
            record.body,
            record.description + ENTRY_END + record.keywords,
            record.alt_text,
            without_numbering(headings).replace(ENTRY_END, BOUNDARY),
            utf8(f"{site} {unquote(path)}"),
            _section_ids(record.anchors),
            _facets(site, head.language, head.filetype),
            _VERBATIM + location(site, path),
            b"",
        )
    )


def _section_ids(anchors: bytes) -> bytes:
    """An id such as "index-3" only marks an entry of the site's own index; it says nothing to a reader."""
    return b" ".join(dict.fromkeys(_INDEX_ID.sub(b"", ENTRY_END + anchors).split(ENTRY_END)))


@lru_cache(1024)
def _facets(site: str, language: str, filetype: str) -> bytes:
    facets = (
        f"site:{site}",
        f"lang:{language}",
        f"filetype:{filetype}",
        fields.STEMMER_FACET + stemmer_for(language),
    )
    return b"".join(_VERBATIM + utf8(one_line(facet)) for facet in facets)


def without_numbering(entries: bytes) -> bytes:
    """Drops such as "3.2. " or "F.1 " from the start of each entry. ENTRY_END comes before and after each."""
    return _NUMBERING.sub(ENTRY_END, entries)
