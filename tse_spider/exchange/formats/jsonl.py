"""JSON Lines: an object a line, with a page's `url`, `title` and `text`."""

import io
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any

import orjson

from search.document import Section, text_of
from tse_spider.exchange.records import MAX_RECORD_BYTES, TOO_LARGE, BadRecord, Record, TextRecord, depth_in
from tse_spider.extract.content import Content
from tse_spider.extract.dates import iso_date
from tse_spider.extract.language import language_of
from tse_spider.extract.strings import collapsed, lines, one_line, preformatted, primary_language, storable
from tse_spider.protocols.urls import stored_url
from tse_spider.store.pages import StoredPage

# Some readers end a line at these, and U+009B drives a terminal.
_ESCAPES = [(character.encode(), b"\\u%04x" % ord(character)) for character in "\x85\x9b\u2028\u2029"]
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)  # pandas writes NaN for null
_NOT_DATA = ("#", "//", "```")


class _BadLineError(Exception):
    pass


def write_jsonl(pages: Iterable[StoredPage], output: IO[bytes]) -> int:
    """Returns the number of pages, as each writer does."""
    number = 0
    for number, (_, item, _) in enumerate(pages, start=1):
        fields = {"id": number, "url": item.url, "depth": item.depth, "title": item.title}
        fields |= {"text": text_of(item.sections), "language": item.language}
        line = orjson.dumps(fields | {"published": item.published, "modified": item.modified})
        for raw, escaped in _ESCAPES:
            line = line.replace(raw, escaped)
        output.write(line + b"\n")
    return number


def read_jsonl(name: str, stream: io.BufferedReader, written: float) -> Iterator[Record]:
    file = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="surrogateescape")
    number = 0
    try:
        while line := file.readline(MAX_RECORD_BYTES):
            number += 1
            try:
                if len(line) == MAX_RECORD_BYTES:
                    _skip_rest(line, file)
                    raise _BadLineError(f"the line is {TOO_LARGE}")
                # Marks in mid-file come from joining files; the rest from pasting the lines of an array.
                line = line.strip("\ufeff\x1a\x1e\xa0 \t\n,")
                if line and not line.startswith(_NOT_DATA):
                    yield _text_record(_fields(line), written)
            except _BadLineError as error:
                yield BadRecord(f"{name}, line {number}", str(error))
    except (UnicodeDecodeError, EOFError, zlib.error, OSError):
        yield BadRecord(f"{name}, line {number + 1}", "the file is damaged or cut short from here on")


def _skip_rest(line: str, file: IO[str]) -> None:
    while line and not line.endswith("\n"):
        line = file.readline(MAX_RECORD_BYTES)


def _fields(line: str) -> dict[str, Any]:
    try:
        line.encode()
        fields = _DECODER.decode(line)
    except UnicodeEncodeError:
        raise _BadLineError("not UTF-8; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise _BadLineError(f"not one JSON object on one line ({error.msg}, column {error.colno})") from None
    except (RecursionError, ValueError):
        raise _BadLineError("a value is nested too deeply, or is too long a number") from None
    if not isinstance(fields, dict):
        raise _BadLineError("not an object; write one {...} a line, without [ ] around them")
    return {name.strip().lower(): value for name, value in fields.items()}


def _text_record(fields: dict[str, Any], written: float) -> TextRecord:
    written_url = _string(fields, "url")
    url = stored_url(written_url)
    if url is None:
        raise _BadLineError(
            f"{written_url[:100]!r} is not an http or https URL" if written_url else 'no "url"'
        )
    if "text" not in fields:
        raise _BadLineError('no "text"')
    text = lines(collapsed(preformatted(_string(fields, "text"))))
    content = Content(
        title=one_line(_string(fields, "title")),
        sections=[Section(text=text)] if text else [],
        has_chosen_text=True,
        language=primary_language(_string(fields, "language")),
        published=_date(fields, "published"),
        modified=_date(fields, "modified"),
    )
    content.language = content.language or language_of(content.sections, "")
    return TextRecord(url, content, _depth(fields.get("depth")), written)


def _string(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    if isinstance(value, list | dict | bool):
        raise _BadLineError(f'"{name}" is not a string')
    return "" if value is None else storable(str(value))


def _date(fields: dict[str, Any], name: str) -> str | None:
    """Earlier releases ignored these fields, so a value that is no date does not make the line bad."""
    return iso_date(value) if isinstance(value := fields.get(name), str) else None


def _depth(value: object) -> int:
    depth = 0 if value in (None, "") else depth_in(str(value).removesuffix(".0"))
    if depth is None:
        raise _BadLineError('"depth" is not a whole number from 0 to a million')
    return depth
