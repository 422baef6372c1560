"""Offer the search to an agent, over MCP on standard input and output."""

from importlib.util import find_spec

from search import Searcher
from search.arguments import Parser
from search.errors import TseError
from search.terminal import default_data


def main(argv: list[str]) -> int:
    parser = Parser("mcp", __doc__)
    parser.add_many_data()
    arguments = parser.parse_args(argv)
    if find_spec("mcp") is None:
        raise TseError("this needs the mcp extra: in TSE's folder, run: pip install '.[mcp]'")
    with Searcher(arguments.data or [default_data()]) as searcher:
        from search.mcp.tools import create_server

        create_server(searcher).run()
    return 0
