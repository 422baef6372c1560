"""`tse mcp`: the search package's command, with the store's HTML."""

from search.mcp import cli
from tse_spider.collection.originals import original_html


def main(argv: list[str]) -> int:
    return cli.main(argv, original_html)
