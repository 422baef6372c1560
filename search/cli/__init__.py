"""Search the crawled pages. Without a query, read one query a line from standard input."""

import argparse
import json
import sys
from collections.abc import Iterator

from search.cli.output import print_results
from search.common.arguments import Parser
from search.common.imports import importing_without_gc
from search.common.terminal import say
from search.common.wording import whole_number
from search.errors import QueryError
from search.query.limits import MATCHES, RANKS, SORTS

# Interpreting this many kernel steps takes about as long as loading the compiled kernels.
_STEPS_TO_INTERPRET = 400_000


def _whole_number(text: str) -> int:
    if (number := whole_number(text)) is None:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return number


def create_parser() -> Parser:
    parser = Parser("search", __doc__)
    syntax = (
        'words, or, -word, "a phrase", (…), prefix*, site:, title:, url:, lang:, filetype:, after:, before:'
    )
    parser.add_argument("query", nargs="*", help=syntax)
    parser.add_many_data()
    option = parser.add_argument
    option("--limit", type=_whole_number, default=10, metavar="N", help="hits to show (default: 10)")
    option("--offset", type=_whole_number, default=0, metavar="N", help="hits to skip")
    matching = "all words, any of them, or all with corrections and a fallback (default: auto)"
    option("--match", choices=MATCHES, default="auto", help=matching)
    option("--rank", choices=RANKS, default="default", help="how to score the hits")
    option("--sort", choices=SORTS, default="relevance", help="date: newest first, and undated pages last")
    option("--json", action="store_true", help="print one JSON object for each query")
    option("--explain", action="store_true", help="show what each hit's score is made of")
    option("--unfold", action="store_true", help="list near-duplicates as hits of their own")
    option("--no-correct", action="store_true", help="leave unknown words as typed")
    option("--no-safe", action="store_true", help="include adult pages")
    return parser


def _parse(argv: list[str]) -> argparse.Namespace:
    """Parse the arguments. `-word` gets a space in front, so that argparse does not take it for an option."""
    end = argv.index("--") if "--" in argv else len(argv)
    is_word = [
        at > end or (word[:1] == "-" and word[:2] != "--" and word != "-h") for at, word in enumerate(argv)
    ]
    words = [f" {word}" if is_word[at] else word for at, word in enumerate(argv) if at != end]
    arguments, unknown = create_parser().parse_known_intermixed_args(words)
    if unknown:
        create_parser().error(f"there is no option {unknown[0]}; to search for it, put -- before the query")
    return arguments


def main(argv: list[str]) -> int:
    arguments = _parse(argv)
    with importing_without_gc():
        from search.index.arrayfile import COPIES
        from search.jit import interpret_up_to
        from search.searcher import Searcher

    interpret_up_to(_STEPS_TO_INTERPRET)
    if arguments.query:
        COPIES.limit = 0  # mapping is faster, and one search is too brief to be overwritten
    with Searcher(arguments.data, arguments.config) as searcher:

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
                sort=arguments.sort,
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
