"""The argument parser that every command uses."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

from search.common.terminal import default_data
from search.errors import UsageError


class _Gather(argparse.Action):
    """Like "append", but the first value replaces the default."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        earlier = getattr(namespace, self.dest)
        setattr(namespace, self.dest, (values,) if earlier is self.default else (*earlier, values))


class _Once(argparse.Action):
    """Refuses a second value, which would silently replace the first."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        if getattr(namespace, self.dest) is not self.default:
            raise argparse.ArgumentError(self, "this command takes only one; run it for each")
        setattr(namespace, self.dest, values)


class Parser(argparse.ArgumentParser):
    """Reports a wrong call in one line, and takes no abbreviations, which new options would break."""

    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(prog=f"tse {command}", description=description, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")

    def add_data(self) -> None:
        """Add `--data` for a command that works on one directory."""
        text = "the data directory (default: $TSE_DATA, else data)"
        self.add_argument("--data", type=Path, action=_Once, default=default_data(), metavar="DIR", help=text)

    def add_many_data(self) -> None:
        """Add a repeatable `--data`, whose value is a tuple."""
        text = "a data directory; repeat to search several as one (default: $TSE_DATA, else data)"
        default = (default_data(),)
        self.add_argument("--data", type=Path, action=_Gather, default=default, metavar="DIR", help=text)
