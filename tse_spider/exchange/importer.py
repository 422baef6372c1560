"""Extracts, fingerprints and stores imported records with the same code as crawled pages."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from search.document import text_of
from tse_spider.exchange.records import (
    BadRecord,
    Capture,
    Record,
    Redirect,
    RevisitRecord,
    Skipped,
    TextRecord,
)
from tse_spider.exchange.synthetic_html import SYNTHETIC_TYPE, synthetic_html
from tse_spider.extract import Content, UnreadableError, extract
from tse_spider.extract.fingerprint import fingerprint
from tse_spider.items import PageItem
from tse_spider.profiles import ProfileReader
from tse_spider.store import Store
from tse_spider.store.pages import RawResponse, StoredPage

_BATCH = 500  # records in a transaction
_SAME_MOMENT = 0.001  # seconds; an archive rounds times


@dataclass
class ImportCounts:
    changes: Counter[str] = field(default_factory=Counter)  # added, changed, unchanged, duplicate
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    redirects: int = 0
    bad: int = 0


class Importer:
    def __init__(self, store: Store, on_bad_record: Callable[[BadRecord], None]) -> None:
        self.counts = ImportCounts()
        self._store = store
        self._on_bad_record = on_bad_record

    def add_batch(self, records: Iterator[Record]) -> bool:
        """Store the next few records in one transaction. Returns whether there may be more."""
        with self._store.transaction():
            for _ in range(_BATCH):
                if (record := next(records, None)) is None:
                    return False
                self._add(record)
        return True

    def _add(self, record: Record) -> None:
        match record:
            case Capture():
                self._add_capture(record)
            case TextRecord():
                self._add_text_record(record)
            case RevisitRecord():
                self._add_revisit(record)
            case Redirect():
                self._add_redirect(record)
            case Skipped():
                self.counts.skipped[record.reason] += 1
            case BadRecord():
                self.counts.bad += 1
                self._on_bad_record(record)

    def _add_capture(self, capture: Capture, copy_of: str | None = None) -> None:
        url, raw = capture.url, capture.raw
        stored = self._stored(url) if capture.is_dated else None
        if stored and stored.raw.fetched > raw.fetched + _SAME_MOMENT:
            self.counts.skipped["older-than-stored"] += 1
            return
        try:
            content = extract(url, raw.body, raw.header("content-type"), raw.headers)
        except UnreadableError as error:
            self._skip(url, error.reason, str(error))
            return
        content.canonical = content.canonical or copy_of
        if content.refresh and content.has_little_text:
            self._add_redirect(Redirect(url, content.refresh, is_permanent=True))
        elif content.not_found:
            self._skip(url, "not-found", "the page says so, with status 200")
        elif content.noindex:
            self._skip(url, "noindex")
        else:
            self._save(url, content, raw, capture.depth)

    def _add_text_record(self, text_record: TextRecord) -> None:
        """A page that already has these words keeps its headings, links and bytes."""
        content, stored = text_record.content, self._stored(text_record.url)
        if stored and self._has_words_of(stored.item, content) and not _has_new_dates(content, stored.item):
            self.counts.changes["unchanged"] += 1
            return
        raw = RawResponse(synthetic_html(content), [("Content-Type", SYNTHETIC_TYPE)], text_record.written)
        self._save(text_record.url, content, raw, text_record.depth)

    def _has_words_of(self, stored: PageItem, content: Content) -> bool:
        exported = ProfileReader(self._store).for_export(stored)
        return _words(content) in (_words(stored), _words(exported))

    def _add_revisit(self, revisit: RevisitRecord) -> None:
        if (same := self._stored(revisit.same_as)) is None:
            self.counts.skipped["revisit-without-original"] += 1
        elif revisit.same_as != revisit.url:
            raw = replace(same.raw, fetched=revisit.fetched)
            self._add_capture(Capture(revisit.url, raw, revisit.depth, is_dated=True), revisit.same_as)

    def _add_redirect(self, redirect: Redirect) -> None:
        """Record a redirect, so that links to its URL count for the target. An import removes no page."""
        urls = self._store.urls
        if self._store.pages.page_meta(source := urls.ids[redirect.url]) is None:
            urls.set_url_status(
                source, "moved" if redirect.is_permanent else "redirect", target=urls.ids[redirect.target]
            )
        self.counts.redirects += 1

    def _stored(self, url: str) -> StoredPage | None:
        url_id = self._store.urls.find(url)
        return None if url_id is None else self._store.pages.at(url_id)

    def _skip(self, url: str, reason: str, detail: str = "") -> None:
        self._store.urls.suggest_url_status(self._store.urls.ids[url], reason, detail)
        self.counts.skipped[reason] += 1

    def _save(self, url: str, content: Content, raw: RawResponse, depth: int) -> None:
        item = PageItem.of(url, content, depth)
        item.fingerprint = fingerprint(item, raw.body, url)
        self.counts.changes[self._store.pages.save(item, raw, imported=True)] += 1


def _has_new_dates(content: Content, stored: Content) -> bool:
    return content.published not in (None, stored.published) or content.modified not in (
        None,
        stored.modified,
    )


def _words(content: Content) -> tuple[str, list[str]]:
    return content.title, text_of(content.sections).split()
