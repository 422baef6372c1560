"""How values are compressed in the store.

A blob is one Zstandard frame, followed by the XXH32 checksum of that frame. So a blob can be verified
without being decompressed. The checksum's seed is the id of the frame's dictionary, or 0 if it has none.
"""

from functools import cached_property

from xxhash import xxh32_digest
from zstandard import ZstdCompressionDict, ZstdCompressor, ZstdDecompressor

LEVEL = 3  # the lowest that finds a page's text again in its markup
_CHECKSUM_SIZE = 4


class DamagedBlobError(Exception):
    """A blob does not match its checksum, or its dictionary is lost."""


class Blobs:
    """Packs and unpacks the blobs of one dictionary, for one thread."""

    def __init__(self, dictionary_id: int = 0, dictionary: bytes = b"") -> None:
        self.dictionary_id = dictionary_id
        self._dictionary = ZstdCompressionDict(dictionary) if dictionary else None

    @cached_property
    def _compressor(self) -> ZstdCompressor:
        return ZstdCompressor(LEVEL, self._dictionary, write_dict_id=False)

    @cached_property
    def _decompressor(self) -> ZstdDecompressor:
        return ZstdDecompressor(self._dictionary)

    def pack(self, data: bytes) -> bytes:
        frame = self._compressor.compress(data)
        return frame + xxh32_digest(frame, self.dictionary_id)

    def is_intact(self, blob: object) -> bool:
        if not isinstance(blob, bytes):
            return False
        return xxh32_digest(blob[:-_CHECKSUM_SIZE], self.dictionary_id) == blob[-_CHECKSUM_SIZE:]

    def unpack(self, blob: bytes) -> bytes:
        if not self.is_intact(blob):
            raise DamagedBlobError
        return self._decompressor.decompress(blob[:-_CHECKSUM_SIZE])
