"""Puts each hit's near-duplicates under it. Of a page's versions, the most current one is the hit."""

from collections.abc import Sequence
from itertools import chain, islice

from search.common.versions import is_preferred, versions_in
from search.executor.passages import SnippetTerms
from search.executor.shard import Candidate, Shard
from search.results import Hit


def attach_duplicates(
    shard: Shard,
    hits: list[Hit],
    duplicates: Sequence[list[Candidate]],
    snippet_terms: SnippetTerms | None,
) -> None:
    """A duplicate that takes its leader's place takes its score too."""
    described = iter(shard.describe([*chain(*duplicates)], None))
    for place, (leader, group) in enumerate(zip(hits, duplicates, strict=False)):
        members = [*islice(described, len(group))]
        if members and (current := _most_current(leader, members)) is not None:
            (hits[place],) = shard.describe([(leader.score, *group[current][1:])], snippet_terms)
            del members[current]
            members.insert(0, Hit(leader.url, leader.title, leader.score, leader.url))
        hits[place].duplicates = members or ()


def _most_current(leader: Hit, members: list[Hit]) -> int | None:
    """The place of the member that is the most current version of the leader, if that is not the leader."""
    best, url = None, leader.url
    for place, member in enumerate(members if any(versions_in(url)) else ()):
        if is_preferred(member.url, url):
            best, url = place, member.url
    return best
