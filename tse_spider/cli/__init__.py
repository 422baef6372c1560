"""The `tse` command. Each subcommand is a module with `main(argv) -> int`, imported only when called."""

import sys
from importlib import import_module

from search.common.arguments import Parser
from search.common.config import Config
from search.common.terminal import exit_status
from search.errors import UsageError

COMMANDS = {
    "demo": ("tse_spider.cli.demo", "crawl the bundled manual, search it and serve it"),
    "crawl": ("tse_spider.cli.crawl", "crawl sites, or resume or refresh earlier crawls"),
    "run": ("tse_spider.cli.run", "serve, and keep every site fresh"),
    "search": ("search.cli", "search from the command line"),
    "serve": ("tse_spider.cli.serve", "serve the search page, the API and the widget"),
    "mcp": ("tse_spider.cli.mcp", "offer the search to an agent over MCP"),
    "report": ("tse_spider.cli.report", "show what was crawled, skipped and searched for"),
    "why": ("tse_spider.cli.why", "tell what became of a URL"),
    "forget": ("tse_spider.cli.forget", "delete a seed, a page or a directory from every file"),
    "ban": ("tse_spider.cli.ban", "keep URLs, directories or hosts out of results and crawls"),
    "index": ("tse_spider.cli.index", "rebuild the index from the stored pages"),
    "check": ("tse_spider.cli.check", "verify the store, the index and their agreement"),
    "backup": ("tse_spider.cli.backup", "copy the data directory, even during a crawl"),
    "import": ("tse_spider.cli.import_", "add pages from WARC, CS50 or JSON Lines files"),
    "export": ("tse_spider.cli.export", "write the pages or the index in another format"),
}


def usage() -> str:
    commands = "\n".join(f"  {name:8}{summary}" for name, (_, summary) in COMMANDS.items())
    return (
        "usage: tse COMMAND [OPTIONS]\n\nA search engine for the sites you choose.\n\n"
        f"{commands}\n\n`tse COMMAND --help` lists a command's options."
    )


def _check_config(config: Config) -> None:
    from tse_spider.cli.config_check import check_config  # late: without a file, nothing needs it

    check_config(config)


def dispatch(argv: list[str]) -> int:
    match argv:
        case []:
            print(usage(), file=sys.stderr)
            return UsageError.exit_status
        case ["-h" | "--help" | "help", *_]:
            print(usage())
            return 0
        case ["--version"]:
            from importlib.metadata import version

            print(f"tse {version('tse')}")
            return 0
        case [name, *arguments] if name in COMMANDS:
            Parser.check_config = _check_config
            status: int = import_module(COMMANDS[name][0]).main(arguments)
            return status
    raise UsageError(f"unknown command {argv[0]!r} (see `tse --help`)")


def main() -> int:
    return exit_status(lambda: dispatch(sys.argv[1:]))
