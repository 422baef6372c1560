"""Puts records through the extraction, fingerprint and store that crawled pages go through."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from search.document import text_of
from tse_spider.exchange.records import BadRecord, Capture, Record, Redirect, Revisit, Skipped, Transcript
from tse_spider.exchange.synthetic_html import RENDITION_TYPE, rendition
from tse_spider.extract import Content, UnreadableError, extract
from tse_spider.extract.fingerprint import fingerprint
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.pages import Original, StoredPage

_BATCH = 500  # records in a transaction
_SAME_MOMENT = 0.001  # seconds; an archive rounds times


@dataclass
class Tally:
    changes: Counter[str] = field(default_factory=Counter)  # added, changed, unchanged, duplicate
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    redirects: int = 0
    bad: int = 0


class Importer:
    def __init__(self, store: Store, complain: Callable[[BadRecord], None]) -> None:
        self.tally = Tally()
        self._store = store
        self._complain = complain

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
            case Transcript():
                self._add_transcript(record)
            case Revisit():
                self._add_revisit(record)
            case Redirect():
                self._add_redirect(record)
            case Skipped():
                self.tally.skipped[record.reason] += 1
            case BadRecord():
                self.tally.bad += 1
                self._complain(record)

    def _add_capture(self, capture: Capture, copy_of: str | None = None) -> None:
        url, original = capture.url, capture.original
        held = self._held(url) if capture.is_dated else None
        if held and held.original.fetched > original.fetched + _SAME_MOMENT:
            self.tally.skipped["older-than-stored"] += 1
            return
        try:
            content = _content_of(url, original)
        except UnreadableError as error:
            self._skip(url, error.reason, str(error))
            return
        content.canonical = content.canonical or copy_of
        if content.refresh and content.has_little_text:
            self._add_redirect(Redirect(url, content.refresh, is_permanent=True))
        elif content.noindex:
            self._skip(url, "noindex")
        else:
            self._save(url, content, original, capture.depth)

    def _add_transcript(self, transcript: Transcript) -> None:
        """A page that already has these words keeps its headings, links and bytes."""
        content, held = transcript.content, self._held(transcript.url)
        if held and _words(held.item) == _words(content):
            self.tally.changes["unchanged"] += 1
            return
        original = Original(rendition(content), [("Content-Type", RENDITION_TYPE)], transcript.written)
        self._save(transcript.url, content, original, transcript.depth)

    def _add_revisit(self, revisit: Revisit) -> None:
        if (same := self._held(revisit.same_as)) is None:
            self.tally.skipped["revisit-without-original"] += 1
        elif revisit.same_as != revisit.url:
            original = replace(same.original, fetched=revisit.fetched)
            self._add_capture(Capture(revisit.url, original, revisit.depth, is_dated=True), revisit.same_as)

    def _add_redirect(self, redirect: Redirect) -> None:
        """It lets links to the old URL count for the new one. An import removes no page."""
        urls = self._store.urls
        if self._store.pages.holding(source := urls.ids[redirect.url]) is None:
            urls.set_fate(
                source, "moved" if redirect.is_permanent else "redirect", target=urls.ids[redirect.target]
            )
        self.tally.redirects += 1

    def _held(self, url: str) -> StoredPage | None:
        url_id = self._store.urls.find(url)
        return None if url_id is None else self._store.pages.at(url_id)

    def _skip(self, url: str, reason: str, detail: str = "") -> None:
        self._store.urls.suggest_fate(self._store.urls.ids[url], reason, detail)
        self.tally.skipped[reason] += 1

    def _save(self, url: str, content: Content, original: Original, depth: int) -> None:
        item = PageItem.of(url, content, depth)
        item.fingerprint = fingerprint(item, original.body)
        self.tally.changes[self._store.pages.save(item, original, imported=True)] += 1


def _words(content: Content) -> tuple[str, list[str]]:
    return content.title, text_of(content.sections).split()


def _content_of(url: str, original: Original) -> Content:
    robots_tags = [value for name, value in original.headers if name.lower() == "x-robots-tag"]
    header = original.header
    return extract(url, original.body, header("content-type"), header("content-language"), robots_tags)
