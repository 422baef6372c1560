"""Keep URLs, directories or hosts out of results and crawls, and set the words that flag adult pages."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from search.common.arguments import Parser
from search.common.terminal import printable, say
from search.errors import TseError, UsageError
from search.moderation.bans import covering_ban, in_words, reach_of
from search.moderation.curation import Curation, edit_rules
from tse_spider.collection import open_collection
from tse_spider.collection.paths import local_path
from tse_spider.collection.rules import ban_pattern, read_word_list


def main(argv: list[str]) -> int:
    parser = Parser("ban", __doc__)
    parser.add_data()
    parser.add_argument(
        "patterns",
        nargs="*",
        metavar="PATTERN",
        help="a host, with its subdomains; or a URL or path, with all below it. "
        "End a URL with * for any that starts so, or with $ for that one alone",
    )
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--list", action="store_true", help="print the bans")
    action.add_argument("--remove", action="store_true", help="lift the bans; their pages return at once")
    action.add_argument(
        "--adult-words",
        type=Path,
        metavar="FILE",
        help="flag as adult the pages that hold any line of this file; an empty file clears the list",
    )
    arguments = parser.parse_intermixed_args(argv)
    if bool(arguments.patterns) == bool(arguments.list or arguments.adult_words):
        parser.error("give either patterns, --list or --adult-words")
    patterns = list(
        dict.fromkeys(
            each
            for text in arguments.patterns
            for each in _patterns_of(arguments.data, text, arguments.remove)
        )
    )
    if arguments.list:
        print_bans(arguments.data)
    elif arguments.adult_words:
        set_adult_words(arguments.data, read_word_list(arguments.adult_words))
    elif arguments.remove:
        lift(arguments.data, patterns)
    else:
        ban(arguments.data, patterns)
    return 0


def _patterns_of(data: Path, text: str, is_removed: bool) -> list[str]:
    """A file is banned by its path, which holds under any --base-url, and by its public URLs."""
    if (path := local_path(data, text)) is None:
        return [ban_pattern(text)]
    patterns = [path.url, *path.published]
    if is_removed:
        reaches = set(map(reach_of, Curation.load(data).bans))
        return [each for each in patterns if reach_of(each) in reaches] or [path.url]
    return patterns


def print_bans(data: Path) -> None:
    bans = Curation.load(data).bans
    for pattern in bans:
        print(printable(pattern))
    if not bans:
        say(f"Nothing is banned in {data}.")


def ban(data: Path, patterns: list[str]) -> None:
    data.mkdir(parents=True, exist_ok=True)
    for pattern in patterns:
        say(f"Banning {in_words(pattern)}.")
    _change_bans(data, drop=patterns, add=patterns)


def lift(data: Path, patterns: list[str]) -> None:
    bans = Curation.load(data).bans
    reaches = set(map(reach_of, bans))
    for pattern in patterns:
        if reach_of(pattern) not in reaches:
            wider = covering_ban(bans, pattern if "://" in pattern else f"http://{pattern}/")
            hint = f"the wider ban {wider} covers it" if wider else "see `tse ban --list`"
            raise UsageError(f"there is no ban {pattern}; {hint}")
    _change_bans(data, drop=patterns, add=[])


def _change_bans(data: Path, drop: list[str], add: list[str]) -> None:
    reaches = set(map(reach_of, drop))
    with _reporting_effect(data, safe=False):
        with edit_rules(data) as rules:
            rules["bans"] = [kept for kept in rules["bans"] if reach_of(kept) not in reaches] + add
        try:
            open_collection(data).apply_bans()
        except TseError as error:  # the ban itself holds
            say(f"tse: the link ranking and the choice among duplicates are not up to date: {error}")
            say(f"Once that is fixed, {'repeat this command' if add else 'run `tse index`'}.")


def set_adult_words(data: Path, words: list[str]) -> None:
    data.mkdir(parents=True, exist_ok=True)
    sample = "".join(f"{word!r}, " for word in words[:3]) + "..." * (len(words) > 3)
    say(f"Adult words and phrases: {len(words):,}" + (f" ({sample.removesuffix(', ')})" if words else ""))
    with _reporting_effect(data, safe=True), edit_rules(data) as rules:
        rules["adult_words"] = words


@contextmanager
def _reporting_effect(data: Path, safe: bool) -> Iterator[None]:
    """Print how the number of searchable pages changed, so that a mistyped rule is noticed."""
    before = _findable_pages(data, safe)
    yield
    after = _findable_pages(data, safe)
    if before is None or after is None:
        say(f"Saved in {data}, which has no usable index to apply it to yet.")
    else:
        change = "no change" if after == before else f"{after - before:+,}"
        say(f"Saved. Pages that {'safe ' * safe}search can find: {after:,} ({change}).")


def _findable_pages(data: Path, safe: bool) -> int | None:
    from search import Searcher

    try:
        with Searcher(data) as searcher:
            return searcher.overview(safe=safe).pages
    except TseError:
        return None
