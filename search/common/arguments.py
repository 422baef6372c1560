"""The argument parser that every command uses."""

import argparse
import os
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, ClassVar, NoReturn

from search.common.config import CONFIG_FILE, SEARCH_KEYS, Check, Config, read_config, values
from search.common.config.table import Table
from search.common.terminal import default_data
from search.errors import UsageError

_NOT_KEYS = ("--help", "--config", "--data")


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
    """Reports a wrong call in one line, and takes no abbreviations, which new options would break.

    An option that the command line lacks is taken from `tse.toml`: `data` from its top, and the others from
    the table with the command's name. The parsed arguments hold the file as `config`.
    """

    check_config: ClassVar[Check | None] = None  # set by `tse`, which knows the keys of every command

    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(prog=f"tse {command}", description=description, allow_abbrev=False)
        self._command = command
        self._data: argparse.Action | None = None
        text = f"the file of settings (default: {CONFIG_FILE}, if there is one)"
        self.add_argument("--config", type=Path, metavar="FILE", help=text)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")

    def add_data(self) -> None:
        """Add `--data` for a command that works on one directory."""
        text = "the data directory (default: $TSE_DATA, else data)"
        self._data = self.add_argument(
            "--data", type=Path, action=_Once, default=default_data(), metavar="DIR", help=text
        )

    def add_many_data(self) -> None:
        """Add a repeatable `--data`, whose value is a tuple."""
        text = "a data directory; repeat to search several as one (default: $TSE_DATA, else data)"
        self._data = self.add_argument(
            "--data", type=Path, action=_Gather, default=(default_data(),), metavar="DIR", help=text
        )

    def parse_args(self, args: Sequence[str], config: Config | None = None) -> argparse.Namespace:  # type: ignore[override]
        """With `config`, the file is not read again."""
        config = config or self._find_config(args)
        arguments = super().parse_args([*self._words_from(config, args), *args])
        arguments.config = config
        return arguments

    def parse_known_intermixed_args(  # type: ignore[override]
        self, args: Sequence[str], namespace: None = None
    ) -> tuple[argparse.Namespace, list[str]]:
        config = self._find_config(args)
        arguments, unknown = super().parse_known_intermixed_args([*self._words_from(config, args), *args])
        arguments.config = config
        return arguments, unknown

    def table_keys(self) -> dict[str, argparse.Action]:
        """The keys of the command's table, which are its long options."""
        flags = ((flag, action) for action in self._actions for flag in action.option_strings)
        return {flag[2:]: action for flag, action in flags if flag[:2] == "--" and flag not in _NOT_KEYS}

    def known_keys(self) -> list[str]:
        """The keys of the command's table, also those that are no option."""
        return [*self.table_keys(), *(SEARCH_KEYS if self._command == "search" else ())]

    def table_of(self, config: Config) -> Table:
        table = config.root.table(self._command)
        table.refuse_unknown(self.known_keys() or ["none: this table takes no keys"])
        return table

    def words_for(self, table: Table, key: str) -> list[str]:
        """A key and its value as they would be typed on the command line."""
        return table.read(
            key, partial(_words, table, f"--{key}", self._option_string_actions[f"--{key}"]), []
        )

    def _find_config(self, args: Sequence[str]) -> Config:
        finder = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        finder.add_argument("--config", type=Path, nargs="?")
        file = finder.parse_known_args(args)[0].config
        if {"-h", "--help"} & _flags(args) or not (file or os.path.lexists(CONFIG_FILE)):
            return Config()
        return read_config(file or CONFIG_FILE, Parser.check_config)

    def _words_from(self, config: Config, args: Sequence[str]) -> list[str]:
        if config.file is None:
            return []
        table, given, words = self.table_of(config), _flags(args), []
        for key, action in self.table_keys().items():
            if given.isdisjoint(action.option_strings):
                words += self.words_for(table, key)
        if self._data and "--data" not in given:
            beside_file = [] if os.environ.get("TSE_DATA") else [f"--data={config.root.path('data')}"]
            words += self.words_for(config.root, "data") or beside_file
        return words


def _flags(args: Sequence[str]) -> set[str]:
    return {word.partition("=")[0] for word in takewhile("--".__ne__, args)}


def _words(table: Table, flag: str, action: argparse.Action, value: Any) -> list[str]:
    if action.nargs == 0:
        return [flag] * values.switch(value)
    is_repeatable = isinstance(action, _Gather | argparse._AppendAction)
    if is_repeatable and isinstance(value, dict):
        value = [f"{name}={each}" for name, each in value.items()]
    texts = [
        values.scalar(each) for each in (value if is_repeatable and isinstance(value, list) else [value])
    ]
    for text in texts:
        if action.choices is not None and text not in action.choices:
            raise ValueError(f"takes {', '.join(action.choices)}, not {text!r}")
        if callable(action.type):
            action.type(text)
    return [f"{flag}={table.path(values.text(text)) if action.type is Path else text}" for text in texts]
