"""Evidence that fetching a URL changes something."""

from enum import IntEnum
from typing import NamedTuple


class Certainty(IntEnum):
    """The numbers are stored."""

    ARTICLE = 0  # evidence to the contrary, which outweighs a doubtful sign in the URL
    DOUBTFUL = 1
    CLEAR = 2


class ActionSign(NamedTuple):
    certainty: Certainty
    description: str  # a clause for reports, such as "its path says delete"
