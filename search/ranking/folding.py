"""Groups near-duplicates under the best of them."""

from collections.abc import Iterable
from operator import eq
from struct import Struct

LEAST_LIKENESS = 0.75  # the estimated share of their word triples that two pages have in common
_BANDS = Struct("<12I")  # four bytes of a sketch each; pages that agree in no band are not compared
_MAX_COMPARISONS = 16  # for each band, so that folding stays linear among pages made from one template


def fold(sketches: Iterable[bytes], groups_wanted: int, at_least: int) -> list[list[int]]:
    """Groups of places in `sketches`, which is best first.

    It stops founding groups at `groups_wanted`, and stops reading once it has also read `at_least`.
    """
    groups: list[list[int]] = []
    by_band: dict[int, list[list[int]]] = {}
    founders: dict[int, bytes] = {}
    by_sketch: dict[bytes, list[int]] = {}
    for place, sketch in enumerate(sketches):
        if place >= at_least and len(groups) == groups_wanted:
            break
        if group := by_sketch.get(sketch):
            group.append(place)
            continue
        bands = _BANDS.unpack_from(sketch)
        if not by_band.keys().isdisjoint(bands):
            similar = (group for band in bands for group in by_band.get(band, ())[:_MAX_COMPARISONS])
            group = next((group for group in similar if _are_alike(founders[group[0]], sketch)), None)
        if group is None and len(groups) < groups_wanted:
            founders[place], group = sketch, []
            groups.append(group)
            for band in filter(None, bands):
                by_band.setdefault(band, []).append(group)
        if group is not None:
            group.append(place)
            if any(bands):  # a short page has no sketch
                by_sketch[sketch] = group
    return groups


def _are_alike(one: bytes, other: bytes) -> bool:
    both_empty = (int.from_bytes(one) | int.from_bytes(other)).to_bytes(len(one)).count(0)
    agreeing: int = sum(map(eq, one, other))
    return agreeing - both_empty >= LEAST_LIKENESS * (len(one) - both_empty)
