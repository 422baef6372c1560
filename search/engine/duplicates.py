"""Puts each hit's near-duplicates under it. Of a page's versions, the most current one is the hit."""

from collections.abc import Mapping
from itertools import chain, islice

from search.common.versions import has_version, is_preferred
from search.executor.passages import SnippetTerms
from search.executor.shard import Candidate, Shard
from search.results import Hit


def attach_duplicates(
    shard: Shard, hits: list[Hit], groups: Mapping[int, list[Candidate]], snippet_terms: SnippetTerms | None
) -> None:
    """`groups` has the other members by the place of their hit. One that takes its place takes its score."""
    described = iter(shard.describe([*chain(*groups.values())], None))
    for place, group in groups.items():
        leader, members = hits[place], [*islice(described, len(group))]
        if (current := _most_current(leader, members)) is not None:
            (hits[place],) = shard.describe([(leader.score, *group[current][1:])], snippet_terms)
            del members[current]
            members.insert(0, Hit(leader.url, leader.title, leader.score, leader.url))
        hits[place].duplicates = members


def _most_current(leader: Hit, members: list[Hit]) -> int | None:
    """The place of the member that is the most current version of the leader, if that is not the leader."""
    best, url = None, leader.url
    for place, member in enumerate(members if has_version(url) else ()):
        if is_preferred(member.url, url):
            best, url = place, member.url
    return best
