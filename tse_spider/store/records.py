"""Encodes an item and its response as one record: the MessagePack array [item, headers, body].

They are compressed together, so that the body's text costs little after the item's. An item is a map by
field name, so a field that an older record lacks takes its default, and a new field needs no migration.
"""

from collections.abc import Sequence
from typing import Generic, TypeVar

import msgspec

from search.document import Document
from tse_spider.items import PageItem

Item = TypeVar("Item")


class Record(msgspec.Struct, Generic[Item], array_like=True):
    item: Item
    headers: list[tuple[str, str]]
    body: bytes


class _ItemOnly(msgspec.Struct, array_like=True):
    item: Document


_encode = msgspec.msgpack.Encoder(enc_hook=str).encode
_decode_item = msgspec.msgpack.Decoder(PageItem).decode
_decode_item_only = msgspec.msgpack.Decoder(_ItemOnly).decode
decode_record = msgspec.msgpack.Decoder(Record[PageItem]).decode
decode_response = msgspec.msgpack.Decoder(Record[msgspec.Raw]).decode  # leaves the item encoded


def encode_record(item: PageItem, headers: Sequence[tuple[str, str]], body: bytes) -> bytes:
    return _encode((item, headers, body))


def decode_document(record: bytes) -> Document:
    """The fields of a record's item that the index takes."""
    return _decode_item_only(record).item


def storable_copy(item: PageItem) -> PageItem:
    """The item as the store would give it back. Raises unless each field has its declared type."""
    return _decode_item(_encode(item))
