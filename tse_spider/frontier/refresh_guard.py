"""Decides, when a pass ends, whether the changes that lose text are applied or held back.

A page is lost if it is gone, withdrawn, excluded, or replaced by an error page. An outage, a bad deployment,
an expired login and a mistyped pattern all look like that, so `is_too_much` judges the sum.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto

from tse_spider.frontier.clock_text import differs_only_by_clock
from tse_spider.frontier.error_pages import shows_failure
from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.logins import has_lost_login, shows_login
from tse_spider.frontier.ownership import disown
from tse_spider.frontier.text_loss import LARGE_LOSS, Rewrite, lost_share, soft_errors
from tse_spider.items import PageItem
from tse_spider.store import Store
from tse_spider.store.pages import Change, RawResponse
from tse_spider.store.refresh import Revisit
from tse_spider.store.visit import State

FEW_PAGES = 3  # may always go while the seed responds
SOME_PAGES = 10  # may go if they are at most half

_GONE = ("not-found", "noindex", "robots", "dropped", "moved", "left-out")
_WITHDRAWN = ("login", "unavailable", "encrypted", "no-permission")


class Loss(Enum):
    GONE = auto()
    WITHDRAWN = auto()  # its server refuses it, maybe only for a time
    EXCLUDED = auto()
    SOFT_ERROR = auto()  # it shows the same text as other pages, so the whole site is in doubt
    LONE_ERROR = auto()  # it shows a failure of its own, which says nothing about the other pages


@dataclass
class Balance:
    """What a pass found on one site, or on one seed's part of it. Duplicates count once."""

    sound: int = 0  # pages that responded with their content
    lost: set[int] = field(default_factory=set)  # ids of contents
    has_soft_errors: bool = False
    has_lost_seed: bool = False

    def is_too_much(self) -> bool:
        pages = len(self.lost) + self.sound
        allowed = max(FEW_PAGES, min(SOME_PAGES, pages / 2), pages / 3)
        return self.has_soft_errors or len(self.lost) > (
            min(allowed, self.sound) if self.has_lost_seed else allowed
        )


def save_or_stage(
    store: Store, frontier: Frontier, seed: int, item: PageItem, raw: RawResponse
) -> Change | None:
    """Save a fetched page. If that would lose much of the stored text, keep it pending and return None."""
    url_id = store.urls.ids[item.url]
    stored = store.pages.page_meta(url_id)
    is_changed = stored and stored.content != store.pages.content_with(store.pages.fingerprint_of(item))
    old = store.pages.at(url_id) if is_changed else None
    if old and differs_only_by_clock(old, item, raw):
        item.keep_dates_of(old.item)
        change = store.pages.save(item, raw, login=_login(frontier, seed))
        return "unchanged" if change == "changed" else change
    if old and lost_share(old.item, item) > LARGE_LOSS:
        store.refresh.stage(frontier.id, url_id, item, raw)
        store.urls.set_url_status(url_id, "pending")
        return None
    return store.pages.save(item, raw, login=_login(frontier, seed))


def _login(frontier: Frontier, seed: int) -> str:
    """The seed's URL, if its pass has credentials."""
    return frontier.url_filter.seeds[seed] if frontier.options.is_logged_in else ""


def guard_refresh(store: Store, frontier: Frontier, *, confirmed: bool) -> bool:
    """Apply the pass's pending changes and removals. Returns whether some must wait for `confirmed`."""
    revisits = store.refresh.unconfirmed(frontier.id)
    losses = _losses(store, frontier, revisits)
    for revisit in revisits:
        if revisit.status == "pending" and revisit not in losses:
            _accept_pending(store, frontier, revisit)
    login_failed = has_lost_login(store, frontier, revisits)
    held = _held_back(store, frontier, losses, confirmed=confirmed, login_failed=login_failed)
    for revisit in held:
        del losses[revisit]
        if revisit.status == "pending":
            store.urls.set_url_status(revisit.id, "notice")
    removed = _apply(store, frontier, losses)
    store.refresh.finish(frontier.id, removed, len({each.content for each in held}), login_failed)
    return bool(held)


def has_losses(store: Store, frontier: Frontier) -> bool:
    """Whether `guard_refresh` has anything to decide."""
    revisits = store.refresh.unconfirmed(frontier.id)
    return any(each.status == "pending" for each in revisits) or bool(_losses(store, frontier, revisits))


