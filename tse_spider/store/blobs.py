"""How items and responses are encoded in the store.

A blob is one Zstandard frame, followed by the XXH32 checksum of that frame. So a blob can be verified
without being decompressed. Items and headers are MessagePack inside the frame. An item is a map by field
name, so a field that an older blob lacks takes its default, and a new field needs no migration.
"""

from collections.abc import Sequence

import msgspec
import zstandard
from xxhash import xxh32_digest

from search.document import Document
from tse_spider.items import PageItem

_CHECKSUM_SIZE = 4
_encode = msgspec.msgpack.Encoder(enc_hook=str).encode
_decode_item = msgspec.msgpack.Decoder(PageItem).decode
_decode_document = msgspec.msgpack.Decoder(Document).decode
_decode_headers = msgspec.msgpack.Decoder(list[tuple[str, str]]).decode


class DamagedBlobError(Exception):
    """A blob does not match its checksum."""


def is_intact(blob: object) -> bool:
    return isinstance(blob, bytes) and xxh32_digest(blob[:-_CHECKSUM_SIZE]) == blob[-_CHECKSUM_SIZE:]


def storable_copy(item: PageItem) -> PageItem:
    """The item as the store would give it back. Raises unless each field has its declared type."""
    return _decode_item(_encode(item))


class Blobs:
    """Encodes and decodes blobs, for one thread. Each `unpack` method may raise DamagedBlobError."""

    def __init__(self) -> None:
        self._compress = zstandard.ZstdCompressor(level=1).compress
        self._decompress = zstandard.ZstdDecompressor().decompress

    def pack(self, data: bytes) -> bytes:
        frame = self._compress(data)
        return frame + xxh32_digest(frame)

    def unpack(self, blob: bytes) -> bytes:
        if not is_intact(blob):
            raise DamagedBlobError
        return self._decompress(blob[:-_CHECKSUM_SIZE])

    def pack_item(self, item: PageItem) -> bytes:
        return self.pack(_encode(item))

    def unpack_item(self, blob: bytes) -> PageItem:
        return _decode_item(self.unpack(blob))

    def unpack_document(self, blob: bytes) -> Document:
        """The fields of a packed item that the index takes."""
        return _decode_document(self.unpack(blob))

    def pack_response(self, headers: Sequence[tuple[str, str]], body: bytes) -> tuple[bytes, bytes]:
        return self.pack(_encode(headers)), self.pack(body)

    def unpack_response(self, headers: bytes, body: bytes) -> tuple[list[tuple[str, str]], bytes]:
        return self.unpack_headers(headers), self.unpack(body)

    def unpack_headers(self, blob: bytes) -> list[tuple[str, str]]:
        return _decode_headers(self.unpack(blob))
