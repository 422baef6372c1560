"""Facets: the filter values to offer for a query, each with its number of pages."""

import heapq
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from search import Searcher
from search.index.fields import FILTERS
from search.results import Overview
from search.web.parameters import QueryParameters

MAX_SHOWN = 10  # values of one filter

_PORT = re.compile(r":\d+$")
_FILETYPES = {"html": "Web pages", "pdf": "PDF", "md": "Markdown", "txt": "Plain text"}
_LANGUAGES = {
    "ar": "العربية", "ca": "Català", "cs": "Čeština", "da": "Dansk", "de": "Deutsch", "el": "Ελληνικά",
    "en": "English", "es": "Español", "fa": "فارسی", "fi": "Suomi", "fr": "Français", "he": "עברית",
    "hi": "हिन्दी", "hr": "Hrvatski", "hu": "Magyar", "id": "Indonesia", "it": "Italiano", "ja": "日本語",
    "ko": "한국어", "nb": "Norsk", "nl": "Nederlands", "pl": "Polski", "pt": "Português", "ro": "Română",
    "ru": "Русский", "sv": "Svenska", "th": "ไทย", "tr": "Türkçe", "uk": "Українська", "vi": "Tiếng Việt",
    "zh": "中文",
}  # fmt: skip
_LABELS = {"lang": _LANGUAGES, "filetype": _FILETYPES}
_DATE_WORDS = {"after": "Since", "before": "Before"}
_PERIOD_DAYS = {"Past week": 7, "Past month": 31, "Past year": 365}


@dataclass(slots=True)
class Facet:
    name: str  # of the filter
    heading: str
    counts: dict[str, int]  # by value, biggest first
    others: int  # how many further values have pages
    labels: Mapping[str, str]  # display names of values


def active_filters(query: QueryParameters) -> dict[str, str]:
    """The display name of each chosen value, by the name of its filter."""
    chosen = {row.name: getattr(query, row.name, "") for row in FILTERS}
    labels = {name: _LABELS.get(name, {}).get(value, value) for name, value in chosen.items() if value}
    dates = {name: f"{word} {value}" for name, word in _DATE_WORDS.items() if (value := getattr(query, name))}
    return labels | dates


def recent_periods() -> dict[str, str]:
    """The first day of each period that the page offers, by its label."""
    today = datetime.now(UTC).date()
    return {label: (today - timedelta(days)).isoformat() for label, days in _PERIOD_DAYS.items()}


def facets_of(searcher: Searcher, query: QueryParameters, text: str) -> tuple[int, list[Facet]]:
    """How many pages match `text` under the query's filters, and the facets to offer.

    A count is the total that choosing its value gives. It comes from one pass over the matches. A chosen
    value would be replaced, so its facet takes one more pass, without that filter.
    """

    def count(filters: QueryParameters) -> Overview:
        return searcher.facets(text, query.match, safe=query.safe, within=filters.within)

    matches, everything = count(query), searcher.overview(query.safe)
    facets = []
    for name, _, heading, _ in FILTERS:
        chosen = getattr(query, name, "")
        if heading and (chosen or len(everything.facets[name]) > 1 or not text):
            counts = (count(replace(query, **{name: ""})) if chosen else matches).facets[name]
            counts = _with_subdomains(counts) if name == "site" else counts
            shown = dict(heapq.nsmallest(MAX_SHOWN, counts.items(), key=lambda item: (-item[1], item[0])))
            if chosen:
                shown[chosen] = matches.pages
            others = len(counts.keys() - shown.keys())
            facets.append(Facet(name, heading, shown, others, _LABELS.get(name, {})))
    return matches.pages, [facet for facet in facets if facet.counts]


def _with_subdomains(counts: Mapping[str, int]) -> dict[str, int]:
    """The counts as `site:` finds them: a host without a port includes its subdomains and its other ports."""
    totals = dict(counts)
    for site, pages in counts.items():
        labels = _PORT.sub("", site).split(".")
        for parent in {".".join(labels[start:]) for start in range(len(labels))} - {site}:
            if parent in totals:
                totals[parent] += pages
    return totals
