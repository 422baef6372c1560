"""The prior: the part of a page's score that does not depend on the query."""

import numpy as np

from search.index.arrayfile import Array
from search.index.commit import SegmentCommit
from search.index.fields import IS_CURRENT_VERSION, IS_HTML, LISTING_SIGNS, URL_DEPTH
from search.ranking import weights


def priors(committed: SegmentCommit, clicks: Array, site_boosts: Array, uses_links: bool) -> Array:
    """A factor near 1 for each page. `clicks` is each page's boost, from 0 to 1."""
    numbers = committed.segment.numbers
    factor = (
        (1 + weights.PAGERANK * uses_links * np.log(np.maximum(committed.links.pageranks, 0.01)))
        / (1 + weights.URL_DEPTH * np.clip(numbers[URL_DEPTH], 0, 255))
        * np.where(numbers[IS_HTML], 1, weights.NOT_HTML)
        * weights.LISTING ** np.clip(numbers[LISTING_SIGNS], 0, 2)
        * np.where(numbers[IS_CURRENT_VERSION], 1, weights.OTHER_VERSION)
        * (1 + weights.CLICKS * clicks)
        * site_boosts
    )
    return np.asarray(factor, "f")
