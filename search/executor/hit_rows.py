"""The table through which the snippet kernels serve all hits of a search at once. Each hit has one row."""

from typing import Final

from search.index.columns import WORDS_PER_OFFSET

MAX_RANKED: Final = 6  # sections of a page whose labels may be read
OFFSETS_READ: Final = 3
WORDS_READ: Final = OFFSETS_READ * WORDS_PER_OFFSET  # of a page's body, at most

ADDRESS: Final = 0
CHOICE: Final = 1  # who lists the sections: one of the next three
BY_WORDS, GIVEN, GIVEN_FROM_START = range(3)  # with the last, the passage is the start of the first section
LISTED: Final = 2  # how many SECTIONS there are
SHOWN: Final = 3  # how many of them labels.write_labels wrote

SAVES_TEXT: Final = 4
LONGEST: Final = 5  # the page's MAX_SNIPPET
HAS_PASSAGE: Final = 6  # otherwise the start of the body is read
OFFSET: Final = 7  # where the bytes to read start in the body
LIMIT: Final = 8  # and where they end
BODY_SIZE: Final = 9  # in bytes

# Words are counted from the first one that is read.
FIRST_WORD: Final = 10
BEST_WORD: Final = 11
OPENS: Final = 12  # whether the first word opens a sentence
MARKS_END: Final = 13  # how many marks this hit and those before it have

SECTIONS: Final = 14  # best first; a named one may come before the ranked ones
MATCH_ENDS: Final = SECTIONS + MAX_RANKED + 1  # word -> one past the longest match that starts there, or 0
HIT_SIZE: Final = MATCH_ENDS + WORDS_READ
