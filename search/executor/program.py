"""The instructions that machine.py runs. Each is INSTRUCTION numbers:

    operation, target register, source register, slot, words, weight, shape

BOOST and the operations on two sets empty their source.
SELECT can only come first, and COLLECT or REPORT comes last.
"""

from typing import Final

from search.index.fields import FIELD_COUNT
from search.jit import Buffer

TARGET, SOURCE, SLOT, WORDS, WEIGHT, SHAPE = range(1, 7)
INSTRUCTION: Final = 7
ALL_FIELDS: Final = (1 << FIELD_COUNT) - 1

# Add the pages that hold `words` terms in a row, in the fields whose bits `shape` has. The source has the
# pages of interest, and `weight` says how to score them. The higher bits of `shape` are `Terms.foreign`.
MATCH_TERMS: Final = 0
MATCH_ALL: Final = 1  # put every page in the target
SELECT: Final = 2  # put the pages that `best` lists in register 0
UNITE: Final = 3
INTERSECT: Final = 4  # adding the scores
INTERSECT_LEAST: Final = 5
SUBTRACT: Final = 6
BOOST: Final = 7  # by up to `weight`, and by half of it where the source's score is `shape`
COLLECT: Final = 8  # offer register 0 to `best`, times the priors if `weight` is set
REPORT: Final = 9  # write register 0, times the priors, beside the pages that `best` lists
# Add `weight` times proximity.best_place to register 0, with `shape` as its strictness. `slot` is the
# field's BOUNDARY, and the next `words` instructions are OPERANDs: a word's first slot, and its share.
PROXIMITY: Final = 10
OPERAND: Final = 11
PRUNE: Final = 12  # drop from register 0 the pages that the signals after it cannot lift among the best
IN_RANGE: Final = 13  # add the pages whose number in column `slot` is at least `weight` and below `shape`
SAVE_MATCHES: Final = 14  # copy the pages of register 0 that may be shown into the job's match set

# Lookups, room for ranges, counts, scoring table and program.
Job = tuple[Buffer, Buffer, Buffer, Buffer, Buffer]
