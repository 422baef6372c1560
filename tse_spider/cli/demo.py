"""Crawl the bundled manual on loopback, search it and serve it. Needs no network."""

import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

from search.common.arguments import Parser
from search.common.terminal import say
from search.web.cli import port
from search.web.options import ServerOptions
from tse_spider.demo.manual import serve_manual

QUERY = ("ban", "a", "host")


def main(argv: list[str]) -> int:
    parser = Parser("demo", __doc__)
    parser.add_argument("--no-serve", action="store_true", help="stop after the search")
    parser.add_argument("--port", type=port, help="of the search page (default: 8000, or a free one)")
    parser.add_argument(
        "--data",
        type=Path,
        default=user_cache_path("tse") / "demo",
        metavar="DIR",
        help="where the demo keeps its pages (default: %(default)s)",
    )
    arguments = parser.parse_args(argv)
    data = ("--data", str(arguments.data))
    with serve_manual() as url:
        status = _show("crawl", url, "--delay", "0", *data) or _show("search", *QUERY, "--limit", "3", *data)
        if status or arguments.no_serve:
            return status
        return _serve(arguments.data, arguments.port)


def _announce(*command: str) -> None:
    say("")
    say(f"$ tse {shlex.join(command)}")


def _show(*command: str) -> int:
    """Run a command as the user would. Each gets a process, since a crawl takes over signals and logging."""
    _announce(*command)
    program = "import sys, tse_spider.cli; sys.exit(tse_spider.cli.main())"
    return subprocess.run(
        [sys.executable, "-P", "-c", program, *command, "--config", os.devnull], check=False
    ).returncode


def _serve(data: Path, wanted_port: int | None) -> int:
    from search.web.server import serve

    options = ServerOptions((data,), title="TSE manual")
    _announce("serve", "--data", str(data))
    with _listen(options, wanted_port) as listener:
        return serve(options, listener)


def _listen(options: ServerOptions, wanted_port: int | None) -> socket.socket:
    from search.web.server import CannotListenError, listen

    if wanted_port is not None:
        return listen(options.host, wanted_port)
    try:
        return listen(options.host, options.port)
    except CannotListenError:
        return listen(options.host, 0)
