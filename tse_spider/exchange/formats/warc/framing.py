"""Splits an archive into records, and finds the next one after damage, where warcio would stop."""

import io
import re
import zlib
from collections.abc import Iterator
from typing import IO, Any

from tse_spider.exchange.records import MAX_RECORD_BYTES, TOO_LARGE

GZIP_MAGIC = b"\x1f\x8b\x08"

_BLOCK = 1 << 16
_MAX_HEADER_BYTES = 1 << 20
_VERSION_LINE = re.compile(rb"WARC/\d\.\d+\r?\n")
_LENGTH = re.compile(rb"^content-length:[ \t]*(\d{1,18})[ \t]*\r?$", re.IGNORECASE | re.MULTILINE)


class DamageError(Exception):
    """One record is lost."""


class OversizeError(DamageError):
    """The record is valid, but was not read."""


def frames(file: io.BufferedReader) -> Iterator[bytes | DamageError]:
    """Each record's bytes, or the error that it has."""
    stream = io.BufferedReader(_Members(file), _BLOCK) if file.peek(3).startswith(GZIP_MAGIC) else file
    is_seeking = False  # one error covers everything up to the next record
    while True:
        try:
            line = stream.readline(_MAX_HEADER_BYTES)
            if not line:
                return
            if _VERSION_LINE.fullmatch(line):
                is_seeking = False
                yield _record(line, stream)
            elif not line.isspace():
                raise DamageError("not the start of a WARC record")
        except DamageError as damage:
            if not is_seeking:
                yield damage
            is_seeking = not isinstance(damage, OversizeError)


def _record(version: bytes, stream: IO[bytes]) -> bytes:
    header = bytearray(version)
    while (line := stream.readline(_MAX_HEADER_BYTES)).strip() and len(header) < _MAX_HEADER_BYTES:
        header += line
    declared = _LENGTH.search(header)
    if declared is None:
        raise DamageError("the record has no Content-Length")
    length = int(declared[1])
    if length > MAX_RECORD_BYTES:
        while length and (skipped := len(stream.read(min(length, _BLOCK)))):
            length -= skipped
        raise (
            DamageError("the record is cut short") if length else OversizeError(f"the record is {TOO_LARGE}")
        )
    block = stream.read(length)
    if len(block) < length:
        raise DamageError("the record is cut short")
    if stream.readline(_BLOCK).strip():
        raise DamageError("the record's Content-Length is wrong")
    return b"".join([header, line, block])


class _Members(io.RawIOBase):
    """The bytes of a file's gzip members. A damaged member raises once, and reading goes on at the next."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._start_member(0)

    def readable(self) -> bool:
        return True

    def _start_member(self, offset: int) -> None:
        self._start = self._file.seek(offset)
        self._member = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)

    def readinto(self, buffer: Any) -> int:
        data = b""
        while not data:
            if self._member.eof:
                self._start_member(self._file.tell() - len(self._member.unused_data))
            compressed = self._member.unconsumed_tail or self._file.read(_BLOCK)
            if self._file.tell() == self._start:
                return 0
            try:
                data = self._member.decompress(compressed, len(buffer))
            except zlib.error:
                raise self._abandon_member("the compressed data is damaged") from None
            if not (compressed or data):
                raise self._abandon_member("the compressed data is cut short")
        buffer[: len(data)] = data
        return len(data)

    def _abandon_member(self, cause: str) -> DamageError:
        offset = self._file.seek(self._start + 1)
        while len(block := self._file.read(_BLOCK)) >= len(GZIP_MAGIC) and GZIP_MAGIC not in block:
            offset = self._file.seek(1 - len(GZIP_MAGIC), io.SEEK_CUR)
        self._start_member(offset + (block.index(GZIP_MAGIC) if GZIP_MAGIC in block else len(block)))
        return DamageError(cause)
