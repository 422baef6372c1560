"""Finds what tells of a site's changes: the sitemaps in its robots.txt, and the feeds of its seeds."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from tse_spider.frontier.url_filter import UrlFilter
from tse_spider.protocols.decoding import decoded
from tse_spider.protocols.urls import canonical, origin
from tse_spider.store import Store
from tse_spider.store.visit import Role, Visit

MAX_FEEDS = 3  # of one seed
_HEAD_BYTES = 256 * 1024
_FEED_LINKS = "link[rel~=alternate i][href]:is([type*='rss+xml' i], [type*='atom+xml' i])"


def sources_of(store: Store, url_filter: UrlFilter, seed: int) -> tuple[Visit, list[Visit]]:
    """The URL that the seed leads to, and its sitemaps and feeds."""
    end = store.refresh.end_of_redirects(store.urls.ids[url_filter.seeds[seed]])
    start = Visit(end.id, end.url, seed, 0, Role.SEED if url_filter.scope.holds(end.url) else Role.PAGE)
    feeds = [url for url in dict.fromkeys(_feeds(store, start)) if url_filter.scope.holds_site_of(url)]
    urls = [*store.sites.sitemaps(store.sites.ids[origin(end.url)]), *feeds[:MAX_FEEDS]]
    return start, [Visit(store.urls.ids[url], url, seed, 0, Role.SITEMAP) for url in urls]


def _feeds(store: Store, page: Visit) -> Iterator[str]:
    if (stored := store.pages.at(page.id)) and stored.item.filetype == "html":
        text = decoded(stored.raw.body[:_HEAD_BYTES], stored.raw.header("content-type"), page.url)
        links = LexborHTMLParser(text).css(_FEED_LINKS)
        yield from filter(None, (canonical(link.attrs.sget("href"), page.url) for link in links))
