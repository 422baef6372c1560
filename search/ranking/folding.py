"""Groups near-duplicates under the best of them."""

from collections.abc import Sequence
from operator import eq
from struct import Struct

LEAST_LIKENESS = 0.75  # the estimated share of their word triples that two pages have in common
_BANDS = Struct("<12I")  # four bytes of a sketch each; pages that agree in no band are not compared
_MAX_COMPARISONS = 16  # for each band, so that folding stays linear among pages made from one template


def fold(sketches: Sequence[bytes], groups_wanted: int) -> list[list[int]]:
    """Groups of places in `sketches`, which is best first. Stops founding groups at `groups_wanted`."""
    groups: list[list[int]] = []
    by_band: dict[int, list[list[int]]] = {}
    for place, sketch in enumerate(sketches):
        bands = _BANDS.unpack_from(sketch)
        if not by_band.keys().isdisjoint(bands):
            similar = (group for band in bands for group in by_band.get(band, ())[:_MAX_COMPARISONS])
            if group := next((group for group in similar if _are_alike(sketches[group[0]], sketch)), None):
                group.append(place)
                continue
        if len(groups) < groups_wanted:
            groups.append([place])
            for band in filter(None, bands):
                by_band.setdefault(band, []).append(groups[-1])
    return groups


def _are_alike(one: bytes, other: bytes) -> bool:
    if one == other:
        return True
    both_empty = (int.from_bytes(one) | int.from_bytes(other)).to_bytes(len(one)).count(0)
    agreeing: int = sum(map(eq, one, other))
    return agreeing - both_empty >= LEAST_LIKENESS * (len(one) - both_empty)
