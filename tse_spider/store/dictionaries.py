"""The Zstandard dictionaries of the store. Each is trained on pages of one site, and never changes.

Thousands of pages depend on one dictionary, so it is stored twice, and either copy mends the other.
"""

from functools import lru_cache

from zstandard import train_dictionary

from tse_spider.store.blobs import LEVEL, Blobs, DamagedBlobError
from tse_spider.store.database import Database

MAX_BYTES = 64_000
_SAMPLE_BYTES_PER_BYTE = 12  # so that a small site does not pay more for a dictionary than it gains
_LOADED = 64  # dictionaries in memory, each with about 1 MB of tables
_HAS_DAMAGED_COPY = "is_intact_blob(data) != is_intact_blob(copy)"


class Dictionaries:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.none = Blobs()
        self.load = lru_cache(_LOADED)(self._load)
        db.create_function("is_intact_blob", 1, self.none.is_intact, deterministic=True)

    def _load(self, dictionary: int) -> Blobs:
        """Raises DamagedBlobError if both copies are lost."""
        if dictionary == 0:
            return self.none
        query = "SELECT iif(is_intact_blob(data), data, copy) FROM dictionaries WHERE id = ?"
        if (row := self._db.execute(query, (dictionary,)).fetchone()) is None:
            raise DamagedBlobError
        return Blobs(dictionary, self.none.unpack(row[0]))

    def train(self, site: int, samples: list[bytes]) -> Blobs:
        size = min(MAX_BYTES, sum(map(len, samples)) // _SAMPLE_BYTES_PER_BYTE)
        trained = train_dictionary(size, list(samples), k=400, d=8, f=18, steps=1, split_point=1, level=LEVEL)
        insert = "INSERT INTO dictionaries VALUES (NULL, ?1, ?2, ?3, ?3)"
        cursor = self._db.execute(insert, (site, len(samples), self.none.pack(trained.as_bytes())))
        return self.load(cursor.lastrowid or 0)

    def damaged_copies(self) -> int:
        return int(self._db.execute(f"SELECT total({_HAS_DAMAGED_COPY}) FROM dictionaries").fetchone()[0])

    def mend(self) -> None:
        intact = "iif(is_intact_blob(data), data, copy)"
        self._db.execute(
            f"UPDATE dictionaries SET data = {intact}, copy = {intact} WHERE {_HAS_DAMAGED_COPY}"
        )

    def delete_unused(self) -> None:
        self._db.execute("DELETE FROM dictionaries WHERE id NOT IN (SELECT dictionary FROM contents)")
