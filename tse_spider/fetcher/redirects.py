"""A redirect is a link that adds no depth. Its target waits its turn, and is judged, like any other URL."""

from tse_spider.fetcher.fetch_item import PageTicket
from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.queue import URGENT
from tse_spider.frontier.removals import doubt
from tse_spider.frontier.visit import State, Visit
from tse_spider.store import Store

MAX_RETURNS = 2  # to a URL that redirected, in case a cookie has changed its answer


def record_redirect(store: Store, ticket: PageTicket, target: str, fate: str, *, sets_cookie: bool) -> None:
    frontier, visit, site = ticket.frontier, ticket.visit, ticket.site
    target_id = store.urls.ids[target]
    store.urls.set_fate(visit.id, fate, target=target_id)
    if not ticket.holding:
        store.links.remove(visit.id)
    elif fate == "moved":
        doubt(store, frontier, visit.id)
    frontier.settle(visit, State.REDIRECTING)
    if sets_cookie and not site.has_redirected_with_cookie:
        site.has_redirected_with_cookie = True
        for earlier_frontier, earlier in site.bounced:  # they may have been turned away for want of it
            if earlier_frontier is frontier:
                _return_to(frontier, earlier.id)
    if fate == "redirect":
        site.bounced.append((frontier, visit))
    if _is_circle(store, frontier, visit):
        if not _return_to(frontier, target_id):
            store.urls.set_fate(visit.id, "redirect-loop", target=target_id)
    elif fate == "redirect" and sets_cookie:
        _return_to(frontier, target_id)


def _return_to(frontier: Frontier, url_id: int) -> bool:
    if frontier.queue.state(url_id) != State.REDIRECTING:
        return False
    visit = frontier.queue.visit(url_id)
    if visit.tries < MAX_RETURNS:
        frontier.queue.try_again(visit, URGENT)
    return visit.tries < MAX_RETURNS


def _is_circle(store: Store, frontier: Frontier, visit: Visit) -> bool:
    step: int | None = visit.id
    for _ in range(frontier.options.max_redirects + 1):
        if step is None or frontier.queue.state(step) != State.REDIRECTING:
            return False
        step = store.urls.target_of(step)
        if step == visit.id:
            return True
    return False
