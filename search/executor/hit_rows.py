"""The table through which the snippet kernels serve all hits of a search at once. Each hit has one row."""

from typing import Final

from search.index.segment import WORDS_PER_OFFSET

MAX_RANKED: Final = 6  # sections of a page whose labels may be read
OFFSETS_READ: Final = 3
WORDS_READ: Final = OFFSETS_READ * WORDS_PER_OFFSET  # of a page's body, at most

ADDRESS: Final = 0
CHOICE: Final = 1  # who lists the sections: one of the next three
BY_WORDS, GIVEN, GIVEN_FROM_START = range(3)  # with the last, the passage is the start of the first section
LISTED: Final = 2  # how many SECTIONS there are
HAS_ID: Final = 3  # whether the page has the query as a section's id
MAY_BE_NAMED: Final = 4  # whether the query may be the name of a section

SAVES_TEXT: Final = 5
LONGEST: Final = 6  # the page's MAX_SNIPPET
HAS_PASSAGE: Final = 7  # otherwise the start of the body is read
OFFSET: Final = 8  # where the bytes to read start in the body
LIMIT: Final = 9  # and where they end
LABELS_START: Final = 10  # of what labels.write_labels wrote
LABELS_END: Final = 11

# Words are counted from the first one that is read.
FIRST_WORD: Final = 12
BEST_WORD: Final = 13
OPENS: Final = 14  # whether the first word opens a sentence
BODY_SIZE: Final = 15  # in bytes

SECTIONS: Final = 16  # best first; a named one may come before the ranked ones
MATCH_ENDS: Final = SECTIONS + MAX_RANKED + 1  # word -> one past the longest match that starts there, or 0
HIT_SIZE: Final = MATCH_ENDS + WORDS_READ
