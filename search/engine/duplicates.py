"""Puts each hit's near-duplicates under it. Of a page's versions, the most current one is the hit."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, islice

from search.common.versions import has_version, is_preferred
from search.executor.passages import SnippetTerms
from search.executor.shard import Candidate, Shard
from search.results import Hit
from search.shards.local_shard import LocalShard

Groups = list[list[Candidate]]  # for each of the first hits, the other members of its group


def attach_duplicates(
    shard: Shard, hits: list[Hit], find: Callable[[], Groups], snippet_terms: SnippetTerms | None
) -> None:
    """A duplicate that takes its leader's place takes its score too.

    If none can do so, a local shard finds them only when they are read. It never changes or goes down.
    """
    if type(shard) is LocalShard and not any(map(has_version, [hit.url for hit in hits])):
        deferred = _DeferredGroups(lambda: _described(shard, find()))
        for place, hit in enumerate(hits):
            hit.defer_duplicates(partial(deferred.members, place))
        return
    groups = find()
    for place, (leader, members) in enumerate(zip(hits, _described(shard, groups), strict=False)):
        if members and (current := _most_current(leader, members)) is not None:
            (hits[place],) = shard.describe([(leader.score, *groups[place][current][1:])], snippet_terms)
            del members[current]
            members.insert(0, Hit(leader.url, leader.title, leader.score, leader.url))
        hits[place].duplicates = members or ()


class _DeferredGroups:
    """Loads the groups of all hits at once, and then lets go of the shard."""

    def __init__(self, load: Callable[[], list[list[Hit]]]) -> None:
        self._groups: Callable[[], list[list[Hit]]] | list[list[Hit]] = load

    def members(self, place: int) -> Sequence[Hit]:
        if not isinstance(groups := self._groups, list):
            groups = self._groups = groups()
        return groups[place] if place < len(groups) and groups[place] else ()


def _described(shard: Shard, groups: Groups) -> list[list[Hit]]:
    if not any(groups):
        return []
    hits = iter(shard.describe([*chain(*groups)], None))
    return [[*islice(hits, len(group))] for group in groups]


def _most_current(leader: Hit, members: list[Hit]) -> int | None:
    """The place of the member that is the most current version of the leader, if that is not the leader."""
    best, url = None, leader.url
    for place, member in enumerate(members if has_version(url) else ()):
        if is_preferred(member.url, url):
            best, url = place, member.url
    return best
