"""Parsers for the values of options. Each raises ValueError with words that follow the option's name."""

import json
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from tse_spider.protocols.urls import canonical

_EMAIL = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(?:\.[\w-]+)*", re.ASCII)
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([^\x00-\x1f\x7f]*)", re.ASCII)
_MAX_SELECTOR_LENGTH = 2000


def number(kind: type[int | float], least: float = 0, most: float = 1e12) -> Callable[[Any], float]:
    def parse(value: Any) -> float:
        parsed = math.nan
        with suppress(ValueError, TypeError):
            parsed = kind(value)
        if not least <= parsed <= most:
            noun = "a whole number" if kind is int else "a number"
            bound = f"up to {most:g}" if parsed > most else f"from {least:g} up"
            raise ValueError(f"takes {noun} {bound}, not {value!r}")
        return parsed

    return parse


def choice(*names: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if value not in names:
            raise ValueError(f"takes {', '.join(names)}, not {value!r}")
        return str(value)

    return parse


def email(value: Any) -> str:
    address = str(value or "").strip()
    if address and not _EMAIL.fullmatch(address):
        raise ValueError(f"takes an email address, not {address!r}")
    return address


def several(value: Any, separator: str = ": ") -> tuple[str, ...]:
    """One string, or several: a list, a mapping whose pairs `separator` joins, or either of them in JSON."""
    if isinstance(value, str) and value.startswith(('["', '{"')):
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, Mapping):
        return tuple(f"{name}{separator}{each}" for name, each in value.items())
    return (value,) if value and isinstance(value, str) else tuple(map(str, value or ()))


def selectors(value: Any) -> tuple[str, ...]:
    for selector in several(value):
        from selectolax.lexbor import LexborHTMLParser, SelectolaxError  # late: most commands need none

        if len(selector) > _MAX_SELECTOR_LENGTH:
            raise ValueError(f"takes a selector of at most {_MAX_SELECTOR_LENGTH:,} characters")
        try:
            LexborHTMLParser("").css(selector)
        except (SelectolaxError, UnicodeError):
            raise ValueError(f"takes a CSS selector, such as 'div.post', not {selector!r}") from None
    return several(value)


def patterns(value: Any) -> tuple[str, ...]:
    for pattern in several(value):
        try:
            re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    return several(value)


def headers(value: Any) -> tuple[tuple[str, str], ...]:
    lines = [_HEADER.fullmatch(line.strip()) for line in several(value)]
    if not all(lines):  # the line is not shown, since it may hold a secret
        raise ValueError("takes 'NAME: VALUE' on one line")
    return tuple((line[1], line[2]) for line in lines if line)


def product_token(value: Any) -> str:
    """The name in a user agent that robots.txt goes by."""
    if not (token := re.match(r"[A-Za-z_-]+", str(value))):
        raise ValueError(f"takes a crawler's name, not {value!r}")
    return token[0]


class Slot(NamedTuple):
    host: str  # with or without a port
    delay: float | None = None
    concurrency: int | None = None


def slots(value: Any) -> tuple[Slot, ...]:
    read = {"delay": number(float), "concurrency": number(int, least=1)}
    try:
        return tuple(
            Slot(host, **{key: read[key](each) for key, each in keys.items() if each or key in read})  # type: ignore[arg-type]
            for host, keys in (json.loads(value) if isinstance(value, str) else value).items()
        )
    except (AttributeError, KeyError, ValueError):
        raise ValueError('takes {"HOST": {"delay": SECONDS, "concurrency": N}}, and no other key') from None


def form_fields(value: Any) -> tuple[tuple[str, str], ...]:
    fields = [field.partition("=") for field in several(value, "=")]
    if not all(name and equals for name, equals, _ in fields):  # not shown, since it may be a password
        raise ValueError("takes NAME=VALUE")
    return tuple((name, text) for name, _, text in fields)


def base_url(value: Any) -> str:
    """A directory's URL, so it ends with a slash."""
    if not (text := str(value).strip()):
        return ""
    parts = urlsplit(text)
    is_plain = parts.netloc and not (parts.query or parts.fragment or "@" in parts.netloc)
    if not is_plain or not (url := canonical(text)):
        raise ValueError("takes an address such as https://example.org/docs/, with no query and no password")
    return url.removesuffix("/") + "/"


def absolute_path(value: Any) -> str:
    """A remembered path must not depend on the folder that a later crawl runs in."""
    return str(Path(value).expanduser().absolute())
