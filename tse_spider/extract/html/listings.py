"""Tells a listing, such as a tag, an archive, a timeline or a directory, from a page with text of its own."""

import re
from collections.abc import Iterator

from search.document import text_of
from tse_spider.extract.content import Content
from tse_spider.protocols.urls import origin

_LISTING_URL = re.compile(
    r"[/?&=](?:tags?|tagged|categor(?:y|ies)|cat|archives?|authors?|labels?|paged?(?=[/=]\d))(?:[/=:]|%3a|$)"
    r"|/(?:19|20)\d\d(?:/\d\d?){0,2}/?$|[?&]m=\d{6}",
    re.IGNORECASE,
)
_MIN_ENTRIES = 3  # on a page whose URL does not say that it is a listing
_SUMMARY = 600  # characters that an entry may have under its link
_LISTED_SHARE = 0.75
_MAX_LENGTH = 200_000  # a page with more text is judged by this much


def is_listing(url: str, content: Content) -> bool:
    """Whether most of the text is entries: links to the site's other pages, with a summary under each."""
    site, says_so = origin(url), bool(_LISTING_URL.search(url))
    targets = {
        link.text: link.url
        for link in content.links
        if link.text and not link.navigation and link.url.startswith(site) and link.url != url
    }
    if len(targets) < (1 if says_so else _MIN_ENTRIES):
        return False
    text = text_of(content.sections)[:_MAX_LENGTH]
    headings = {section.heading for section in content.sections}
    entries = [entry for entry in _entries(text, targets) if not _LISTING_URL.search(targets[entry[0]])]
    headed = [length for name, length in entries if name in headings]
    if says_so and headed:  # it may quote whole pages
        return sum(length for _, length in entries) > len(text) / 2
    if len(entries) < (1 if says_so else _MIN_ENTRIES):
        return False
    listed = sum(min(length, len(name) + _SUMMARY) for name, length in entries)
    return listed > (0.25 if says_so else _LISTED_SHARE) * len(text)


def _entries(text: str, targets: dict[str, str]) -> Iterator[tuple[str, int]]:
    """Each line that is the text of a link, with the length of the text from there to the next such line."""
    lines = text.split("\n")
    starts = [at for at, line in enumerate(lines) if line in targets]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        yield lines[start], sum(map(len, lines[start:end])) + end - start
