"""Offer the search to an agent, over MCP on standard input and output."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec

from search.common.arguments import Parser
from search.document import OriginalHtml
from search.errors import TseError


def main(argv: list[str], original_html: OriginalHtml) -> int:
    parser = Parser("mcp", __doc__)
    parser.add_many_data()
    arguments = parser.parse_args(argv)
    if find_spec("mcp") is None:
        raise TseError("this needs the mcp extra: in TSE's folder, run: pip install '.[mcp]'")
    from search.searcher import Searcher

    with Searcher(arguments.data, arguments.config) as searcher, ThreadPoolExecutor(1) as background:
        from search.mcp.tools import create_server

        server = create_server(searcher, partial(original_html, arguments.data))
        background.submit(searcher.warm_up, wait=False)  # an agent connects well before it first searches
        server.run()
    return 0
