"""Learns which kinds of URL are only views of other pages (history, diff, sort, print), and skips them.

The literature calls this DUST: different URLs with similar text (Bar-Yossef, Keidar and Schonfeld, 2007).
A URL that may be a view is deferred until its site has nothing else to fetch. `SiteLearner` then releases
samples in rounds. It keeps nothing that it cannot read again from the store, so a pass can resume.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tse_spider.frontier.views.learner import SiteLearner
from tse_spider.frontier.views.shapes import has_hash
from tse_spider.frontier.views.survey import MIN_LABEL_USES, is_static_file
from tse_spider.protocols.urls import origin
from tse_spider.store import Store
from tse_spider.store.memo import Memo
from tse_spider.store.queue import Queue
from tse_spider.store.visit import Role, State, Visit

MIN_DEFERRED = 20  # a site with fewer possible views has them all fetched and kept
MAX_DEFERRED = 500_000  # for each site, which bounds memory; further URLs are fetched in the usual order


@dataclass(slots=True)
class _Site:
    deferred: int = 0
    waiting: list[int] = field(default_factory=list)  # until it has a learner
    learner: SiteLearner | None = None
    news: list[tuple[Visit, State]] = field(default_factory=list)  # for the learner's next round


class ViewFilter:
    def __init__(self, store: Store, pass_id: int, queue: Queue) -> None:
        self._store = store
        self._pass = pass_id
        self._queue = queue
        self._sites: defaultdict[int, _Site] = defaultdict(_Site)
        self._changed: set[int] = set()  # sites that may be due for a round
        self._text_uses: Memo[tuple[int, int], int] = Memo(lambda _: 0)  # by site and link text
        self._labelled: tuple[int, set[int]] = (0, set())  # the latest source, and its labelled links
        for site, url_id in store.views.in_state(pass_id, State.DEFERRED):
            self._sites[site].deferred += 1
            self._sites[site].waiting.append(url_id)

    def defers(self, visit: Visit, source: int | None) -> bool:
        """Whether a newly found URL may be a view: it has a query, or its link's text is a label."""
        if source is None or visit.role != Role.PAGE or visit.redirects:
            return False
        is_nested = visit.url.rstrip("/").count("/") > 3  # a view's path has both a page's name and its own
        if "?" not in visit.url and not (is_nested and self._is_labelled(visit, source)):
            return False
        if origin(visit.url) != origin(self._store.urls.url_of(source)):
            return False
        site_id = self._store.sites.ids[origin(visit.url)]
        site = self._sites[site_id]
        if site.deferred >= MAX_DEFERRED:
            return False
        site.deferred += 1
        if site.learner:
            site.news.append((visit, State.DEFERRED))
        else:
            site.waiting.append(visit.id)
        self._changed.add(site_id)
        return True

    def _is_labelled(self, visit: Visit, source: int) -> bool:
        site = self._sites and self._sites.get(self._store.sites.ids[origin(visit.url)])
        if site and site.learner and site.learner.survey.is_raw_view(source):
            return True
        if has_hash(visit.url):
            return not is_static_file(self._store, source)
        return visit.id in self._labelled_links(source, visit.depth)

    def _labelled_links(self, source: int, depth: int) -> set[int]:
        """The new URLs that a page links to only with labels. A static file is taken to have none."""
        if self._labelled[0] != source:
            self._labelled = (source, set())
            if not is_static_file(self._store, source):
                site, depths = (
                    self._store.sites.ids[origin(self._store.urls.url_of(source))],
                    self._queue.depths,
                )
                targets, texts, _ = self._store.views.links(source)
                links = {link for link in zip(targets, texts, strict=True) if depths[link[0]] > depth}
                for text, uses in Counter(text for _, text in links if text).items():
                    self._text_uses.remember((site, text), self._text_uses[site, text] + uses)
                named = {url_id for url_id, text in links if self._text_uses[site, text] < MIN_LABEL_USES}
                self._labelled[1].update(url_id for url_id, _ in links if url_id not in named)
        return self._labelled[1]

    def note_done(self, visit: Visit, state: State) -> None:
        if self._sites and (site_id := self._store.sites.ids[origin(visit.url)]) in self._sites:
            self._changed.add(site_id)
            if (site := self._sites[site_id]).learner:
                site.news.append((visit, state))

    def advance(self) -> None:
        """Queue the next deferred URLs of the sites that have nothing else to fetch."""
        while self._changed:
            if (site_id := self._changed.pop()) not in self._queue.lengths:
                for url_id in self._next_round(site_id):
                    self._release(self._queue.visit(url_id))

    def _release(self, visit: Visit) -> None:
        if self._queue.state(visit.id) == State.DEFERRED:
            self._queue.put(visit, State.QUEUED, State.DEFERRED)
            self._store.urls.suggest_url_status(visit.id, "queued")

    def _next_round(self, site_id: int) -> list[int]:
        site = self._sites[site_id]
        waiting, site.waiting = site.waiting, []
        if site.deferred < MIN_DEFERRED:
            return waiting
        if site.learner is None:
            site.learner = SiteLearner(self._store, self._pass)
            site.news = [
                (Visit(*row[1:]), State(row[0])) for row in self._store.views.visits(self._pass, site_id)
            ]
        news, site.news = site.news, []
        return site.learner.next_round(news)
