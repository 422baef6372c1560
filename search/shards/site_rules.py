"""Applies the owner's rules for whole sites to a segment: who may read its pages, and their boosts."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from search.index.arrayfile import Array
from search.index.fields import NO_VALUE, PRIVATE_SITE
from search.index.locations import page_keys
from search.index.segment import Segment
from search.moderation.curation import Curation
from search.moderation.readers import LOCAL
from search.moderation.sites import DirectoryMap, directory_of

_KEPT_LOOKUPS = 4  # for each segment; readers and boosts need one each

_lookups: WeakKeyDictionary[Segment, dict[tuple[str, ...], Array]] = WeakKeyDictionary()


def forbidden_pages(segment: Segment, curation: Curation) -> tuple[Array, Array]:
    """Masks of the pages that `curation.groups` may not read, and of those among them that lack their mark.

    The crawler marks each page of a private site. Until it has done so, the page's URL decides.
    """
    readers, groups, marks = curation.readers, curation.groups, segment.numbers[PRIVATE_SITE]
    if groups is None:
        return np.zeros(len(marks), bool), np.zeros(len(marks), bool)
    admitted = {site: readers.admit(site, groups) for site in readers.sites}
    if LOCAL in groups:  # may also read the sites that were crawled with credentials, and have no `readers`
        by_mark = np.isin(marks, page_keys(site for site in admitted if not admitted[site]))
    else:
        by_mark = (marks != NO_VALUE) & ~np.isin(marks, page_keys(filter(admitted.get, admitted)))
    by_url = _by_directory(segment, [(url, not admitted[site]) for url, site in readers.directories()], False)
    return by_mark | by_url, by_url & (marks == NO_VALUE)


def site_boosts(segment: Segment, curation: Curation) -> Array:
    """Each page's factor, which is that of the innermost site that covers it."""
    return _by_directory(segment, [(directory_of(url), by) for url, by in curation.site_boosts.items()], 1.0)


def _by_directory(segment: Segment, entries: Sequence[tuple[str, float]], default: float) -> Array:
    """For each page, the value of the innermost directory that holds it."""
    if all(value == default for _, value in entries):
        return np.full(segment.page_count, default)
    directories, values = zip(*entries, strict=True)
    known = _lookups.setdefault(segment, {})  # every commit and every group of visitors asks again
    if (numbers := known.get(directories)) is None:
        number_of = DirectoryMap((url, number) for number, url in enumerate(directories, 1)).innermost
        numbers = np.array([number_of(segment.doc_meta(page)[0]) or 0 for page in range(segment.page_count)])
        if len(known) >= _KEPT_LOOKUPS:
            known.clear()
        known[directories] = numbers
    return np.array([default, *values])[numbers]