def _losses(store: Store, frontier: Frontier, revisits: list[Revisit]) -> dict[Revisit, Loss]:
    rewritten = {each.content: each.id for each in revisits if each.status == "pending" and each.is_last_copy}

    def read(content: int) -> Rewrite:
        old, new = store.pages.at(rewritten[content]), store.refresh.pending(rewritten[content])
        # Listings rightly change alike, since a new post pushes the same teasers into each.
        if not (old and new) or (old.item.listing_signs and new.item.listing_signs):
            return Rewrite(set(), set())
        return Rewrite.of(old.item, new.item)

    alike = soft_errors(rewritten, read)
    kinds = ((each, _loss_of(store, frontier, each, alike)) for each in revisits)
    return {revisit: loss for revisit, loss in kinds if loss}


def _loss_of(store: Store, frontier: Frontier, revisit: Revisit, alike: set[int]) -> Loss | None:
    if revisit.state == State.REFUSED:
        is_excluded = revisit.is_owned and frontier.url_filter.exclusion(frontier.queue.visit(revisit.id))
        return Loss.EXCLUDED if is_excluded and not revisit.imported else None
    if revisit.status == "pending":
        if revisit.content in alike:
            return Loss.SOFT_ERROR
        old, new = store.pages.at(revisit.id), store.refresh.pending(revisit.id)
        has_failed = old and new and new.raw and shows_failure(old.item, old.raw.body, new.item, new.raw.body)
        return Loss.LONE_ERROR if has_failed else None
    if revisit.imported:
        return None
    end = store.refresh.end_of_redirects(revisit.id)
    if end.status in _WITHDRAWN or (end.id != revisit.id and (end.status == "not-found" or shows_login(end))):
        return Loss.WITHDRAWN
    return Loss.GONE if revisit.status in _GONE else None


def _held_back(
    store: Store, frontier: Frontier, losses: dict[Revisit, Loss], *, confirmed: bool, login_failed: bool
) -> list[Revisit]:
    if not losses:
        return []
    balances = _balances(store, frontier, losses)

    def is_held(revisit: Revisit, loss: Loss) -> bool:
        whole, part = balances[revisit.site, None], balances[revisit.site, revisit.seed]
        if confirmed:  # a site that refuses every page says nothing about any one of them
            return loss is Loss.WITHDRAWN and not whole.sound
        return loss is Loss.LONE_ERROR or login_failed or whole.is_too_much() or part.is_too_much()

    return [revisit for revisit, loss in losses.items() if is_held(revisit, loss)]


def _balances(
    store: Store, frontier: Frontier, losses: dict[Revisit, Loss]
) -> dict[tuple[str, int | None], Balance]:
    """By site and seed; the seed None stands for the whole site."""
    balances: defaultdict[tuple[str, int | None], Balance] = defaultdict(Balance)
    for site, seed, pages in store.refresh.sound_pages(frontier.id):
        balances[site, seed].sound += pages
        balances[site, None].sound += pages
    successors = {each: _successor(store, each) for each in losses if each.status == "moved"}
    predecessors = Counter(successors.values())
    for revisit, loss in losses.items():
        has_moved = successors.get(revisit) and predecessors[successors[revisit]] == 1 and loss is Loss.GONE
        if revisit.is_last_copy and not has_moved:
            for balance in (balances[revisit.site, revisit.seed], balances[revisit.site, None]):
                balance.lost.add(revisit.content)
                balance.has_soft_errors |= loss is Loss.SOFT_ERROR
                balance.has_lost_seed |= revisit.depth == 0
    return balances


def _successor(store: Store, revisit: Revisit) -> int | None:
    """The content at the end of a page's redirects, if that is a page."""
    page = store.pages.page_meta(store.refresh.end_of_redirects(revisit.id).id)
    return page and page.content


def _accept_pending(store: Store, frontier: Frontier, revisit: Revisit) -> None:
    pending = store.refresh.pending(revisit.id)
    if pending and pending.raw:
        change = store.pages.save(pending.item, pending.raw, login=_login(frontier, revisit.seed))
        # If this is an error page after all, its validators would keep it here for good.
        store.pages.clear_validators(revisit.id)
        if change != "duplicate":
            frontier.count(change)


def _apply(store: Store, frontier: Frontier, losses: dict[Revisit, Loss]) -> int:
    """Returns how many pages fewer there are."""
    before, excluded = len(store.pages), defaultdict(list)
    for revisit, loss in losses.items():
        if loss in (Loss.SOFT_ERROR, Loss.LONE_ERROR):
            _accept_pending(store, frontier, revisit)
        elif loss is not Loss.EXCLUDED:
            store.refresh.remove(revisit.id, withdrawn=loss is Loss.WITHDRAWN)
        elif rejection := frontier.url_filter.exclusion(frontier.queue.visit(revisit.id)):
            excluded[rejection.status].append((revisit.id, rejection.detail))
    for status, urls in excluded.items():
        disown(store, urls, status, [each for each in store.history.passes() if each.id != frontier.id])
    return before - len(store.pages)
