"""Declares an option as a field of a dataclass."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from search.errors import UsageError


@dataclass(frozen=True)
class Option:
    name: str
    default: Any  # a bool makes the flag a switch, and a tuple makes it repeatable
    parse: Callable[[Any], Any]  # see parsers.py
    metavar: str
    help: str
    flag: str  # empty if the option is only a setting
    setting: str
    resumes: bool  # an unfinished pass is resumed even if this option has changed
    extracts: bool  # it changes what is extracted from a page, so a change has the pages reparsed

    def read(self, value: object) -> Any:
        """The option's value, given that of its setting."""
        if value == self.default or (self.default is None and value == ""):
            return self.default
        try:
            return self.parse(value)
        except ValueError as error:
            label = f"{self.flag} ({self.setting})" if self.flag else self.setting
            raise UsageError(f"{label} {error}") from None


def option(
    default: Any,
    parse: Callable[[Any], Any],
    metavar: str = "",
    help: str = "",
    *,
    flag: str = "",
    setting: str = "",
    resumes: bool = False,
    extracts: bool = False,
) -> Any:
    """By default, the field `max_pages` has the setting TSE_MAX_PAGES and, with `help`, `--max-pages`."""

    def named(name: str) -> Option:
        usual_flag = f"--{name.replace('_', '-')}" if help else ""
        return Option(
            name,
            default,
            parse,
            metavar,
            help,
            flag or usual_flag,
            setting or f"TSE_{name.upper()}",
            resumes,
            extracts,
        )

    return field(default=default, metadata={Option: named})


def options_in(dataclass_type: Any) -> list[Option]:
    return [each.metadata[Option](each.name) for each in fields(dataclass_type) if Option in each.metadata]
