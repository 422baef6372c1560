"""Each distinct content's record, compressed with a dictionary of its site.

A site's first records have no dictionary. Once there are enough, they are the samples of one, which then
also serves the records that follow. A dictionary holds pieces of its samples, so one that has lost a sample
is replaced when pages are forgotten.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from xxhash import xxh32_intdigest

from tse_spider.store.blobs import Blobs, DamagedBlobError
from tse_spider.store.database import Database
from tse_spider.store.dictionaries import Dictionaries
from tse_spider.store.memo import Memo
from tse_spider.store.records import decode_response

SAMPLES = 48
MAX_RECORDS = 8192  # for each dictionary; this bounds the work of replacing one

_DAMAGED = -1  # in place of a dictionary's id
_LONGEST_SAMPLE = 24_000
_USAGE = """SELECT dictionaries.id, dictionaries.site, samples, count(*), total(is_sample) FROM dictionaries
    CROSS JOIN contents ON contents.site = dictionaries.site AND dictionary = dictionaries.id"""


def site_hash(url: str) -> int:
    """A hash of the URL's host and port. Sites that collide only share their dictionaries."""
    return xxh32_intdigest("".join(url.split("/", 3)[2:3]).encode()) >> 1


@dataclass(slots=True)
class _Current:
    dictionary: int  # that a site's next record gets; 0 while samples are collected
    records: int  # that have it


class Contents:
    """Write inside a transaction. Reading may raise DamagedBlobError."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self.dictionaries = Dictionaries(db)
        self._current = Memo(self._find_current)

    def clear_caches(self) -> None:
        self._current.clear()
        self.dictionaries.load.cache_clear()

    def unpack(self, dictionary: int, blob: bytes) -> bytes:
        return self.dictionaries.load(dictionary).unpack(blob)

    def read(self, content: int) -> bytes:
        return self.unpack(*self._row(content))

    def is_intact(self, content: int) -> bool:
        dictionary, blob = self._row(content)
        try:
            return self.dictionaries.load(dictionary).is_intact(blob)
        except DamagedBlobError:
            return False

    def _row(self, content: int) -> tuple[int, bytes]:
        row = self._db.execute("SELECT dictionary, record FROM contents WHERE id = ?", (content,)).fetchone()
        return row or (_DAMAGED, b"")

    def write(self, content: int | None, fingerprint: str, url: str, record: bytes | None) -> int:
        """Replace a content, or add one and return its id. Without a record, it reads as damaged."""
        site = site_hash(url)
        dictionary, blob = (_DAMAGED, b"") if record is None else self._pack(site, record)
        insert = "INSERT OR REPLACE INTO contents VALUES (?, ?, ?, ?, 0, ?)"
        content = self._db.execute(insert, (content, fingerprint, site, dictionary, blob)).lastrowid or 0
        if dictionary == 0 and self._current[site].records >= SAMPLES:
            self._recompress(site, self._contents_with(site, 0, SAMPLES))
        return content

    def _pack(self, site: int, record: bytes) -> tuple[int, bytes]:
        current = self._current[site]
        if current.dictionary and current.records >= MAX_RECORDS:
            current.dictionary = current.records = 0
        current.records += 1
        return current.dictionary, self.dictionaries.load(current.dictionary).pack(record)

    def _find_current(self, site: int) -> _Current:
        newest = f"{_USAGE} WHERE dictionaries.id = (SELECT max(id) FROM dictionaries WHERE site = ?)"
        dictionary, _, _, records, _ = self._db.execute(newest, (site,)).fetchone()
        if 0 < records < MAX_RECORDS:
            with suppress(DamagedBlobError):
                return _Current(self.dictionaries.load(dictionary).dictionary_id, records)
        return _Current(0, len(self._contents_with(site, 0, SAMPLES)))

    def _contents_with(self, site: int, dictionary: int, most: int) -> list[int]:
        query = """SELECT id FROM contents WHERE site = ? AND dictionary = ?
            ORDER BY is_sample DESC, id DESC LIMIT ?"""
        return [content for (content,) in self._db.execute(query, (site, dictionary, most))]

    def _recompress(self, site: int, contents: list[int]) -> None:
        """Give the contents a new dictionary, or none if they are too few."""
        spread = contents[:: len(contents) // SAMPLES][:SAMPLES] if len(contents) >= SAMPLES else []
        samples = dict(self._samples(spread))
        is_enough = 2 * len(samples) >= SAMPLES
        blobs = self.dictionaries.train(site, [*samples.values()]) if is_enough else self.dictionaries.none
        update = "UPDATE contents SET dictionary = ?, record = ?, is_sample = ? WHERE id = ?"
        for content in reversed(contents):
            is_sample = is_enough and content in samples
            self._db.execute(update, (*self._repacked(content, blobs), is_sample, content))
        self._current.pop(site, None)

    def _samples(self, contents: list[int]) -> Iterable[tuple[int, bytes]]:
        """Records to train on. A long one is cut to its item's start, and its response's start and end."""
        for content in contents:
            with suppress(DamagedBlobError):
                record = self.read(content)
                if len(record) > _LONGEST_SAMPLE:
                    item_end, sixth = len(decode_response(record).item), _LONGEST_SAMPLE // 6
                    record = record[:sixth] + record[item_end - sixth // 4 :][: 4 * sixth] + record[-sixth:]
                yield content, record

    def _repacked(self, content: int, blobs: Blobs) -> tuple[int, bytes]:
        try:
            return blobs.dictionary_id, blobs.pack(self.read(content))
        except DamagedBlobError:
            return _DAMAGED, b""

    def compact(self, *, forgets: bool) -> None:
        """Replace each dictionary that serves few records, or has lost most samples, as after a new design.

        With `forgets`, one lost sample is enough.
        """
        self.dictionaries.delete_unused()
        self.dictionaries.mend()
        usage = self._db.execute(f"{_USAGE} GROUP BY dictionaries.id").fetchall()
        for dictionary, site, samples, records, samples_left in usage:
            if 2 * records < SAMPLES or samples_left < (samples if forgets else samples / 2):
                self._recompress(site, self._contents_with(site, dictionary, records))
        waiting = "SELECT site FROM contents WHERE dictionary = 0 GROUP BY site HAVING count(*) >= ?"
        while sites := self._db.execute(waiting, (SAMPLES,)).fetchall():
            for (site,) in sites:
                self._recompress(site, self._contents_with(site, 0, MAX_RECORDS))
        if forgets:  # otherwise a reader that has just fetched an old record can still unpack it
            self.dictionaries.delete_unused()
        self.clear_caches()
