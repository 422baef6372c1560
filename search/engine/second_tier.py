"""The second tier of a search: pages that match only with the help of their boilerplate.

Text may be taken for boilerplate by mistake. So it is still found, but after every match in main text.
"""

from search.executor.shard import Candidate, Shard, counted_plan
from search.query.tree import Node
from search.ranking.plain import PLAIN_RANKINGS


def second_tier(
    shard: Shard, matching: Node, anchors: bool, safe: bool, first_total: int, count: int
) -> tuple[list[Candidate], int, int]:
    """The second tier's best `count` pages, unscored, and both tiers' total and hidden matches."""
    both, bound = counted_plan(shard, matching, PLAIN_RANKINGS["bm25"], anchors, boilerplate=True)
    both.find(bound)
    both.check_work()
    found, total, hidden, _ = shard.top(both, first_total + count if count > 0 else 0, safe)
    if total == first_total or count <= 0:
        return [], total, hidden
    first, bound = counted_plan(shard, matching, PLAIN_RANKINGS["bm25"], anchors, boilerplate=False)
    first.find(bound)
    known = {address for _, _, address in shard.top(first, first_total, safe)[0]}
    return [(0.0, key, address) for _, key, address in found if address not in known][:count], total, hidden
