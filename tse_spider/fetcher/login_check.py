"""Tells a login that has expired from pages that the user may not see."""

from tse_spider.fetcher.fetch_item import PageFetch
from tse_spider.protocols.urls import origin
from tse_spider.store import Store
from tse_spider.store.visit import State


def is_login_check(fetch: PageFetch) -> bool:
    return fetch.url == fetch.site.login_check


def needs_fresh_response(page: PageFetch, url: str) -> bool:
    """Whether a resource could show the login check that the login is lost. A cached one could not."""
    return is_login_check(page) and origin(url) in map(origin, page.frontier.url_filter.seeds.values())


def check_login(store: Store, fetch: PageFetch, *, is_refused: bool) -> None:
    """Call when a visit is done. `is_refused` says that its response is one that a lost login could cause.

    After such a response, once the site's queue is empty, the last page that worked is fetched again.
    """
    site, frontier = fetch.site, fetch.frontier
    if not frontier.options.is_logged_in:
        return
    if is_refused and is_login_check(fetch):
        frontier.count("login_failed")
    site.has_refused |= is_refused
    if (
        site.has_refused
        and site.last_good
        and site.last_good != site.login_check
        and site.id not in frontier.queue.lengths
    ):
        url_id = store.urls.ids[site.last_good]
        if frontier.queue.state(url_id) == State.LINKING:
            site.has_refused, site.login_check = False, site.last_good
            frontier.queue.try_again(frontier.queue.visit(url_id), 0)
