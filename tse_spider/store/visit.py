"""A visit: a URL's row in the frontier of one pass. The enums' numbers are stored."""

from enum import IntEnum
from typing import NamedTuple


class State(IntEnum):
    QUEUED = 0  # also while it is being fetched, so a kill loses nothing
    REFUSED = 1  # by the pass's options; checked again if a shorter path is found
    POSTPONED = 2  # it could not be fetched; tried again if the pass is resumed
    DEAD_END = 3
    LINKING = 4  # its stored links are followed
    REDIRECTING = 5  # its stored target is followed
    ELSEWHERE = 6  # it was forwarded to another shard of a cluster
    DEFERRED = 7  # it may be a view of another page, and is queued only if frontier/views/ chooses it


class Role(IntEnum):
    PAGE = 0
    SEED = 1  # or where a seed redirects to on its own site
    SITEMAP = 2


class Visit(NamedTuple):
    id: int
    url: str
    seed: int
    depth: int
    role: int = Role.PAGE
    redirects: int = 0  # in a row, on the way here; a nested sitemap counts as one
    streak: int = 0  # see traps.py
    tries: int = 0
