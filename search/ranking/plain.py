"""The `bm25` and `count` rankings, which score only a page's title and text."""

from search.executor.similarity import FieldScoring, Scorer
from search.index.fields import ANCHOR, BODY, DEFAULT_FIELDS, EXACT, NOSNIPPET, SECTION_ID, TITLE

K1 = 1.2
B = 0.75

_SCORED_FIELDS = (TITLE, BODY, NOSNIPPET, EXACT)  # a prefix is matched in EXACT

PLAIN_RANKINGS = {
    # Each field is scored by itself.
    "bm25": Scorer(dict.fromkeys(_SCORED_FIELDS, FieldScoring(K1 + 1, 1.0, K1 * (1 - B), K1 * B, True))),
    # A word outside the title and text has no occurrences, so it does not match.
    "count": Scorer(
        dict.fromkeys((*DEFAULT_FIELDS, SECTION_ID, ANCHOR), FieldScoring(0.0))
        | dict.fromkeys(_SCORED_FIELDS, FieldScoring(1.0)),
        takes_least=True,
    ),
}
