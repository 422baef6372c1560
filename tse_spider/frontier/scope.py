"""A crawl's scope: the directories, hosts or domains around its seeds that it may fetch from."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import accumulate

from tse_spider.protocols.urls import authority, host, origin, without_route


def directory(url: str) -> str:
    path = without_route(url)[len(origin(url)) :].partition("?")[0]
    return path[: path.rindex("/") + 1]


def is_same_site(seed: str, target: str) -> bool:
    """Whether a redirect stays on the seed's site, apart from `www.` and a move to https."""
    if authority(seed).removeprefix("www.") == authority(target).removeprefix("www."):
        return True
    is_upgrade = seed.startswith("http:") and target.startswith("https:")
    return is_upgrade and host(seed).removeprefix("www.") == host(target).removeprefix("www.")


def roots_after_redirect(roots: list[str], source: str, target: str) -> list[str]:
    """A seed's roots after a redirect within its own site."""
    same_place = origin(target) + source[len(origin(source)) :]
    if source in roots and target == f"{same_place}/":  # `/docs` looked like a page in `/`, but is not
        return list(dict.fromkeys([*(root for root in roots if root not in (source, same_place)), target]))
    gained = [same_place] if source in roots else []
    if not directory(roots[0]).startswith(directory(target)):  # a redirect to /login must not widen the scope
        gained.append(target)
    return list(dict.fromkeys(roots + gained))


class Scope:
    """The union of the scopes of some root URLs."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._directories: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, root: str) -> None:
        self._directories[self._site(root)][self._directory(root)] += 1

    def remove(self, root: str) -> None:
        self._directories[self._site(root)][self._directory(root)] -= 1

    def holds(self, url: str) -> bool:
        directories = self._directories.get(self._site(url))
        ancestors = accumulate(f"{segment}/" for segment in directory(url).split("/")[:-1])
        return directories is not None and any(directories[ancestor] for ancestor in ancestors)

    def holds_site_of(self, url: str) -> bool:
        return self._site(url) in self._directories

    def _site(self, url: str) -> str:
        if self._kind == "web":
            return ""
        return _domain(authority(url)) if self._kind == "domain" else authority(url)

    def _directory(self, root: str) -> str:
        return directory(root) if self._kind == "directory" else "/"


def narrowest_scope(seed: str, url: str) -> str:
    """The least --scope that holds a URL outside the seed's directory."""
    if authority(seed) == authority(url):
        return "host"
    return "domain" if _domain(authority(seed)) == _domain(authority(url)) else "web"


@lru_cache(maxsize=10_000)
def _domain(host_and_port: str) -> str:
    name = host(f"http://{host_and_port}/")
    return _registered_domain()(name) + host_and_port.removeprefix(name)


@cache
def _registered_domain() -> Callable[[str], str]:
    from tldextract import TLDExtract

    # The bundled list of public suffixes, so that nothing is fetched or cached.
    split = TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)

    def registered(name: str) -> str:
        parts = split(name)
        if parts.suffix or parts.ipv4 or parts.ipv6:
            return parts.top_domain_under_public_suffix or name
        return ".".join(name.split(".")[-2:])  # an intranet's own suffix

    return registered
