"""A table of `tse.toml`, which reads its values and names the line of each mistake."""

import json
import os
import re
from argparse import ArgumentTypeError
from bisect import bisect_left
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from search.errors import TseError, UsageError

T = TypeVar("T")
Default = TypeVar("Default")

MAX_CONFIG_BYTES = 4 * 1024 * 1024
VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
_STATEMENT = re.compile(r"^[ \t]*(?:\[[^,\n]*\][ \t]*(?:#.*)?$|[^\s#\[].*=)", re.MULTILINE)
_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
_ADVICE = {  # for a line that is not TOML
    "[\xa0\u2000-\u200b\u3000]": "replace its special spaces with plain ones",
    "[“”‘’]": "use straight quotes",
    r'"[^"]*\\': "put a text that has backslashes in single quotes",
    r"=\s*(?:True|False|TRUE|FALSE)\b": "write true and false in small letters",
    r"""^[^=]*=[^"']*[^\W\d][^"']*$""": "put a text in quotes",
    "^```": "delete this line",
}


class UnsetVariableError(UsageError):
    """A value needs an environment variable that is not set."""


def expanded(value: str, needed_by: str) -> str:
    """The value with each `${NAME}` replaced from the environment."""

    def read(variable: re.Match[str]) -> str:
        text = os.environ.get(variable[1], "").strip("\r\n")
        if not text:
            raise UnsetVariableError(
                f"the environment variable {variable[1]} is not set, and {needed_by} needs it"
            )
        if not text.isprintable():
            raise UsageError(
                f"the environment variable {variable[1]} holds a line break or control character"
            )
        return text

    return VARIABLE.sub(read, value)


@dataclass(frozen=True)
class Table:
    values: dict[str, Any] = field(default_factory=dict)
    file: Path = Path()
    source: str = field(default="", repr=False)  # the whole file, for finding lines
    address: tuple[str | int, ...] = ()  # the keys and positions that lead to this table

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def read(
        self, key: str, parse: Callable[[Any], T], default: Default, *, expands: bool = True
    ) -> T | Default:
        """The parsed value. `parse` raises ValueError with words that follow the key, or a TseError."""
        if key not in self.values:
            return default
        try:
            return parse(_expand(self.values[key], key) if expands else self.values[key])
        except UnsetVariableError as error:
            raise UnsetVariableError(str(self.error(key, str(error)))) from None
        except (TseError, ArgumentTypeError) as error:
            raise self.error(key, f"{key}: {error}") from None
        except ValueError as error:
            raise self.error(key, f"{key} {error}") from None

    def path(self, text: str) -> Path:
        """A path in the file starts from the file's folder."""
        return self.file.parent / os.path.expanduser(text)  # noqa: PTH111 (Path raises for an unknown user)

    def table(self, key: str) -> "Table":
        if not isinstance(values := self.values.get(key, {}), dict):
            raise self.error(key, f"{key} is a table: write [{key}], and its keys on the next lines")
        return replace(self, values=values, address=(*self.address, key))

    def tables(self, key: str) -> list["Table"]:
        rows = self.values.get(key, [])
        if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
            raise self.error(key, f"write [[{key}]], with two brackets, above each {key}")
        return [replace(self, values=row, address=(*self.address, key, at)) for at, row in enumerate(rows)]

    def refuse_unknown(self, known: Collection[str]) -> None:
        for key in self.values:
            if key in known:
                continue
            from difflib import get_close_matches

            where = f" in the table {self.address[0]}" if self.address else ""
            nearest = get_close_matches(key[:100].lower(), list(known), n=1, cutoff=0)
            raise self.error(key, f"there is no key {key[:100]!r}{where}; the nearest is {nearest[0]}")

    def error(self, key: str | None, message: str) -> UsageError:
        """Without a key, the mistake is in the table as a whole."""
        address = self.address if key is None else (*self.address, key)
        return UsageError(f"{self.file}, line {_line_of(self.source, address)}: {message}")


def read_table(file: Path) -> Table:
    import tomllib

    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_CONFIG_BYTES + 1)
        if len(data) > MAX_CONFIG_BYTES:
            raise UsageError(f"{file} is larger than {MAX_CONFIG_BYTES:,} bytes")
        source = re.sub("\r+\n?", "\n", data.decode(json.detect_encoding(data)))
        return Table(tomllib.loads(source), file, source)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeError as error:
        line = data[: getattr(error, "start", 0)].count(b"\n") + 1
        raise UsageError(f"{file}, line {line}: this is not UTF-8; save the file as UTF-8") from None
    except RecursionError:
        raise UsageError(f"{file} nests its values too deeply") from None
    except ValueError as error:
        position = _POSITION.search(str(error))
        line = int(position[1]) if position and position[1] else source.rstrip().count("\n") + 1
        text = source.split("\n")[line - 1]
        advice = next((f"; {advice}" for sign, advice in _ADVICE.items() if re.search(sign, text)), "")
        cause = _POSITION.sub("", str(error))
        raise UsageError(f"{file}, line {line}: this is not TOML: {cause}{advice}") from None


def _expand(value: Any, key: str) -> Any:
    if isinstance(value, str):
        return expanded(value, key)
    if isinstance(value, list):
        return [_expand(each, key) for each in value]
    if isinstance(value, dict):
        return {name: _expand(each, key) for name, each in value.items()}
    return value


def _line_of(source: str, address: tuple[str | int, ...]) -> int:
    """tomllib keeps no positions, so this bisects for the first statement after which the address exists."""
    import tomllib

    starts = [statement.start() for statement in _STATEMENT.finditer(source)] or [0]
    ends = [*starts[1:], len(source)]

    def exists_after(statement: int) -> bool:
        for end in ends[statement:]:
            try:
                value: Any = tomllib.loads(source[:end])
                for step in address:
                    value = value[step]
                return True
            except tomllib.TOMLDecodeError:  # the cut is inside a value of several lines
                continue
            except LookupError:
                break
        return False

    return source.count("\n", 0, starts[bisect_left(range(len(starts) - 1), True, key=exists_after)]) + 1
