"""The status page's charts, as SVG paths in a box of 100 by 100, and its spans of time."""

from itertools import pairwise
from typing import NamedTuple

from search.common.wording import counted
from tse_spider.freshness.schedule import Sample

_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))
_LEAST_WIDTH = 0.8  # so that a short outage in a long history can be seen


class Chart(NamedTuple):
    line: str
    area: str
    most: int
    seconds: float  # from its left edge to now


def chart_of(history: list[Sample], figure: str, now: float) -> Chart:
    """A step chart: each figure holds until the next."""
    values = [getattr(sample, figure) for sample in history]
    most, seconds = max(values), max(now - history[0].time, 1)
    edges = [100 - 100 * (now - sample.time) / seconds for sample in history[1:]]
    heights = [100 - 88 * value / max(most, 1) for value in values]
    spans = list(zip(pairwise([0, *edges, 100]), heights, strict=True))
    line = f"M0 {heights[0]:.1f}" + "".join(f"V{top:.1f}H{right:.1f}" for (_, right), top in spans)
    bars = (
        f"M{left:.1f} 100V{top:.1f}H{max(right, left + _LEAST_WIDTH):.1f}V100Z"
        for (left, right), top in spans
    )
    return Chart(line, "".join(bars), most, seconds)


def duration(seconds: float) -> str:
    fitting = (each for each in _UNITS if seconds >= 1.5 * each[1] or seconds == each[1])
    unit, length = next(fitting, ("second", 1))
    return counted(round(max(seconds, 0) / length), unit)
