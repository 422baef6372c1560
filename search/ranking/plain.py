"""The two rankings that look only at a page's title and body, and score as they match."""

from search.executor.planning import NO_SCORE, Plan, Scorer, Scoring
from search.index.fields import BODY, EXACT, FIELD_COUNT, TITLE
from search.query.tree import Terms

K1 = 1.2
B = 0.75

_SCORED_FIELDS = (TITLE, BODY, EXACT)  # a prefix is matched in EXACT


def _bm25(plan: Plan, terms: Terms, field: int) -> Scoring:
    """Each field is scored by itself. A phrase is as rare as its words together."""
    if field not in _SCORED_FIELDS:
        return NO_SCORE
    slot, rarity = terms.slot + field, 0.0
    for _ in terms.terms:
        rarity += plan.rarity(plan.counts[slot])
        slot += FIELD_COUNT
    return rarity * (K1 + 1), 1.0, K1 * (1 - B), K1 * B * plan.per_word(field)


def _count(plan: Plan, terms: Terms, field: int) -> Scoring | None:
    """A page that holds a word only outside its title and body has no occurrences, so it is no match."""
    if field in _SCORED_FIELDS:
        return 1.0, 0.0, 1.0, 0.0
    return None if TITLE in terms.fields else NO_SCORE


PLAIN_RANKINGS = {"bm25": Scorer(_bm25), "count": Scorer(_count, takes_least=True)}
