"""Search the crawled pages. Without a query, read one query a line from standard input."""

import argparse
import json
import os
import sys
from collections.abc import Iterator

from search.arguments import Parser
from search.errors import QueryError
from search.limits import MATCHES, RANKS
from search.results import Hit, Results, pieces
from search.terminal import default_data, printable, say
from search.wording import counted

# Interpreting this many kernel steps takes about as long as loading the compiled kernels.
_STEPS_TO_INTERPRET = 400_000


def _whole_number(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _parser() -> Parser:
    parser = Parser("search", __doc__)
    parser.add_argument(
        "query",
        nargs="*",
        help='words, or, -word, "a phrase", (…), prefix*, site:, title:, url:, lang:, filetype:',
    )
    parser.add_many_data()
    option = parser.add_argument
    option("--limit", type=_whole_number, default=10, metavar="N", help="hits to show (default: 10)")
    option("--offset", type=_whole_number, default=0, metavar="N", help="hits to skip")
    option(
        "--match",
        choices=MATCHES,
        default="auto",
        help="all words, any of them, or all with corrections and a fallback (default: auto)",
    )
    option("--rank", choices=RANKS, default="default", help="how to order the hits")
    option("--json", action="store_true", help="print one JSON object for each query")
    option("--explain", action="store_true", help="show what each hit's score is made of")
    option("--unfold", action="store_true", help="list near-duplicates as hits of their own")
    option("--no-correct", action="store_true", help="leave unknown words as typed")
    option("--no-safe", action="store_true", help="include adult pages")
    return parser


def _parse(argv: list[str]) -> argparse.Namespace:
    """Argparse would take `-word` for an option; with a space in front it is an ordinary argument."""
    end = argv.index("--") if "--" in argv else len(argv)
    is_word = [
        at > end or (word[:1] == "-" and word[:2] != "--" and word != "-h") for at, word in enumerate(argv)
    ]
    words = [f" {word}" if is_word[at] else word for at, word in enumerate(argv) if at != end]
    arguments, unknown = _parser().parse_known_intermixed_args(words)
    if unknown:
        _parser().error(f"there is no option {unknown[0]}; to search for it, put -- before the query")
    return arguments


def main(argv: list[str]) -> int:
    arguments = _parse(argv)
    from search.jit import interpret_up_to
    from search.searcher import Searcher

    interpret_up_to(_STEPS_TO_INTERPRET)
    with Searcher(arguments.data or [default_data()]) as searcher:

        def show(query: str) -> None:
            results = searcher.search(
                query,
                arguments.limit,
                arguments.offset,
                arguments.match,
                arguments.rank,
                safe=not arguments.no_safe,
                fold=not arguments.unfold,
                correct=not arguments.no_correct,
                explain=arguments.explain,
            )
            if arguments.json:
                print(json.dumps(results.as_json()), flush=True)
            else:
                print_results(results, arguments.offset)

        if arguments.query:
            show(" ".join(word.strip() for word in arguments.query))
            return 0
        for query in _read_queries():
            try:
                show(query)
            except QueryError as error:
                say(f"tse: {error}")
                if arguments.json:
                    print(json.dumps({"query": query, "error": str(error)}), flush=True)
    return 0


def _read_queries() -> Iterator[str]:
    prompt = "search> " if sys.stdin.isatty() else ""
    with open(sys.stdin.fileno(), encoding="utf-8-sig", errors="replace", closefd=False) as lines:
        while print(prompt, end="", file=sys.stderr, flush=True) or (line := lines.readline()):
            if line.strip():
                yield line.strip()
    if prompt:
        say("")


def print_results(results: Results, offset: int = 0) -> None:
    """Hits go to standard output, and remarks about them to standard error."""
    if results.corrected:
        say(f"Showing results for: {results.corrected}  (--no-correct searches as typed)")
    if results.relaxed:
        say("Showing the best partial matches.")
    if results.missing_shards:
        say(f"These results are incomplete: {counted(results.missing_shards, 'shard')} did not answer.")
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
    yield f"   {style('36', hit.link)}"
    if hit.snippet:
        yield "   " + "".join(
            style("1;33", piece) if marked else printable(piece)
            for piece, marked in pieces(hit.snippet, hit.marks)
        )
    if hit.duplicates:
        yield "   " + style("2", f"+ {len(hit.duplicates)} very similar (--unfold lists them)")
    for signal, share in (hit.explanation or {}).items():
        yield "   " + style("2", f"{share:+8.3f}  {signal}")
