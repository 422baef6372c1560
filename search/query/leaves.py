"""Builds the leaves of a query tree from the text between operators."""

import re
from contextlib import suppress

from search.analysis.tokenizer import IDENTIFIER, MAX_WORD_BYTES, WORD
from search.analysis.tokens import tokens_of, utf8
from search.errors import QueryError
from search.index.fields import EXACT, FACET, FILTERS, LOCATION, NO_VALUE, NUMBERS, TEXT_FIELDS, URL_WORDS
from search.index.locations import location, site_and_path
from search.query.tree import Node, Or, Range, Terms, Text, all_of

_TEXT_FIELDS = {row.operator.encode(): field for field, row in enumerate(TEXT_FIELDS) if row.operator}
_FILTERS = {row.name.encode(): row for row in FILTERS if row.heading}
_COLUMNS = {
    name.encode(): column for column, row in enumerate(NUMBERS) for name in (row.at_least, row.below) if name
}
WORD_OPERATORS = b"|".join([*_TEXT_FIELDS, *_FILTERS]).decode()
RANGE_OPERATORS = b"|".join(_COLUMNS).decode()

_POSSESSIVE = re.compile(r"(?<=\w)(?:'|’)s(?=\W*$)".encode())
_ADDRESS = re.compile(
    r"(?i)((?:https?://)?\w[\w-]*(?:(?:\.[\w-]+)+(?::\d+)?|:\d+)/[^#\s]*(?:#[/!][^#\s/][^#\s]*)?)(?:#\S*)?"
)
_QUALIFIER = re.compile(rb"\.|::")
_URL = re.compile(rb"(?i)https?://[^#]+")


def leaf(name: bytes | None, value: bytes, start: int, quoted: bool) -> Node | None:
    """The node for `name:value` or `value`, which is at `start` in the query. None if it has no word."""
    if name is None or name in _TEXT_FIELDS:
        field = _TEXT_FIELDS[name] if name else None
        if quoted:
            return phrase(value, field)
        if url := _URL.match(value):
            return _pasted_url(url[0], field)
        return _words(value, start, field)
    text = value.decode().strip()
    if name == b"site":
        return _site(text)
    if name in _COLUMNS:
        return _range(name.decode(), _COLUMNS[name], text)
    return Terms([name + b":" + utf8(_FILTERS[name].normalise(text.lower().removeprefix(".")))], (FACET,))


def _range(operator: str, column: int, text: str) -> Range:
    row = NUMBERS[column]
    if (bound := row.parse(text)) is None:
        raise QueryError(f"{operator}: needs a {row.name} such as {row.example}, not {text!r}")
    return Range(column, bound, -NO_VALUE) if operator == row.at_least else Range(column, NO_VALUE, bound)


def phrase(text: bytes, field: int | None = None) -> Text | None:
    if text.replace(b" ", b"").isalpha() and len(text) <= MAX_WORD_BYTES:  # plain letters need no tokenizer
        return Text(text.lower().split(), quoted=True, field=field)
    tokens = tokens_of(text)
    words = [form for _, _, kind, form in tokens if kind == WORD]
    identifiers = [form for _, _, kind, form in tokens if kind == IDENTIFIER]
    return Text(words, identifiers, quoted=True, field=field) if words else None


def qualified_parts(text: Text) -> list[Text]:
    """The parts of a name such as pathlib.Path.read_text or std::sort. Other texts and numbers have none."""
    if not text.identifiers:
        return []
    parts = _QUALIFIER.split(text.identifiers[-1])
    if len(parts) < 2 or any(part[:1].isdigit() for part in parts):
        return []
    return [each for part in parts if (each := phrase(part))]


def _words(text: bytes, offset: int, field: int | None) -> Node | None:
    """The node for unquoted text. Words of one identifier, or with no space between them, form a phrase."""
    runs: list[Text] = []
    for start, end, kind, form in tokens_of(_POSSESSIVE.sub(b"", text) if b"s" in text[-3:] else text):
        start, end = start + offset, end + offset
        if kind == WORD:
            runs.append(Text([form], (), (start, end), field=field))
            if len(runs) > 1 and runs[-2].span[1] == start and runs[-2].words[-1].isascii() == form.isascii():
                _join(runs, runs[-2].span[0], end)
        elif kind == IDENTIFIER:
            _join(runs, start, end)
            runs[-1].identifiers = [*runs[-1].identifiers, form]
    if not runs:
        return None
    last = runs[-1]
    if text[last.span[1] - offset :] not in (b"*", b".*", b"::*", b"-*"):
        return all_of(runs)
    if len(last.words) > 1 and not last.identifiers:  # without spaces, every match is a prefix match
        return all_of(runs)
    stub = (last.identifiers or last.words)[-1] + text[last.span[1] - offset : -1]
    return all_of([*runs[:-1], Terms([stub], (EXACT if field is None else field,), as_prefix=True)])


def _join(runs: list[Text], start: int, end: int) -> None:
    """Merge the phrases that end after `start` into one."""
    while len(runs) > 1 and runs[-2].span[1] > start:
        last = runs.pop()
        runs[-1].words = [*runs[-1].words, *last.words]
        runs[-1].identifiers = [*runs[-1].identifiers, *last.identifiers]
    runs[-1].span = (min(start, runs[-1].span[0]), end)


def _site(text: str) -> Node:
    site, path = _ascii_site_and_path(text.removeprefix("*."))
    if not site and not text.startswith("file:///"):
        raise QueryError("site: needs a host, as in site:example.org")
    if not path:
        return Terms([location(site, None)], (LOCATION,), as_prefix=True)
    here = location(site, path.rstrip("/"))
    beneath = [Terms([here + ending], (LOCATION,), as_prefix=True) for ending in (b"/", b"?", b".")]
    return Or([Terms([here], (LOCATION,)), *beneath])


def _pasted_url(url: bytes, field: int | None) -> Node:
    """Match the page at a URL and pages that mention it. After `url:`, match URLs with that prefix."""
    page = Terms([location(*_ascii_site_and_path(url.decode()))], (LOCATION,), as_prefix=field == URL_WORDS)
    mention = None if field == URL_WORDS else phrase(url, field)
    return Or([page, mention]) if mention else page


def pages_meant_by(query: str) -> list[Terms]:
    """If the whole query could be a URL, the locations that its page may have, most likely first."""
    if not (url := _ADDRESS.fullmatch(query.strip())):
        return []
    site, path = _ascii_site_and_path(url[1])
    bare = path.removesuffix("index.html").rstrip("/")
    paths = dict.fromkeys([path, bare, f"{bare}/".lstrip("/"), f"{bare}/index.html".lstrip("/")])
    sites = [site, site.removeprefix("www.") if site.startswith("www.") else f"www.{site}"]
    return [Terms([location(site, path)], (LOCATION,)) for site in sites for path in paths]


def _ascii_site_and_path(url: str) -> tuple[str, str]:
    site, path = site_and_path(url)
    with suppress(UnicodeError):  # not a host name, so it will match nothing
        site = site.encode("idna").decode()
    return site, path
