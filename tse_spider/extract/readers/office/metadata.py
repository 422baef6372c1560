"""What an office file says about itself, and what anydoc leaves out: some links, and a sole sheet's name."""

import codecs
import re
from contextlib import suppress
from datetime import datetime
from io import BytesIO
from typing import NamedTuple
from xml.etree.ElementTree import Element
from zipfile import ZipFile

import anydoc
from defusedxml.ElementTree import fromstring
from olefile import OleFileIO

from tse_spider.extract.readers.converted import Properties

_MAX_PART_BYTES = 16 << 20
# The names of XML elements, without their namespaces, in OOXML, OpenDocument and EPUB.
_XML_PROPERTIES = {
    "title": "title",
    "description": "description",
    "subject": "keywords",
    "keyword": "keywords",
    "keywords": "keywords",
    "language": "language",
    "created": "published",
    "creation-date": "published",
    "modified": "modified",
    "dcterms:modified": "modified",
}
# The ids in the SummaryInformation stream [MS-OLEPS].
_OLE_CODE_PAGE = 1
_OLE_PROPERTIES = {2: "title", 5: "keywords", 6: "description", 12: "published", 13: "modified"}
# What comes before a link's length and its UTF-16 text: a TargetAtom [MS-PPT], or a URLMoniker [MS-OSHARED].
_OLE_LINK_STARTS = {
    "PowerPoint Document": bytes.fromhex("1000ba0f"),
    "Workbook": bytes.fromhex("e0c9ea79f9bace118c8200aa004ba90b"),
}
_VISIBLE = (None, "visible")
_MAX_LINK_BYTES = 4096
_RTF_CODE_PAGE = re.compile(rb"\\ansicpg\d+")
_RTF_TITLE = re.compile(rb"\{\\title\b((?:[^\\{}]|\\.){0,4000})", re.DOTALL)
_RTF_DATE = re.compile(rb"\{\\(creatim|revtim)\s*\\yr(\d{4})\s*\\mo(\d\d?)\s*\\dy(\d\d?)")


class Metadata(NamedTuple):
    properties: Properties
    links: list[str]
    sheets: list[str]  # the names of the visible ones


def read_metadata(body: bytes) -> Metadata:
    metadata = Metadata({}, [], [])
    read = {b"PK": _read_zip, b"\xd0\xcf": _read_ole}.get(body[:2], _read_rtf)
    # The text has been read. Damaged metadata, which the libraries report in many ways, must not lose it.
    with suppress(Exception):
        read(body, metadata)
    return metadata


def _read_zip(body: bytes, metadata: Metadata) -> None:
    with ZipFile(BytesIO(body)) as archive:
        for name in archive.namelist():
            if name in ("docProps/core.xml", "meta.xml"):
                _read_xml_properties(_part(archive, name), metadata.properties, "modified")
            elif name.endswith(".opf"):
                _read_xml_properties(_part(archive, name), metadata.properties, "published")
            elif name == "xl/workbook.xml":
                sheets = _part(archive, name).iterfind(".//{*}sheet")
                metadata.sheets.extend(
                    each.get("name", "") for each in sheets if each.get("state") in _VISIBLE
                )
            elif name.startswith("xl/worksheets/_rels/"):
                relations = (
                    each for each in _part(archive, name) if each.get("Type", "").endswith("/hyperlink")
                )
                metadata.links.extend(each.get("Target", "") for each in relations)


def _part(archive: ZipFile, name: str) -> Element:
    with archive.open(name) as part:
        root: Element = fromstring(part.read(_MAX_PART_BYTES))
    return root


def _read_xml_properties(root: Element, properties: Properties, meaning_of_date: str) -> None:
    names = _XML_PROPERTIES | {"date": meaning_of_date}
    for element in root.iter():
        name = names.get(element.get("property") or element.tag.rpartition("}")[2])
        if name and (value := (element.text or "").strip()):
            if name == "keywords" and name in properties:
                properties[name] += f", {value}"
            properties.setdefault(name, value)


def _read_ole(body: bytes, metadata: Metadata) -> None:
    with OleFileIO(BytesIO(body)) as file:
        for name, start in _OLE_LINK_STARTS.items():
            stream = file.openstream(name).read() if file.exists(name) else b""
            for record in stream.split(start)[1:]:
                text = record[4 : 4 + min(int.from_bytes(record[:4], "little"), _MAX_LINK_BYTES)]
                metadata.links.append(text.decode("utf-16-le", "replace").partition("\0")[0])
        values = file.getproperties("\x05SummaryInformation", convert_time=True)
    code_page = values.get(_OLE_CODE_PAGE, 1252) & 0xFFFF
    for number, name in _OLE_PROPERTIES.items():
        if isinstance(value := values.get(number), datetime):
            metadata.properties[name] = f"{value.isoformat()}Z"
        elif isinstance(value, bytes):
            encoding = "mac-roman" if code_page == 10000 else f"cp{code_page}"
            metadata.properties[name] = codecs.decode(value, encoding, "replace")
        elif isinstance(value, str):
            metadata.properties[name] = value


def _read_rtf(body: bytes, metadata: Metadata) -> None:
    for name, year, month, day in _RTF_DATE.findall(body)[:2]:
        date = f"{int(year)}-{int(month):02}-{int(day):02}"
        metadata.properties["published" if name == b"creatim" else "modified"] = date
    if title := _RTF_TITLE.search(body):  # anydoc decodes its escapes, as the text of a document of its own
        code_page = b"".join(_RTF_CODE_PAGE.findall(body, 0, 1000)[:1])
        parsed = anydoc.to_document(rb"{\rtf1\ansi%s %s}" % (code_page, title[1]), "rtf")
        parts = (part for block in parsed.blocks for part in block.content or ())
        metadata.properties["title"] = "".join(part.text or "" for part in parts)
