"""Delete seeds, pages or directories from every file of the data directory."""

from pathlib import Path

from search.common.arguments import Parser
from search.common.terminal import printable, say
from search.common.wording import counted, first_few
from tse_spider.collection import open_collection
from tse_spider.collection.paths import local_path
from tse_spider.crawl.seeds import seed_url

_NAMED_URLS = 3


def main(argv: list[str]) -> int:
    parser = Parser("forget", __doc__)
    parser.add_argument(
        "urls",
        nargs="*",
        metavar="URL",
        help="a seed, with the pages that only it reaches; a page, with its duplicates; or a directory, "
        "with all below it. End a URL with $ for that page alone, or with * for any that starts so. "
        "A path works too",
    )
    parser.add_argument("--list", action="store_true", help="show the remembered seeds instead")
    parser.add_data()
    arguments = parser.parse_intermixed_args(argv)
    if bool(arguments.urls) == arguments.list:
        parser.error("name a seed, a page or a directory, or give --list")
    collection = open_collection(arguments.data)
    if arguments.list:
        with collection.read() as store:
            for each in store.history.passes():
                print("\n".join(map(printable, each.seeds)))
        return 0

    from tse_spider.collection.forget import forget

    targets = list(dict.fromkeys(url for text in arguments.urls for url in _urls_of(arguments.data, text)))
    plan, left = forget(collection, targets)
    removed = counted(max(plan.pages_before - left, 0), "page")
    say(f"Forgot {first_few(targets, _NAMED_URLS)}: {removed} removed, {left:,} left.")
    if seeds := [seed for seed in plan.erasure.seeds if seed not in targets]:
        say(f"These seeds were forgotten too: {first_few(seeds, _NAMED_URLS)}.")
    if plan.duplicates_erased:
        say(f"The same content was deleted at {first_few(plan.duplicates_erased, _NAMED_URLS)}.")
    if plan.duplicates_kept:
        say(f"Some of the same content is still stored at {first_few(plan.duplicates_kept, _NAMED_URLS)}.")
    say("A later crawl can find these pages again, unless you `tse ban` them or crawl with --exclude.")
    return 0


def _urls_of(data: Path, text: str) -> list[str]:
    if path := local_path(data, text):
        return [path.url] if path.is_seed else path.published or [path.url]
    return [seed_url(text)]
