"""Offer the search to an agent, over MCP on standard input and output."""

from importlib.util import find_spec

from search.arguments import Parser
from search.errors import TseError
from search.terminal import STEPS_TO_INTERPRET


def main(argv: list[str]) -> int:
    parser = Parser("mcp", __doc__)
    parser.add_many_data()
    arguments = parser.parse_args(argv)
    if find_spec("mcp") is None:
        raise TseError("this needs the mcp extra: in TSE's folder, run: pip install '.[mcp]'")
    from search.jit import interpret_up_to
    from search.searcher import Searcher

    interpret_up_to(STEPS_TO_INTERPRET)  # many sessions ask for little or nothing
    with Searcher(arguments.data) as searcher:
        from search.mcp.tools import create_server

        create_server(searcher).run()
    return 0
