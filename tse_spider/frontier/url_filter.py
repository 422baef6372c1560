"""Accepts or rejects a URL for a pass, by the pass's options and its seeds' scope."""

import re
from dataclasses import replace
from typing import NamedTuple

from tse_spider.extract.actions import Certainty, url_sign
from tse_spider.frontier import traps
from tse_spider.frontier.scope import Scope, directory, narrowest_scope
from tse_spider.items import PageItem
from tse_spider.options import CrawlOptions
from tse_spider.protocols.urls import authority, origin
from tse_spider.store import Store
from tse_spider.store.passes import save_roots, seeds_of
from tse_spider.store.visit import Role, Visit


class Rejection(NamedTuple):
    status: str
    detail: str = ""
    blames_path: bool = False  # another path to the URL, even a longer one, may be fine


class UrlFilter:
    def __init__(self, store: Store, pass_id: int, options: CrawlOptions) -> None:
        self._store = store
        self._action_links = store.links.actions
        self._options = options
        self._include = [re.compile(pattern) for pattern in options.include]
        self._exclude = [re.compile(pattern) for pattern in options.exclude]
        self.scope = Scope(options.scope)
        self.seeds: dict[int, str] = {}
        self.roots: dict[int, list[str]] = {}
        self._seed_sites: set[str] = set()
        for seed, url, roots in seeds_of(store, pass_id):
            self.seeds[seed] = url
            self._use_roots(seed, roots)

    def _use_roots(self, seed: int, roots: list[str]) -> None:
        for root in self.roots.get(seed, ()):
            self.scope.remove(root)
        for root in roots:
            self.scope.add(root)
            self._seed_sites.add(authority(root))
        self.roots[seed] = roots

    def set_roots(self, seed: int, roots: list[str]) -> None:
        self._use_roots(seed, roots)
        save_roots(self._store, seed, roots)

    def has_every_seed_on(self, origins: set[str]) -> bool:
        return all(not origins.isdisjoint(map(origin, roots)) for roots in self.roots.values())

    def ignores_robots(self, url: str) -> bool:
        """Whether --ignore-robots holds for this URL. It holds only on the seeds' own sites."""
        return self._options.ignore_robots and authority(url) in self._seed_sites

    def lift_robots_marks(self, item: PageItem) -> None:
        """Under --ignore-robots, clear a page's noindex, and nofollow on its links to the seeds' sites."""
        if self.ignores_robots(item.url):
            item.links = [
                replace(link, nofollow=(link.nofollow or item.nofollow) and not self.ignores_robots(link.url))
                for link in item.links
            ]
            item.noindex = item.nofollow = False

    def rejection(self, visit: Visit) -> Rejection | None:
        if visit.redirects > self._options.max_redirects:
            return Rejection("redirect-loop", f"{visit.redirects} redirects lead here", blames_path=True)
        if visit.role == Role.SEED:
            return self.action(visit)
        in_scope = self.scope.holds_site_of if visit.role == Role.SITEMAP else self.scope.holds
        if not in_scope(visit.url):
            return Rejection("scope", self._scope_advice(visit))
        return self.exclusion(visit) or self._limit(visit)

    def exclusion(self, visit: Visit) -> Rejection | None:
        """The rejections for which a stored page is also removed."""
        why = self._pattern_against(visit)
        return Rejection("excluded", why) if why else self.action(visit)

    def action(self, visit: Visit) -> Rejection | None:
        """Refuses a URL that logs out or changes something. Only a seed itself is exempt."""
        in_url, on_pages = url_sign(visit.url), self._action_links.sign_of(visit.id)
        if not (in_url or on_pages) or visit.url in self.seeds.values():
            return None
        if in_url and in_url.certainty == Certainty.DOUBTFUL:
            is_article = on_pages is not None and on_pages.certainty == Certainty.ARTICLE
            in_url = None if is_article else url_sign(visit.url, self._named_segments(visit.url))
        # A hash route sends nothing by itself, and each request of its scripts is checked here too.
        is_careful = self._options.is_logged_in and visit.role != Role.SEED and "#" not in visit.url
        least = Certainty.DOUBTFUL if is_careful else Certainty.CLEAR
        sign = next((sign for sign in (in_url, on_pages) if sign and sign.certainty >= least), None)
        return Rejection("action", sign.description) if sign else None

    def _named_segments(self, url: str) -> int:
        """How much of the URL's path is the directory of a seed, which the user chose to crawl."""
        roots = (root for roots in self.roots.values() for root in roots)
        named = (directory(root) for root in roots if url.startswith(origin(root) + directory(root)))
        return max((path.count("/") - 1 for path in named), default=0)

    def _scope_advice(self, visit: Visit) -> str:
        # Naming the domain scope needs the list of public suffixes, too slow to load for every crawl.
        if not visit.redirects:
            return "--scope host would allow it" if self.scope.holds_site_of(visit.url) else ""
        return f"--scope {narrowest_scope(self.seeds[visit.seed], visit.url)} would allow it"

    def _pattern_against(self, visit: Visit) -> str | None:
        for pattern in self._exclude:
            if pattern.search(visit.url):
                return f"it matches --exclude {pattern.pattern}"
        is_included = not self._include or any(pattern.search(visit.url) for pattern in self._include)
        return None if is_included or visit.role == Role.SITEMAP else "it matches no --include"

    def _limit(self, visit: Visit) -> Rejection | None:
        options = self._options
        if 0 < options.max_url_length < len(visit.url):
            return Rejection("long-url", f"{len(visit.url)} characters")
        if options.avoid_traps:
            if trap := traps.growth_trap(visit.url):
                return Rejection("trap", trap)
            if trap := traps.series_trap(visit, options.depth):
                return Rejection("trap", trap, blames_path=True)
        if options.depth is not None and visit.depth > options.depth:
            return Rejection("depth", f"--depth {visit.depth} would reach it")
        return None
