"""The step from store version 1 to version 2. It uses no other module of the store, as those may change."""

import json
import re
import sqlite3
from typing import Any

import msgspec
import zstandard
from xxhash import xxh32_digest, xxh32_intdigest

_LOGGED_IN = """(SELECT id FROM passes WHERE options LIKE '%"needs_headers": true%')"""
_SCRIPTED_LINK = re.compile(rb"<a\s[^<>]{0,1000}?(?:confirm|-method=|\.submit\(|hx-)")

_STATEMENTS = (
    "ALTER TABLE urls RENAME COLUMN fate TO status",
    "ALTER TABLE passes RENAME COLUMN job TO resume_key",
    "ALTER TABLE facts RENAME TO metadata",
    "ALTER TABLE pages RENAME COLUMN kept TO is_canonical",
    "CREATE INDEX seeds_by_pass ON seeds (pass)",
    # Bans. Version 1 counted the links of banned pages, so a store that has any is ahead of its index.
    "ALTER TABLE pages RENAME COLUMN standing TO canonical_rank",
    "ALTER TABLE pages ADD COLUMN banned INTEGER NOT NULL DEFAULT 0",
    "UPDATE pages SET banned = 1, canonical_rank = canonical_rank - 3 WHERE canonical_rank >= 3",
    "INSERT INTO metadata SELECT 'ban version', EXISTS (SELECT 1 FROM pages WHERE banned)",
    "DELETE FROM metadata WHERE name = 'unsettled bans'",
    """INSERT INTO metadata VALUES ('last collection', '{"change": 0, "due": [0, 0, 0]}')""",  # it is due
    "DROP INDEX twins",
    "CREATE INDEX pages_by_content ON pages (content)",
    # Action links. Version 1 did not record them, so a page that may hold one is fetched in full again, and
    # a logged-in pass starts afresh.
    """CREATE TABLE action_links (target INTEGER, source INTEGER, certainty INTEGER NOT NULL,
        description TEXT NOT NULL, PRIMARY KEY (target, source)) WITHOUT ROWID""",
    "CREATE INDEX action_links_by_source ON action_links (source)",
    f"""UPDATE pages SET etag = '', last_modified = ''
    WHERE url IN (SELECT id FROM urls WHERE seed IN (SELECT id FROM seeds WHERE pass IN {_LOGGED_IN}))
        OR content IN (SELECT id FROM contents WHERE has_scripted_link(CAST(body AS BLOB)))""",
    f"DELETE FROM visits WHERE pass IN {_LOGGED_IN}",
    f"UPDATE passes SET ended = coalesce(ended, started) WHERE id IN {_LOGGED_IN}",
    "CREATE TABLE site_profiles (origin TEXT PRIMARY KEY, profile BLOB NOT NULL)",
    # Private sites. A page counts as fetched with credentials if its seed was last crawled with some.
    "ALTER TABLE pages ADD COLUMN login TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE pages ADD COLUMN private_site TEXT NOT NULL DEFAULT ''",
    f"""UPDATE pages SET login = seeds.url FROM urls JOIN seeds ON seeds.id = seed
    WHERE urls.id = pages.url AND pass IN {_LOGGED_IN}""",
    "CREATE TABLE files (url INTEGER PRIMARY KEY, version TEXT NOT NULL)",
    "CREATE TABLE reparse_queue (url INTEGER NOT NULL UNIQUE, is_duplicate INTEGER NOT NULL)",
    # Records and checksums. The next crawl gives the records their dictionaries.
    "ALTER TABLE contents RENAME TO old_contents",
    """CREATE TABLE contents (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, site INTEGER NOT NULL,
        dictionary INTEGER NOT NULL, is_sample INTEGER NOT NULL, record BLOB NOT NULL)""",
    """INSERT INTO contents SELECT id, fingerprint,
        site_of((SELECT urls.url FROM pages JOIN urls ON urls.id = pages.url WHERE content = old.id)),
        0, 0, new_record(CAST(item AS BLOB), CAST(headers AS BLOB), CAST(body AS BLOB))
    FROM old_contents AS old""",
    "CREATE INDEX contents_by_dictionary ON contents (site, dictionary, is_sample)",
    """CREATE TABLE dictionaries (id INTEGER PRIMARY KEY AUTOINCREMENT, site INTEGER NOT NULL,
        samples INTEGER NOT NULL, data BLOB NOT NULL, copy BLOB NOT NULL)""",
    "CREATE INDEX dictionaries_by_site ON dictionaries (site)",
    "DROP TABLE old_contents",
    "ALTER TABLE links ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0",
    """UPDATE links SET checksum = checksum(CAST(targets || texts || flags AS BLOB))
    WHERE length(targets) = 4 * length(flags) AND length(texts) = length(targets)""",
    # Watching for changes.
    """CREATE TABLE watched (seed INTEGER, url INTEGER, depth INTEGER NOT NULL, role INTEGER NOT NULL,
        referrer INTEGER, checked REAL NOT NULL DEFAULT 0, rate REAL NOT NULL DEFAULT 0,
        least_rate REAL NOT NULL DEFAULT 0, hint REAL NOT NULL DEFAULT 0, PRIMARY KEY (seed, url))
        WITHOUT ROWID""",
    "CREATE INDEX watched_by_time ON watched (seed, checked)",
    "CREATE INDEX promising ON watched (seed) WHERE hint > 0 OR rate > 0 OR least_rate > 0",
    """CREATE TABLE listings (seed INTEGER, url INTEGER, entries BLOB NOT NULL, etag TEXT NOT NULL,
        last_modified TEXT NOT NULL, PRIMARY KEY (seed, url))""",
    # The refresh guard.
    "DROP TABLE doubts",
    """CREATE TABLE pending (url INTEGER PRIMARY KEY, pass INTEGER NOT NULL,
        targets BLOB NOT NULL, flags BLOB NOT NULL, page BLOB NOT NULL)""",
    "ALTER TABLE urls ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE passes ADD COLUMN login_failed INTEGER NOT NULL DEFAULT 0",
    # The tables of a shard, which version 1 made when it first needed them.
    "CREATE TABLE IF NOT EXISTS outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, pass INTEGER, shard INTEGER,"
    " letter BLOB)",
    "ALTER TABLE outbox RENAME COLUMN letter TO message",
    "CREATE TABLE IF NOT EXISTS tally (id INTEGER PRIMARY KEY AUTOINCREMENT, pass INTEGER, fingerprint TEXT)",
    "CREATE TABLE IF NOT EXISTS signals (url, signals)",
    "CREATE TABLE remote_duplicates (url INTEGER PRIMARY KEY)",
    """INSERT INTO remote_duplicates
    SELECT id FROM urls WHERE url IN (SELECT url FROM signals WHERE signals IS NULL)""",
    "DROP TRIGGER IF EXISTS release_copy",
    "DROP TABLE signals",
    "CREATE TABLE signals (key INTEGER PRIMARY KEY, signals BLOB NOT NULL)",
    """CREATE TRIGGER release_remote_duplicate AFTER INSERT ON changes BEGIN
        DELETE FROM remote_duplicates WHERE url = NEW.url;
    END""",
)

