"""Offer the search to an agent, over MCP on standard input and output."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from search.common.arguments import Parser
from search.common.extras import require_extra
from search.common.imports import importing_without_gc
from search.document import OriginalHtml


def main(argv: list[str], original_html: OriginalHtml) -> int:
    parser = Parser("mcp", __doc__)
    parser.add_many_data()
    arguments = parser.parse_args(argv)
    require_extra("mcp", "this")
    with importing_without_gc():
        from search.searcher import Searcher

    with Searcher(arguments.data, arguments.config) as searcher, ThreadPoolExecutor(1) as background:
        with importing_without_gc():
            from search.mcp.tools import create_server

        server = create_server(searcher, partial(original_html, arguments.data))
        background.submit(searcher.warm_up, wait=False)  # an agent connects well before it first searches
        server.run()
    return 0
