"""Judges a drawn page whose scripts did not get all that they asked for.

Most such requests are for statistics and advertising, and the page is whole without them.
"""

from collections.abc import Callable

from tse_spider.extract.content import RENDERED_HEADER
from tse_spider.extract.html.notices import NOTICE, text_length
from tse_spider.fetcher.errors import FetchError
from tse_spider.fetcher.fetch_item import PageFetch
from tse_spider.frontier.text_loss import LARGE_LOSS, lost_share
from tse_spider.items import PageItem
from tse_spider.protocols.urls import origin
from tse_spider.store.pages import StoredPage
from tse_spider.store.url_status import StatusGroup, describe_status

Failures = dict[str, FetchError]  # by the request's method and its URL without the query

_NAMED_FAILURES = 5
_LONGEST_NOTE = 2000
_LEAST_TEXT = 20  # characters that scripts must add
_SITE_REFUSES = ("login", "robots")


def describe_failures(failures: Failures) -> str:
    """How the page was drawn, for `tse why`."""
    named = [f"{request} ({error.detail})" for request, error in failures.items()]
    more = [f"{len(named) - _NAMED_FAILURES} more"] * (len(named) > _NAMED_FAILURES)
    return f"without {', '.join(named[:_NAMED_FAILURES] + more)}"[:_LONGEST_NOTE] if named else "whole"


def cause_of_loss(
    fetch: PageFetch,
    failures: Failures,
    shell: PageItem,
    item: PageItem,
    stored_copy: Callable[[], StoredPage | None],
) -> FetchError | None:
    """The failure that has left the page empty, or with much less text than its stored copy has."""
    is_bare = shell.needs_javascript and text_length(shell) <= NOTICE  # a longer text is worth keeping
    is_empty = item.not_found or (is_bare and _length(item) < _length(shell) + _LEAST_TEXT)
    is_blank = is_empty and not item.not_found and len(item.links) <= len(shell.links)
    # A menu has no text, but leads to the other pages.
    is_menu = is_empty and not is_blank and not item.not_found and fetch.visit.depth == 0
    for request, error in sorted(failures.items(), key=lambda failure: not _is_own(fetch, failure[0])):
        is_own, may_pass = _is_own(fetch, request), describe_status(error.status).kind is StatusGroup.FAILED
        is_refused = is_own and error.status in _SITE_REFUSES
        if (
            (is_blank and error.status != "not-found")
            or (is_empty and not is_menu and is_own and (may_pass or is_refused))
            or ((may_pass or is_refused) and _loses_text(fetch, request, item, stored_copy()))
        ):
            status = error.status if is_refused else "render-failed"
            detail = f"its scripts need {request}: {error.detail}"
            return FetchError(status, detail, min(error.retries, 1), ends_login=error.ends_login)
    return None


def _is_own(fetch: PageFetch, request: str) -> bool:
    return origin(request.partition(" ")[2]) == fetch.site.origin


def _loses_text(fetch: PageFetch, request: str, item: PageItem, stored: StoredPage | None) -> bool:
    """A request that also failed for the stored copy is not the cause."""
    if stored is None or fetch.frontier.confirms_removals or request in stored.raw.header(RENDERED_HEADER):
        return False
    return lost_share(stored.item, item) > LARGE_LOSS


def _length(item: PageItem) -> int:
    return sum(len(section.heading) + len(section.text) for section in item.sections)