# The separators in the text of a version 1 item.
_FIELD_END, _ENTRY_END, _HEADING_END = b"\xff", b"\xfe", b"\xfd"


def migrate(db: sqlite3.Connection) -> None:
    compress, decompress = zstandard.ZstdCompressor(level=3).compress, zstandard.ZstdDecompressor().decompress

    def new_record(item: bytes, headers: bytes, body: bytes) -> bytes:
        """One that was damaged becomes an empty blob, which version 2 also takes for damaged."""
        try:
            fields, text = map(decompress, msgspec.msgpack.decode(item))
            record = (
                msgspec.msgpack.decode(fields) | _text_fields(text),
                json.loads(headers),
                decompress(body),
            )
        except (zstandard.ZstdError, msgspec.DecodeError, ValueError, TypeError, MemoryError):
            return b""
        frame = compress(msgspec.msgpack.encode(record))
        return frame + xxh32_digest(frame)

    def has_scripted_link(body: bytes) -> bool:
        try:
            return _SCRIPTED_LINK.search(decompress(body)) is not None
        except (zstandard.ZstdError, MemoryError):
            return False

    db.create_function("has_scripted_link", 1, has_scripted_link)
    db.create_function("new_record", 3, new_record)
    db.create_function("site_of", 1, _site_of)
    db.create_function("checksum", 1, xxh32_intdigest)
    for statement in _STATEMENTS:
        db.execute(statement)


def _site_of(url: str | None) -> int:
    return xxh32_intdigest("".join((url or "").split("/", 3)[2:3]).encode()) >> 1


def _text_fields(text: bytes) -> dict[str, Any]:
    description, keywords, alt_text, anchors, body = text.split(_FIELD_END, 4)
    entries = zip(anchors.split(_ENTRY_END), body.split(_ENTRY_END), strict=True) if body else ()
    return {
        "description": description.decode(),
        "keywords": keywords.decode(),
        "alt_text": alt_text.decode(),
        "sections": [
            {"anchor": anchor.decode(), "heading": heading.decode(), "text": section_text.decode()}
            for anchor, entry in entries
            for heading, section_text in [entry.split(_HEADING_END, 1)]
        ],
    }
