"""Tells a listing, such as a tag, an archive or a timeline, from a page with text of its own.

A table of contents or of a class's members is no listing: it is the right page for its own subject.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from search.document import text_of
from tse_spider.extract.content import Content
from tse_spider.extract.strings import one_line
from tse_spider.protocols.urls import origin

_LISTING_URL = re.compile(
    r"[/?&=](?:tags?|tagged|[cC]ategor(?:y|ies)|cat|archives?|authors?|labels?|timeline|paged?(?=[/=]\d))"
    r"(?:[/=:?]|(?<=s)\.html$|%3A|$)|/(?:19|20)\d\d(?:/\d\d?){0,2}/?$|[?&]m=\d{6}"
)
_DIRECTORY_TITLES = ("Index of /", "Directory listing for /")
_TEASER_ENDS = ("…", "...", "…]", "...]")
_MIN_TEASERS = 3
_SUMMARY = 600  # characters of a teaser that count, with its link
_ROW = 200  # the same for any other entry
_TEASER_SHARE = 0.75
_MAX_ENTRIES = 200  # headings and links that are compared with each other


class _Entry(NamedTuple):
    """A line that names another page, with the text from there to the next such line."""

    length: int
    is_teaser: bool  # it is a heading, or its text is cut short


def listing_signs(url: str, content: Content) -> int:
    """1 if the page is made of teasers of the site's other pages, 2 if its address also says so; else 0."""
    if content.title.startswith(_DIRECTORY_TITLES):
        return 2
    site, says_so = origin(f"{url}/"), _LISTING_URL.search(url)
    headings = {section.heading for section in content.sections} - {"", content.heading}
    has_cuts = any("…" in each.text or "..." in each.text for each in content.sections[:_MIN_TEASERS])
    if not (says_so or has_cuts or any(link.text in headings for link in content.links)):
        return 0
    links = (link for link in content.links if link.text and not link.navigation and link.url != url)
    names = {link.text: link.url for link in links if link.url.startswith(site)}
    text = text_of(content.sections)
    if says_so:  # a link may cover its whole teaser, or be labelled "Permalink to" its heading
        names = {name: target for name, target in names.items() if not _LISTING_URL.search(target)}
        some, titles = list(names)[:_MAX_ENTRIES], [each for each in sorted(headings) if " " in each]
        names |= {each: "" for each in titles[:_MAX_ENTRIES] if any(each in name for name in some)}
    entries = list(_entries(text, names, headings))
    if says_so:
        most = _ROW if len(entries) >= _MIN_TEASERS else 0
        listed = sum(length if is_teaser else min(length, most) for length, is_teaser in entries)
        return 2 * (2 * listed > len(text))
    teasers = [min(length, _SUMMARY) for length, is_teaser in entries if is_teaser]
    return int(len(teasers) >= _MIN_TEASERS and sum(teasers) > _TEASER_SHARE * len(text))


def _entries(text: str, names: dict[str, str], headings: set[str]) -> Iterator[_Entry]:
    lines = list(map(one_line, text.split("\n")))  # as the texts of links are
    starts = [at for at, line in enumerate(lines) if line in names]
    if sum(lines[at] in headings for at in starts) >= _MIN_TEASERS:  # other links belong to these teasers
        starts = [at for at in starts if lines[at] in headings]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        is_teaser = lines[start] in headings or any(line.endswith(_TEASER_ENDS) for line in lines[start:end])
        yield _Entry(sum(map(len, lines[start:end])) + end - start, is_teaser)
