"""Records a redirect as a link that adds no depth. Its target is filtered and queued like any other URL."""

from tse_spider.fetcher.fetch_item import PageFetch
from tse_spider.frontier.frontier import Frontier
from tse_spider.store import Store
from tse_spider.store.queue import URGENT
from tse_spider.store.visit import State, Visit

MAX_REFETCHES = 2  # of a URL that redirected, in case a new cookie has changed its response


def record_redirect(store: Store, fetch: PageFetch, target: str, status: str, *, sets_cookie: bool) -> None:
    frontier, visit, site = fetch.frontier, fetch.visit, fetch.site
    target_id = store.urls.ids[target]
    store.urls.set_url_status(visit.id, status, target=target_id)
    if not fetch.page_meta:
        store.links.remove(visit.id)
    frontier.mark_done(visit, State.REDIRECTING)
    if sets_cookie and not site.has_redirected_with_cookie:
        site.has_redirected_with_cookie = True
        for earlier_frontier, earlier in site.temporary_redirects:  # they may have lacked this cookie
            if earlier_frontier is frontier:
                _fetch_again(frontier, earlier.id)
    if status == "redirect":
        site.temporary_redirects.append((frontier, visit))
    if _is_loop(store, frontier, visit):
        if not _fetch_again(frontier, target_id):
            store.urls.set_url_status(visit.id, "redirect-loop", target=target_id)
    elif status == "redirect" and sets_cookie:
        _fetch_again(frontier, target_id)


def _fetch_again(frontier: Frontier, url_id: int) -> bool:
    if frontier.queue.state(url_id) != State.REDIRECTING:
        return False
    visit = frontier.queue.visit(url_id)
    if visit.tries < MAX_REFETCHES:
        frontier.queue.try_again(visit, URGENT)
    return visit.tries < MAX_REFETCHES


def _is_loop(store: Store, frontier: Frontier, visit: Visit) -> bool:
    step: int | None = visit.id
    for _ in range(frontier.options.max_redirects + 1):
        if step is None or frontier.queue.state(step) != State.REDIRECTING:
            return False
        step = store.urls.target_of(step)
        if step == visit.id:
            return True
    return False
