"""Facets: the filter values to offer for a query, each with its number of pages."""

from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from search import Searcher
from search.index.fields import FILTERS
from search.results import Overview, Results
from search.web.completion import count_matches
from search.web.parameters import QueryParameters

MAX_COUNTED = 40  # values of one filter, biggest first; each costs a search
MAX_SHOWN = 10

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


@dataclass(slots=True)
class Facet:
    name: str  # of the filter
    heading: str
    counts: dict[str, int]  # by value, biggest first
    labels: Mapping[str, str]  # display names of values


def active_filters(query: QueryParameters) -> dict[str, str]:
    """The display name of each chosen value, by the name of its filter."""
    chosen = {row.name: getattr(query, row.name, "") for row in FILTERS}
    return {name: _LABELS.get(name, {}).get(value, value) for name, value in chosen.items() if value}


def facets_of_all(overview: Overview) -> list[Facet]:
    return [
        Facet(name, heading, _biggest(overview.facets[name], MAX_COUNTED), _LABELS.get(name, {}))
        for name, _, heading, _ in FILTERS
        if heading
    ]


def facets_of(searcher: Searcher, query: QueryParameters, results: Results) -> list[Facet]:
    """Each count is what choosing that value would show, the other filters staying as they are."""
    answered = results.corrected or query.q

    def count(name: str, value: str) -> int:
        return count_matches(searcher, answered, replace(query, **{name: value}), results.relaxed)

    offered = []
    for facet in facets_of_all(searcher.overview(query.safe)):
        chosen = getattr(query, facet.name)
        if len(facet.counts) > 1 or chosen:
            facet.counts = _biggest({value: count(facet.name, value) for value in facet.counts}, MAX_SHOWN)
            if chosen:
                facet.counts[chosen] = results.total
            if facet.counts:
                offered.append(facet)
    return offered


def _biggest(counts: Mapping[str, int], most: int) -> dict[str, int]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return dict([(value, count) for value, count in ranked if value and count][:most])
