"""Telling a notice that a site shows on every page, as during maintenance, from pages that changed."""

import re

from tse_spider.fetcher.fetch_item import PageFetch
from tse_spider.items import PageItem
from tse_spider.store.pages import Pages

_WORD = re.compile(r"\w+")


def is_notice(pages: Pages, fetch: PageFetch, item: PageItem) -> bool:
    """Whether a stored page gave up its title for a short text that another of its site changed to."""
    if not fetch.page_meta or not item.has_little_text or pages.content_with(item.fingerprint):
        return False
    if fetch.site.short_texts.setdefault(_gist(item), fetch.visit.id) == fetch.visit.id:
        return False
    before = pages.at(fetch.visit.id)
    return before is not None and before.item.title != item.title


def _gist(item: PageItem) -> int:
    """Equal for pages that differ only by a time, a request's id or the URL that was asked for."""
    words = {word for section in item.sections for word in _WORD.findall(section.text) if word.isalpha()}
    return hash((item.title, frozenset(words.difference(_WORD.findall(item.url)))))
