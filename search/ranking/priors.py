"""What a page is worth before any query."""

import numpy as np

from search.index.arrayfile import Array
from search.index.commit import SegmentCommit
from search.index.segment import NOT_HTML
from search.ranking import weights


def priors(part: SegmentCommit, clicks: Array) -> Array:
    """A factor near 1 for each page. `clicks` is each page's boost, from 0 to 1."""
    columns = part.segment.columns
    factor = (
        (1 + weights.PAGERANK * np.log(np.maximum(part.links.pageranks, 0.01)))
        / (1 + weights.URL_DEPTH * columns.url_depths)
        * np.where(columns.flags & NOT_HTML, weights.NOT_HTML, 1)
        * (1 + weights.CLICKS * clicks)
    )
    return np.asarray(factor, "f")
