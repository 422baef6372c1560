"""Which URLs a pass takes on, by its options and its seeds' scope."""

import json
import re
from typing import NamedTuple

from tse_spider.frontier import traps
from tse_spider.frontier.scope import Scope, narrowest_scope
from tse_spider.frontier.visit import Role, Visit
from tse_spider.options import CrawlOptions
from tse_spider.protocols.urls import origin
from tse_spider.store import Store


class Rejection(NamedTuple):
    status: str
    detail: str = ""
    blames_path: bool = False  # another path to the URL, even a longer one, may be fine


class UrlFilter:
    def __init__(self, store: Store, pass_id: int, options: CrawlOptions) -> None:
        self._db = store.db
        self._options = options
        self._include = [re.compile(pattern) for pattern in options.include]
        self._exclude = [re.compile(pattern) for pattern in options.exclude]
        self.scope = Scope(options.scope)
        self.seeds: dict[int, str] = {}
        self.roots: dict[int, list[str]] = {}
        for seed, url, roots in self._db.execute(
            "SELECT id, url, roots FROM seeds WHERE pass = ?", (pass_id,)
        ):
            self.seeds[seed] = url
            self._use_roots(seed, json.loads(roots))

    def _use_roots(self, seed: int, roots: list[str]) -> None:
        for root in self.roots.get(seed, ()):
            self.scope.remove(root)
        for root in roots:
            self.scope.add(root)
        self.roots[seed] = roots

    def set_roots(self, seed: int, roots: list[str]) -> None:
        self._use_roots(seed, roots)
        self._db.execute("UPDATE seeds SET roots = ? WHERE id = ?", (json.dumps(roots), seed))

    def has_every_seed_on(self, origins: set[str]) -> bool:
        return all(not origins.isdisjoint(map(origin, roots)) for roots in self.roots.values())

    def rejection(self, visit: Visit) -> Rejection | None:
        if visit.redirects > self._options.max_redirects:
            return Rejection("redirect-loop", f"{visit.redirects} redirects lead here", blames_path=True)
        if visit.role == Role.SEED:
            return None
        in_scope = self.scope.holds_site_of if visit.role == Role.SITEMAP else self.scope.holds
        if not in_scope(visit.url):
            return Rejection("scope", self._scope_advice(visit))
        if why := self.exclusion(visit):
            return Rejection("excluded", why)
        return self._limit(visit)

    def _scope_advice(self, visit: Visit) -> str:
        # Naming the domain scope needs the list of public suffixes, too slow to load for every crawl.
        if not visit.redirects:
            return "--scope host would allow it" if self.scope.holds_site_of(visit.url) else ""
        return f"--scope {narrowest_scope(self.seeds[visit.seed], visit.url)} would allow it"

    def exclusion(self, visit: Visit) -> str | None:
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
