"""Prints results in a terminal."""

import os
import sys
from collections.abc import Iterator

from search.common.terminal import printable, say
from search.common.wording import counted
from search.results import Hit, Results, pieces


def print_results(results: Results, offset: int) -> None:
    """Print the hits to standard output, and remarks about them to standard error."""
    if results.corrected:
        say(f"Showing results for: {results.corrected}  (--no-correct searches as typed)")
    if results.suggestion:
        say(f"Did you mean: {results.suggestion}")
    if results.relaxed:
        say("Showing the best partial matches.")
    if results.missing_shards:
        missing = counted(results.missing_shards, "shard")
        say(f"These results are incomplete: {missing} did not answer. `tse check` tells why.")
    styled = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for number, hit in enumerate(results.hits, offset + 1):
        print("\n".join(_lines(number, hit, styled)), end="\n\n", flush=True)
    hidden = f" Safe search hid {results.hidden:,} (--no-safe shows them)." if results.hidden else ""
    more = f" --offset {offset + len(results.hits)} shows more." if results.more else ""
    count = {0: "No page matches", 1: "1 page matches"}.get(results.total, f"{results.total:,} pages match")
    say(f"{count}.{more}{hidden}")


def _lines(number: int, hit: Hit, styled: bool) -> Iterator[str]:
    def style(code: str, text: str) -> str:
        return f"\x1b[{code}m{printable(text)}\x1b[0m" if styled else printable(text)

    yield f"{number}. {style('1', hit.title or hit.url)}  {style('2', f'({round(hit.score, 2):g})')}"
    yield f"   {style('36', hit.link)}" + (f"  {style('2', hit.date[:10])}" if hit.date else "")
    if hit.snippet:
        yield "   " + "".join(
            style("1;33", piece) if marked else printable(piece)
            for piece, marked in pieces(hit.snippet, hit.marks)
        )
    for section in hit.sections:
        yield f"   > {printable(section.heading)}  {style('36', section.link)}"
    if hit.duplicates:
        yield "   " + style("2", f"+ {len(hit.duplicates)} very similar (--unfold lists them)")
    for signal, share in (hit.explanation or {}).items():
        yield "   " + style("2", f"{share:+8.3f}  {signal}")
