"""The stored text of a page, from which snippets and saved views are made.

The body is `heading FD text FE heading FD text …`. `others` is a JSON object with the rest of the
document's fields, so a new field of `Document` is stored without a change here.
page_text.py has the layout on disk.
"""

import json
from dataclasses import fields
from typing import NamedTuple

from search.analysis.tokenizer import ENTRY_END_BYTE, FIELD_END_BYTE, HEADING_END_BYTE
from search.analysis.tokens import utf8
from search.document import Document, Section

FIELD_END = bytes([FIELD_END_BYTE])
ENTRY_END = bytes([ENTRY_END_BYTE])
HEADING_END = bytes([HEADING_END_BYTE])

_ELSEWHERE = {"url", "title", "sections", "description", "keywords", "alt_text"}
_OTHER_FIELDS = [(field.name, field.default) for field in fields(Document) if field.name not in _ELSEWHERE]


def _others_as_json(document: Document) -> bytes:
    import orjson  # a search does not need it

    others = {}
    for name, default in _OTHER_FIELDS:
        if (value := getattr(document, name)) != default:
            others[name] = utf8(value).decode() if isinstance(value, str) else value
    return orjson.dumps(others)


class StoredFields(NamedTuple):
    description: bytes
    keywords: bytes
    alt_text: bytes
    others: bytes
    body: bytes
    anchors: list[bytes]  # this and the next have one for each section
    headings: list[bytes]

    @classmethod
    def of(cls, document: Document) -> "StoredFields":
        anchors, headings, body = [], [], []
        for section in document.sections:  # a call to `utf8` for each piece would be slow
            anchors.append(section.anchor.encode("utf-8", "replace"))
            headings.append(heading := section.heading.encode("utf-8", "replace"))
            body += [ENTRY_END, heading, HEADING_END, section.text.encode("utf-8", "replace")]
        summaries = utf8(document.description), utf8(document.keywords), utf8(document.alt_text)
        return cls(*summaries, _others_as_json(document), b"".join(body[1:]), anchors, headings)

    def sections(self) -> list[Section]:
        entries = self.body.split(ENTRY_END) if self.body else ()
        return [
            Section(anchor.decode(), *map(bytes.decode, entry.split(HEADING_END, 1)))
            for anchor, entry in zip(self.anchors, entries, strict=True)
        ]

    def document(self, url: str, title: str) -> Document:
        summaries = self.description.decode(), self.keywords.decode(), self.alt_text.decode()
        return Document(url, title, self.sections(), *summaries, **json.loads(self.others))
