"""Parsers for the values of `tse.toml`. Each raises ValueError with words that follow the key."""

from typing import Any

MAX_BOOST = 1000


def text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("takes a text in quotes")  # the value is not shown, since it may be a secret
    return value.strip()


def texts(value: Any) -> tuple[str, ...]:
    """A list of texts, or a single one."""
    return tuple(map(text, value if isinstance(value, list) else [value]))


def groups(value: Any) -> tuple[str, ...]:
    """A proxy's header has commas between its groups, so no name holds one."""
    if any("," in name for name in texts(value)):
        raise ValueError('takes each group in its own quotes, with no comma in them, as in ["hr", "board"]')
    return texts(value)


def switch(value: Any) -> bool:
    if (word := str(value).lower()) not in ("true", "false", "1", "0"):
        raise ValueError(f"takes true or false, or 1 or 0, not {value!r}")
    return word in ("true", "1")


def scalar(value: Any) -> str:
    """A text or a number, as it would be typed on the command line."""
    if type(value) not in (str, int, float):
        raise ValueError("takes one text or number")
    return str(value)


def boost(value: Any) -> float:
    try:
        if 0 < (factor := float(scalar(value))) <= MAX_BOOST:
            return factor
    except (ValueError, OverflowError):
        pass
    raise ValueError(f"takes a number above 0 and up to {MAX_BOOST}, not {value!r}")


def web_url(value: Any) -> str:
    from can_ada import can_parse, parse

    if not (url := text(value)).lower().startswith(("http://", "https://")) or not can_parse(url):
        raise ValueError("takes a whole address, such as https://example.org/docs/")
    return parse(url).href


def synonyms(value: Any) -> tuple[tuple[str, ...], ...]:
    if not isinstance(value, list) or not all(isinstance(row, list) and len(row) > 1 for row in value):
        raise ValueError('takes lists of two or more, as in [["pto", "annual leave"], ["wfh", "remote"]]')
    return tuple(map(texts, value))


def pins(value: Any) -> dict[str, tuple[str, ...]]:
    if not isinstance(value, dict):
        raise ValueError('takes queries and their pages, as in { "help" = "https://example.org/help" }')
    return {
        query: tuple(url if url.startswith("file:///") else web_url(url) for url in texts(urls))
        for query, urls in value.items()
    }
