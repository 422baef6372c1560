"""`python -m bench chart` draws docs/performance.png from the table of ratios in docs/performance.md."""

from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from PIL import Image

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
PICTURE = PAGE.with_suffix(".png")
HEAD = "| Work | Peer | Times as fast |"
WIN, LOSS, INK, GRID = "#4c86c6", "#d9822b", "#222222", "#e4e4e4"
PALETTE_SIZE = 64  # a palette makes the file a third of the size


class Comparison(NamedTuple):
    label: str
    ratio: float


def comparisons(page: str) -> list[Comparison]:
    lines = page.splitlines()
    rows = (line.strip("|").split("|") for line in takewhile(bool, lines[lines.index(HEAD) + 2 :]))
    return [
        Comparison(f"{work.strip()}: {peer.strip()}".replace("`", ""), float(ratio))
        for work, peer, ratio in rows
    ]


def chart(rows: list[Comparison]) -> Figure:
    figure = Figure(figsize=(8.6, 0.9 + 0.28 * len(rows)), dpi=110, layout="constrained")
    axes = figure.subplots()
    labels, ratios = zip(*rows, strict=True)
    places = range(len(rows))
    colours = [WIN if ratio >= 1 else LOSS for ratio in ratios]
    axes.barh(places, [ratio - 1 for ratio in ratios], height=0.62, left=1, color=colours)
    axes.axvline(1, color=INK, linewidth=1)
    axes.set_xscale("log")
    axes.set_xlim(min(*ratios, 1) / 1.3, 1.3 * max(ratios))
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("TSE's speed over the peer's")
    axes.set_yticks(places, labels)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    figures = axes.secondary_yaxis("right")
    figures.set_yticks(places, [f"{ratio}x" for ratio in ratios])
    for each in (axes, figures):
        each.tick_params(length=0)
        each.spines[:].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(axis="x", color=GRID)
    return figure


def main() -> None:
    chart(comparisons(PAGE.read_text())).savefig(PICTURE)
    Image.open(PICTURE).convert("RGB").quantize(PALETTE_SIZE).save(PICTURE, optimize=True)
    print(f"Wrote {PICTURE}")
