"""Turns the parameters of a Custom Search request into a search. Each error names its parameter."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, timedelta

from search.common.wording import whole_number
from search.errors import UsageError
from search.query.limits import MAX_QUERY_LENGTH
from search.web.parameters import SearchParameters

MAX_RESULTS = 100  # of one query, over all its pages
TOKEN_PARAMETERS = ("key", "access_token", "oauth_token")

# These choose an engine, a quota or a presentation, or describe the visitor. None restricts the results.
_WITHOUT_EFFECT = {
    "cx", "hl", "gl", "googlehost", "c2coff", "quotaUser", "$.xgafv", "enableAlternateSearchHandler",
}  # fmt: skip
_READ_ELSEWHERE = {"fields", "prettyPrint"}
_IMAGES = ("searchType", "imgColorType", "imgDominantColor", "imgSize", "imgType")
_REFUSED = {
    **dict.fromkeys(_IMAGES, "images are not searched"),
    **dict.fromkeys(("lowRange", "highRange"), "ranges of numbers are not searched"),
    "cr": "a page's country is not known",
    "rights": "a page's licence is not known",
    "linkSite": "pages cannot be found by what they link to",
    "relatedSite": "related sites are not known",
    "callback": "JSONP would let any site read the results; use --allow-origin",
}
_OPERATORS = {"intitle": "title", "inurl": "url", "ext": "filetype"}  # Google's, and ours
_OPERATOR = re.compile(rf"(?<![^\s(-])({'|'.join(_OPERATORS)}):")
_QUOTES = re.compile('["“”„«»＂「」]')
_LANGUAGES = {"iw": ["he"], "no": ["no", "nb", "nn"]}
_DAYS = {"d": 1, "w": 7, "m": 30.5, "y": 365.25}


class CustomSearch(SearchParameters, kw_only=True):
    restrictions: str = ""  # in query syntax
    snippet_length: int = 1000

    @property
    def within(self) -> str:
        return self.restrictions


def search_of(parameters: Mapping[str, str], safe_search: str) -> CustomSearch:
    """`safe_search` is the server's option."""
    given = {
        name: value for name, value in parameters.items() if value.strip() not in ("", f"{name}Undefined")
    }

    def choice(name: str, *allowed: str) -> str:
        """The first value is the default."""
        if (value := given.pop(name, allowed[0])) not in allowed:
            raise UsageError(
                f"Invalid value for {name}: it must be one of {', '.join(dict.fromkeys(allowed))}"
            )
        return value

    def number(name: str, least: int, most: int, default: int) -> int:
        if (value := whole_number(given.pop(name, str(default)), least, most)) is None:
            raise UsageError(f"Invalid value for {name}: it must be a whole number from {least} to {most}")
        return value

    def clause(name: str, translate: Callable[[str], str]) -> str:
        try:
            return f"({translate(given.pop(name).strip())})" if name in given else ""
        except (ValueError, OverflowError) as error:
            raise UsageError(f"Invalid value for {name}: {error}") from error

    choice("alt", "json")
    limit, offset = number("num", 1, 10, 10), max(number("start", 0, MAX_RESULTS, 1) - 1, 0)
    if offset + limit > MAX_RESULTS:
        raise UsageError(f"Invalid value for start: start and num reach past result {MAX_RESULTS}")
    text = _translated(given.pop("q", ""))
    words = [clause("hq", _translated), clause("exactTerms", _phrase), clause("orTerms", _any_term)]
    orders = given.get("sort", "").replace(" ", "").split(",")
    sign = "-" * (choice("siteSearchFilter", "i", "e") == "e")
    filters = [
        clause("excludeTerms", lambda terms: f"-{_phrase(terms)}"),
        clause("siteSearch", lambda sites: f"{sign}({_any_value('site', sites.split())})"),
        clause("fileType", lambda types: _any_value("filetype", re.findall(r"[^\s,|]+", types))),
        clause("lr", _languages),
        clause("dateRestrict", _recent),
        clause("sort", lambda _: " ".join(map(_date_range, orders))),
    ]
    if not (text or any(words)):
        raise UsageError("Required parameter: q")
    safe = choice("safe", "off" if safe_search == "off" else "active", "active", "high", "medium", "off")
    search = CustomSearch(
        q=text or " ".join(filter(None, words)),
        match="auto" if text else "all",
        restrictions=" ".join(each for each in (*words, *filters) if each not in ("", "()")),
        limit=limit,
        offset=offset,
        sort="date" if {"date", "date:d"} & {*orders} else "relevance",
        safe=safe != "off" or safe_search == "always",
        fold=choice("filter", "1", "0") == "1",
        snippet_length=number("snippetLength", 161, 1000, 1000),
    )
    for name in given.keys() - _WITHOUT_EFFECT - _READ_ELSEWHERE:
        reason = _REFUSED.get(name, "there is no such parameter")
        raise UsageError(f"The parameter {name[:100]} is not supported: {reason}")
    if len(search.q) > MAX_QUERY_LENGTH:
        raise UsageError(f"Invalid value for q: it is longer than {MAX_QUERY_LENGTH:,} characters")
    return search


def _translated(query: str) -> str:
    return _OPERATOR.sub(lambda found: f"{_OPERATORS[found[1]]}:", query).replace(" | ", " or ")


def _phrase(text: str) -> str:
    if not re.search(r"[^\W_]", text):
        raise ValueError("it has no word to search for")
    return f'"{_QUOTES.sub(" ", text).strip()}"'


def _any_term(text: str) -> str:
    terms = re.findall(r'"[^"]+"|[^\s|,]+', text)
    return " or ".join(_phrase(term) for term in terms if term != "OR")


def _any_value(operator: str, values: list[str]) -> str:
    return " or ".join(f"{operator}:{_phrase(value.removesuffix('*'))}" for value in values)


def _languages(text: str) -> str:
    found = [re.fullmatch(r"lang_([a-z]{2,3})(?:-[A-Z]{2})?", each) for each in text.strip("-()").split("|")]
    if not all(found):
        raise ValueError("write it as in lang_de, lang_de|lang_fr or -lang_de")
    codes = [code for each in found if each for code in _LANGUAGES.get(each[1], [each[1]])]
    return "-" * text.startswith("-") + f"({_any_value('lang', codes)})"


def _recent(text: str) -> str:
    if not (found := re.fullmatch(r"([dwmy])\[?(\d{0,6})\]?", text)):
        raise ValueError("write d, w, m or y and a number, as in d7")
    today = datetime.now(UTC).date()
    days = min(int(_DAYS[found[1]] * int(found[2] or 1)), today.toordinal() - 1)
    return f"after:{today - timedelta(days)}"


def _date_range(order: str) -> str:
    """The filter in one part of `sort`, which includes both its ends. An order alone has none."""
    if order in ("date", "date:d", ""):
        return ""
    if not (found := re.fullmatch(r"date:r:(\d{8})?:(\d{8})?", order)):
        raise ValueError("only date, date:d and date:r:YYYYMMDD:YYYYMMDD are supported")
    after = f"after:{date.fromisoformat(found[1])} " if found[1] else ""
    return after + (f"before:{date.fromisoformat(found[2]) + timedelta(1)}" if found[2] else "")
