"""Reads dates as people and programs write them. A date that could mean two days is not read."""

import re
from datetime import date, datetime

_MONTHS = (  # how each month's name starts in English, German, French, Spanish, Portuguese, Italian and Dutch
    "jan|jän|ene|gen",
    "feb|f[eé]v",
    "mar|mär|maa|mrt",
    "apr|avr|abr",
    "may|mai|mag|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ao[uû]|ago",
    "sep|set",
    "o[ck]t|out|ott",
    "nov",
    "d[eé][cz]|dic",
)
_MONTH = re.compile("|".join(f"({start})" for start in _MONTHS), re.IGNORECASE)
_YEAR = r"(?P<year>(?:199|20\d)\d)"
_DAY = r"(?P<day>[0-3]?\d)"
_NAME = r"(?P<name>[^\W\d_]{3,10})"
_FORMS = [
    re.compile(rf"(?<![\w.]){form}(?!\d)")
    for form in (
        rf"{_YEAR}(?:[-/.]|年 ?|년 ?)(?P<month>[01]?\d)(?:[-/.]|月 ?|월 ?){_DAY}",
        rf"{_DAY}\. ?(?P<month>[01]?\d)\. ?{_YEAR}",
        rf"{_DAY}(?:st|nd|rd|th|er|\.)?[ -]?(?:de |of )?{_NAME}[.,]?[ -](?:del? )?{_YEAR}",
        rf"{_NAME}\.? {_DAY}(?:st|nd|rd|th)?,? {_YEAR}",
        rf"(?P<first>[0-3]?\d)[-/](?P<second>[0-3]?\d)[-/]{_YEAR}",
    )
]
_HAS_YEAR = re.compile(r"20\d\d|199\d")
_EARLIEST_YEAR = 1991  # earlier ones are the zero values of programs
_LONGEST_TEXT = 200


def iso_date(value: str) -> str | None:
    """A date field in ISO 8601. It keeps its time and zone if it was written in that standard."""
    value = value.strip()[:_LONGEST_TEXT]
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        return date_in(value)
    day = _valid(moment.year, moment.month, moment.day)
    return moment.isoformat(timespec="seconds") if day and len(value) > len(day) else day


def date_in(text: str) -> str | None:
    """The first date in a short text, as YYYY-MM-DD."""
    text = text[:_LONGEST_TEXT]
    if not _HAS_YEAR.search(text):
        return None
    found = [
        (match.start(), day) for form in _FORMS if (match := form.search(text)) and (day := _read(match))
    ]
    return min(found)[1] if found else None


def _read(match: re.Match[str]) -> str | None:
    parts = match.groupdict()
    if "first" in parts:  # 3/4/2020 is in March or in April, by the writer's country
        month, day = sorted((int(parts["first"]), int(parts["second"])))
        return _valid(int(parts["year"]), month, day) if day > 12 or day == month else None
    named = _MONTH.match(parts.get("name", ""))
    return _valid(
        int(parts["year"]), (named and named.lastindex) or int(parts.get("month", 0)), int(parts["day"])
    )


def _valid(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat() if _EARLIEST_YEAR <= year <= date.today().year + 1 else None
    except ValueError:
        return None
