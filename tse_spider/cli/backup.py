"""Copy the data directory into a new folder. The copy is consistent, even while a crawl is running."""

import shlex
from pathlib import Path

from search.common.arguments import Parser
from search.common.terminal import say, unwinding_on_sigterm
from tse_spider.collection import open_collection
from tse_spider.collection.backup import back_up


def main(argv: list[str]) -> int:
    parser = Parser("backup", __doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="must be new or empty")
    parser.add_data()
    arguments = parser.parse_args(argv)
    with unwinding_on_sigterm():
        back_up(open_collection(arguments.data), arguments.folder)
    say(f"Copied {arguments.data}. To use the copy: --data {shlex.quote(str(arguments.folder))}")
    return 0
