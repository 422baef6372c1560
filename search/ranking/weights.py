"""The constants of the default ranking. docs/ranking.md tells how they were chosen."""

from search.index import fields

# How many occurrences in the body one occurrence in each field is worth.
FIELD = {
    fields.TITLE: 16.0,
    fields.BODY: 1.0,
    fields.META: 2.0,
    fields.ALT: 1.0,
    fields.HEADING: 2.0,
    fields.URL_WORDS: 2.0,
    fields.SECTION_ID: 2.0,
    fields.ANCHOR: 16.0,
    fields.EXACT: 1.0,
    fields.LOCATION: 100.0,
}

# How far a long field discounts its occurrences (BM25's b).
LENGTH_DISCOUNT = dict.fromkeys(FIELD, 0.3) | {fields.BODY: 0.6, fields.EXACT: 0.0, fields.LOCATION: 0.0}

HALF_SATURATION = 2.0  # the weighted count that earns half of a signal's worth (BM25's k1)

# The worth of each signal, in units of the rarity of its words.
WORD = 1.0
STOP_WORD = 0.1
IDENTIFIER = 0.5
EXACT_FORM = 0.2
ADJACENT = 0.25
WHOLE_HEADING = 0.3
WHOLE_LINK_TEXT = 0.3

# The prior, by which a page's score is multiplied.
PAGERANK = 0.02  # for each factor of e
URL_DEPTH = 0.005  # less for each step
NOT_HTML = 0.7  # so that a text or PDF copy stays under its page
CLICKS = 0.15  # at most

RESCORED = 50  # how many of the best pages get the signals that need positions
