"""Keeps each site's profile in step with its pages. Call these functions inside a transaction."""

from collections.abc import Iterator
from heapq import heapify, heappop
from itertools import islice
from math import inf
from zlib import crc32

from search.document import text_of
from tse_spider.items import PageItem
from tse_spider.profiles.excerpts import Excerpts
from tse_spider.profiles.profile import SiteProfile
from tse_spider.profiles.template import Template
from tse_spider.profiles.titles import Titles
from tse_spider.profiles.versions import Versions
from tse_spider.protocols.urls import origin
from tse_spider.store import Store

SAMPLE_PAGES = 100
_MAX_CANDIDATES = 400  # that are read to fill a sample
_MAX_LINKED = 12  # pages that one page is compared with


def update_profiles(store: Store, indexed: float = inf) -> None:
    """Update the profile of each site that has changed since the last call.

    `indexed` is the last change that the index has taken. Later ones will get the new profile anyway.
    """
    for site in {origin(url) for url in store.profiles.changed_urls()}:
        update_profile(store, site, indexed)
    store.profiles.mark_current()


def update_profile(store: Store, site: str, indexed: float) -> None:
    for part in store.profiles.parts_of(site):
        _update_part(store, part, indexed)


def _update_part(store: Store, site: str, indexed: float) -> None:
    """If the profile changes, have the index take again those pages for which that makes a difference."""
    old, new = SiteProfile.read(store, site), _learn(store, site)
    if new != old:
        new.save(store, site)
        is_changed = old.changes_to(new)
        for url_id, document in store.profiles.documents(site, indexed):
            if is_changed(document):
                store.pages.note_change(url_id)


def _learn(store: Store, site: str) -> SiteProfile:
    ids = store.profiles.page_ids(site)
    if len(ids) < 2:
        return SiteProfile()

    def text_at(url: str) -> str:
        return text_of(item.sections) if (item := store.profiles.item(ids[url], url)) else ""

    def linked_from(url: str) -> Iterator[PageItem]:
        targets = map(store.urls.url_of, store.links.content_targets(ids[url])[:_MAX_LINKED])
        return filter(None, (store.profiles.item(ids[each], each) for each in targets if each in ids))

    versions = Versions.learn(ids, text_at)
    start = len(origin(next(iter(ids))))
    heapify(heap := [(crc32(url[start:].encode()), url) for url in ids])
    urls = (heappop(heap)[1] for _ in ids)  # only the first few are needed
    current = islice((url for url in urls if versions.group_of(url)[1]), _MAX_CANDIDATES)
    items = filter(None, (store.profiles.item(ids[url], url) for url in current))
    sample = list(islice(_distinct_pages(items), SAMPLE_PAGES))
    return SiteProfile(
        Template.learn(sample), Titles.learn(sample), versions, Excerpts.learn(sample, linked_from)
    )


def _distinct_pages(items: Iterator[PageItem]) -> Iterator[PageItem]:
    """Leaves out listings and further copies of a page: what they repeat is that page's own text."""
    seen = set()
    for item in items:
        name = (item.title, *(section.heading for section in item.sections))
        # Imported text is not extracted.
        is_extracted = item.filetype == "html" and (item.heading or not item.has_chosen_text)
        if is_extracted and not item.listing_signs and (name not in seen or not any(name[1:])):
            seen.add(name)
            yield item
