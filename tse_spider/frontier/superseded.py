"""Finds pages whose URL a site has replaced by changing one value in its query, as in `?v=BUILD`."""

from collections.abc import Iterator

from tse_spider.frontier.text_loss import lost_share
from tse_spider.store import Store
from tse_spider.store.visit import Visit

MAX_LOST_SHARE = 0.2  # the value may be printed in the page too


def superseded(store: Store, pass_id: int, unlinked: list[Visit]) -> set[int]:
    """The ids of those unlinked pages that the pass has fetched under such a newer URL."""
    wanted = {pattern for visit in unlinked for pattern in _patterns(visit.url)}
    linked = store.refresh.sound_urls_with_query(pass_id) if wanted else ()
    newest = {pattern: url_id for url_id, url in linked for pattern in _patterns(url) if pattern in wanted}
    return {
        visit.id
        for visit in unlinked
        if any(
            newest.get(each, 0) > visit.id and _is_same_page(store, visit.id, newest[each])
            for each in _patterns(visit.url)
        )
    }


def _patterns(url: str) -> Iterator[str]:
    """The URL without each of its query's values in turn."""
    page, _, query = url.partition("?")
    pairs = query.split("&") if query else []
    for place, pair in enumerate(pairs):
        name = pair.rpartition("=")[0]
        yield "&".join([page, *pairs[:place], f"{name}=", *pairs[place + 1 :]])


def _is_same_page(store: Store, old_id: int, new_id: int) -> bool:
    old, new = store.pages.at(old_id), store.pages.at(new_id)
    return bool(
        old and new and old.item.title == new.item.title and lost_share(old.item, new.item) <= MAX_LOST_SHARE
    )
