"""Decides which private site, if any, a URL belongs to.

A site is private if its `readers` leave anyone out, or if it has none and is crawled with credentials.
Duplicates and link signals never cross the border of a private site, so it leaves no trace on other pages.
"""

import json
import os
import sqlite3
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from search.common.data_dir import STORE_FILE
from search.moderation.readers import Readers
from search.moderation.sites import DirectoryMap, site_key
from tse_spider.options import CrawlOptions
from tse_spider.store.database import Database


class StoredPrivacy(NamedTuple):
    has_private_sites: bool  # or had some
    unmarked_seeds: list[str]  # crawled with credentials by a release that marked no page as private


def stored_privacy(data: Path) -> StoredPrivacy:
    """Look at a store without migrating it. One that is missing or unreadable has no private site."""
    path = data / STORE_FILE
    uri = f"{path.absolute().as_uri()}?{'mode=rw' if os.access(data, os.W_OK) else 'immutable=1'}"
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True, timeout=30)) as db:
        if db.execute("PRAGMA user_version").fetchone() == (1,):
            query = """SELECT url FROM seeds JOIN passes ON passes.id = pass
                WHERE options LIKE '%"needs_headers": true%'"""
            seeds = [url for (url,) in db.execute(query)]
            return StoredPrivacy(bool(seeds), seeds)
        query = """SELECT EXISTS (SELECT 1 FROM metadata WHERE name = 'readers' AND value != '{}')
            OR EXISTS (SELECT 1 FROM pages WHERE login != '')"""
        unmarked = db.execute("SELECT DISTINCT login FROM pages WHERE login != '' AND private_site = ''")
        return StoredPrivacy(bool(db.execute(query).fetchone()[0]), [url for (url,) in unmarked])
    return StoredPrivacy(False, [])


class _Rules(NamedTuple):
    readers: Readers
    site_of_seed: dict[int, str]
    logged_in: set[str]  # sites
    directories: DirectoryMap[str]
    restricted_seeds: list[int]  # private by `readers`, and crawled without credentials


class PrivateSites:
    """A site is given as its `site_key`, and "" stands for the public pages."""

    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def readers(self) -> Readers:
        return self._rules.readers

    def set_readers(self, readers: Readers) -> None:
        """Also takes up the seeds as they are now."""
        if readers.by_url != self._stored_readers():
            replace = "INSERT OR REPLACE INTO metadata VALUES ('readers', ?)"
            self._db.execute(replace, (json.dumps(readers.by_url),))
            self._db.raise_ban_version()
        self.clear()

    def clear(self) -> None:
        """Call it when seeds, their roots or their options have changed."""
        vars(self).pop("_rules", None)

    def __bool__(self) -> bool:
        """Whether any site can be private."""
        return bool(self._rules.readers.by_url or self._rules.logged_in)

    def site_of(self, url: str, login: str = "") -> str:
        """`login` is the seed whose credentials fetched the page. Such a page is as private as that seed."""
        site, login = self._site_by_url(url) if self else "", login and site_key(login)
        if login and self._is_private(login, is_logged_in=True) and not site.startswith(f"{login}/"):
            return login
        return site

    def yielding_seeds(self, url: str) -> list[int]:
        """The seeds that give a URL up to any other seed that reaches it, as they would make it private."""
        seeds = self._rules.restricted_seeds
        return seeds if seeds and not self._resolved(self._rules.directories.innermost(url), url) else []

    def _site_by_url(self, url: str) -> str:
        """The innermost site that covers the URL or, if that has no readers, the seed that reached it."""
        rules = self._rules
        covering = rules.directories.innermost(url)
        if (site := self._resolved(covering, url)) or (covering and covering in rules.readers):
            return site
        seed = self._db.value("SELECT seed FROM urls WHERE url = ?", url) or 0
        if covering and seed not in rules.restricted_seeds:
            return ""
        return self._resolved(rules.site_of_seed.get(seed), url)

    def _resolved(self, site: str | None, url: str) -> str:
        """The private site whose readers a site has: itself or, if it has none, the site around it."""
        readers, logged_in = self._rules.readers, self._rules.logged_in
        if site and site not in readers and site not in logged_in:
            site = readers.site_of(url) or readers.site_of(f"://{site}")
        return site if site and self._is_private(site, site in logged_in) else ""

    def _is_private(self, site: str, is_logged_in: bool) -> bool:
        readers = self._rules.readers
        return not readers.admit(site) if site in readers else is_logged_in

    def _stored_readers(self) -> dict[str, list[str]]:
        return dict(json.loads(self._db.value("SELECT value FROM metadata WHERE name = 'readers'") or "{}"))

    @cached_property
    def _rules(self) -> _Rules:
        readers = Readers(self._stored_readers())
        passes = self._db.execute("SELECT id, options FROM passes WHERE id IN (SELECT pass FROM seeds)")
        logins = {
            number for number, text in passes if msgspec.json.decode(text, type=CrawlOptions).is_logged_in
        }
        if not (logins or readers.by_url):
            return _Rules(readers, {}, set(), DirectoryMap(()), [])
        seeds = self._db.execute("SELECT id, url, pass, roots FROM seeds ORDER BY url").fetchall()
        site_of_seed = {seed: site_key(url) for seed, url, _, _ in seeds}
        logged_in = {site_of_seed[seed] for seed, _, number, _ in seeds if number in logins}
        roots = [
            (root.partition("?")[0].rpartition("/")[0], site_of_seed[seed])
            for seed, _, _, roots in seeds
            for root in json.loads(roots)
        ]
        # Of the sites in one directory, the last one wins.
        roots.sort(key=lambda row: not readers.admit(row[1]) if row[1] in readers else row[1] in logged_in)
        restricted = [
            seed
            for seed, url, number, _ in seeds
            if number not in logins and (site := readers.site_of(url)) and not readers.admit(site)
        ]
        return _Rules(
            readers, site_of_seed, logged_in, DirectoryMap([*roots, *readers.directories()]), restricted
        )


def fingerprint_on(site: str, fingerprint: str) -> str:
    """A private site's pages are duplicates only of each other, so its name is part of their fingerprints."""
    return f"{site} {fingerprint}" if site else fingerprint
