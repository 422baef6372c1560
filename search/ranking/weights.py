"""The constants of the default ranking. docs/ranking.md tells how they were chosen."""

from typing import NamedTuple

from search.index import fields

# How many occurrences in the body one occurrence in each field is worth. A title is a heading as well.
FIELD = {
    fields.TITLE: 3.0,
    fields.BODY: 1.0,
    fields.META: 2.0,
    fields.ALT: 1.0,
    fields.NOSNIPPET: 1.0,
    fields.HEADING: 2.0,
    fields.URL_WORDS: 2.0,
    fields.SECTION_ID: 6.0,
    fields.LOCATION: 100.0,
    fields.ANCHOR: 16.0,
    fields.EXACT_ANCHOR: 4.0,
    fields.EXACT: 1.0,
}

# How far a long field discounts its occurrences (BM25's b).
LENGTH_DISCOUNT = dict.fromkeys(FIELD, 0.5) | {fields.EXACT: 0.2, fields.LOCATION: 0.0}

K1 = 2.2  # the weighted count that earns half of a signal's worth
HALF_SATURATION = {"exact form": 5.0, "whole label": 1.0}  # in place of K1

# The most that each signal can score, as a multiple of the idf of its words.
STOP_WORD = 0.25
IDENTIFIER = 1.5
EXACT_FORM = 0.2
ADJACENT = 0.15
REVERSED = 0.1
WHOLE_LABEL = 0.5  # a heading or a link text that is the query
WHOLE_QUERY = 0.4
MEMBER = 1.5  # for a query such as String.trim: a heading that is the last part
OWNER = 0.5  # and one that starts with the part before
PASTED_URL = 4.0

# The same for proximity, and the share that a heading or link text loses for having other words too.
PROXIMITY = {fields.BODY: (0.35, 0.0), fields.HEADING: (0.2, 0.5), fields.EXACT_ANCHOR: (0.5, 0.6)}

# The prior, by which a page's score is multiplied.
PAGERANK = 0.08  # for each factor of e
URL_DEPTH = 0.005  # less for each step
NOT_HTML = 0.7  # so that a text or PDF copy stays under its page
LISTING = 0.45  # for each sign of one, so that it stays under the pages that it lists
OTHER_VERSION = 0.6  # than the current one
CLICKS = 0.15  # at most

RESCORED = 40  # how many of the best pages get the signals that read positions


class MeaningWeights(NamedTuple):
    """What a cosine of 1 adds, as a multiple of the best score by words."""

    page: float
    chunk: float
    hub: float  # is subtracted
    feedback: float
    base: float  # for any cosine, so that the prior counts for more


STATIC_MEANING = MeaningWeights(page=3.0, chunk=1.2, hub=0.7, feedback=0.4, base=0.4)
SENTENCE_MEANING = MeaningWeights(page=4.0, chunk=8.0, hub=0.0, feedback=0.0, base=0.0)

POSITIONS_IN_QUESTION = 1.25  # a factor on the signals that read positions
QUESTION_WORDS = 11  # at most; a longer text is weighed as keywords are

# Words decide a long query well, and its one vector is blurred. So the cosines count for less.
LONG_QUERY_WORDS = 8
LONG_QUERY_DECAY = 0.7
FEEDBACK_PAGES = 5
LEAST_MEANING_SCALE = 1.0  # in place of the best score by words, if no page has the words
