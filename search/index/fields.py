"""The fields of the index. Their numbers are part of the format."""

from typing import Final

TITLE: Final = 0
BODY: Final = 1  # headings included
META: Final = 2  # description and keywords
ALT: Final = 3
HEADING: Final = 4  # the title and each heading, between BOUNDARY terms
URL_WORDS: Final = 5
SECTION_ID: Final = 6
FACET: Final = 7  # verbatim: "site:…", "lang:…", "filetype:…" and "stemmer:…"
LOCATION: Final = 8  # verbatim: the URL, arranged so that a site or a directory is a prefix
ANCHOR: Final = 9  # the text of inbound links, between BOUNDARY terms
EXACT_ANCHOR: Final = 10  # the same, not stemmed
EXACT: Final = 11  # the words and identifiers of OWN_FIELDS, folded but not stemmed; has no positions
FIELD_COUNT: Final = 12

NAMES = (
    "title",
    "body",
    "meta",
    "alt",
    "heading",
    "url_words",
    "section_id",
    "facet",
    "location",
    "anchor",
    "exact_anchor",
    "exact",
)

OWN_FIELDS = (TITLE, BODY, META, ALT)  # a page holds a word if one of these does
LINK_FIELDS: Final = (ANCHOR, EXACT_ANCHOR)  # kept in a file of their own

BOUNDARY = b"|"  # lets a phrase ask for a whole heading or a whole link text
STEMMER_FACET = "stemmer:"  # and the code of the stemmer that a page went through
