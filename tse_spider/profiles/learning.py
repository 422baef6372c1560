"""Keeps each site's profile in step with its pages. Call these functions inside a transaction."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from heapq import heapify, heappop
from itertools import islice
from math import inf
from typing import Self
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
from tse_spider.store.staleness import Staleness

SAMPLE_PAGES = 100
_MAX_CANDIDATES = 400  # that are read to fill a sample
_MAX_LINKED = 12  # pages that one page is compared with


@dataclass
class ProfileUpdate:
    """New profiles, and the indexed pages for which they make a difference.

    Learning them may read every page of a site, so a crawl does that in a thread, and only saves on its loop.
    """

    profiles: dict[str, SiteProfile] = field(default_factory=dict)
    url_ids: list[int] = field(default_factory=list)
    staleness: dict[str, Staleness] = field(default_factory=dict)  # of each site that has changed
    learned_at: tuple[str, int] | None = None  # the state of the store, if every changed site was learned

    @classmethod
    def learn(
        cls, store: Store, indexed: float, origins: Iterable[str] | None = None, *, may_wait: bool = False
    ) -> Self:
        """Only reads. By default it learns each site that has changed since the last such update.

        `indexed` is the last change that the index has taken. Later ones will get the new profile anyway.
        With `may_wait`, a large site that has changed little keeps its profile.
        """
        update, known = cls(), store.profiles.staleness()
        changes = dict.fromkeys(origins or (), 0)
        if origins is None:
            update.learned_at = store.profiles.store_state()
            changes = {site: 0 for site, staleness in known.items() if staleness.changes}
            changes |= Counter(map(origin, store.profiles.changed_urls()))
        for site, count in changes.items():
            update.staleness[site] = known.get(site, Staleness()).plus(count)
            if not (may_wait and update.staleness[site].is_tolerable_in(store.pages)):
                pages = sum(
                    update._learn_part(store, part, indexed) for part in store.profiles.parts_of(site)
                )
                update.staleness[site] = Staleness.after_work_on(pages)
        return update

    def _learn_part(self, store: Store, site: str, indexed: float) -> int:
        """Returns its number of pages."""
        ids = store.profiles.page_ids(site)
        old, new = SiteProfile.read(store, site), _learn(store, ids)
        if new != old:
            self.profiles[site], is_changed = new, old.changes_to(new)
            documents = store.profiles.documents(site, indexed)
            self.url_ids += (url_id for url_id, document in documents if is_changed(document))
        return len(ids)

    def save(self, store: Store) -> None:
        for site, profile in self.profiles.items():
            profile.save(store, site)
        store.profiles.note_staleness(self.staleness)
        is_current = self.learned_at == store.profiles.store_state()
        store.profiles.reindex(self.url_ids)
        if self.learned_at:  # what changed since then is left for the next update
            store.profiles.mark_current(store.profiles.store_state() if is_current else self.learned_at)


def update_profiles(store: Store, *, may_wait: bool = False) -> None:
    ProfileUpdate.learn(store, inf, may_wait=may_wait).save(store)


def _learn(store: Store, ids: dict[str, int]) -> SiteProfile:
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
