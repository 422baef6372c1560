"""Reads a page's metadata from `title`, `base`, `meta` and `link`."""

import re
from collections import defaultdict
from itertools import chain, islice

from selectolax.lexbor import LexborNode

from tse_spider.extract.content import Content
from tse_spider.extract.html.elements import Elements
from tse_spider.extract.html.tree import ancestors
from tse_spider.extract.strings import MAX_SUMMARY_LENGTH, one_line, primary_language
from tse_spider.protocols.directives import PRODUCT_TOKEN
from tse_spider.protocols.urls import canonical

MAX_REFRESH_SECONDS = 10  # a later refresh is a time-out or a slide show, not a redirect

_MAX_ANCESTORS = 12
_ADULT_RATING = re.compile(r"\s*(?:adult|mature|restricted|rta-5042-1996-1400-1577-rta)\b", re.IGNORECASE)
_REFRESH = re.compile(
    r"""\s*(\d{1,9})?[\d.]*+[\s;,]++(?:url\s*=\s*)?(?:'([^']*)|"([^"]*)|(.*))""", re.IGNORECASE | re.DOTALL
)


class Head:
    def __init__(self, url: str, root: LexborNode, elements: Elements) -> None:
        self._url = url
        self._root = root
        self._headings = elements.headings
        self._values: defaultdict[str, list[str]] = defaultdict(list)  # by meta name, or by "<tag>"
        for node in elements.head:
            self._collect(node)
        self.base = canonical(self._first("<base>"), url) or url

    def _collect(self, node: LexborNode) -> None:
        tag, attributes = node.tag, node.attributes
        if tag == "meta":
            name = attributes.get("name") or attributes.get("http-equiv") or attributes.get("property")
            if name and (value := attributes.get("content")):
                self._values[name.strip().lower()].append(value)
        elif tag == "link":
            if "canonical" in (attributes.get("rel") or "").lower().split() and _is_in(node, "head"):
                self._values["<canonical>"].append(attributes.get("href") or "")
        elif tag == "base":
            if "href" in attributes:
                self._values["<base>"].append(attributes["href"] or "")
        elif not _is_in(node, "svg"):
            self._values["<title>"].append(node.text().strip())

    def _first(self, *names: str) -> str:
        for name in names:
            if (values := self._values.get(name)) and values[0]:
                return values[0]
        return ""

    def content(self) -> Content:
        """A `Content` with the fields that the metadata gives."""
        preferred = self._first("<canonical>")
        content = Content(
            title=one_line(self._first("<title>", "og:title")),
            description=one_line(self._first("description", "og:description"), MAX_SUMMARY_LENGTH),
            keywords=one_line(self._first("keywords"), MAX_SUMMARY_LENGTH),
            language=self._language(),
            adult=any(map(_ADULT_RATING.match, self._values["rating"])),
            canonical=canonical(preferred, self.base) if preferred else None,
            refresh=self._refresh(),
        )
        content.obey(self._values["robots"] + self._values[PRODUCT_TOKEN])
        return content

    def _language(self) -> str:
        """The declared language. Some pages declare it only on a block around their content."""
        around_content = islice(ancestors(self._headings[0]), _MAX_ANCESTORS) if self._headings else ()
        for node in chain([self._root], self._root.iter(), around_content):
            attributes = node.attributes
            if declared := attributes.get("lang") or attributes.get("xml:lang"):
                return primary_language(declared)
        return primary_language(self._first("content-language", "language", "dc.language"))

    def _refresh(self) -> str | None:
        match = _REFRESH.match(self._first("refresh"))
        if match is None or int(match[1] or 0) > MAX_REFRESH_SECONDS:
            return None
        written = match[2] or match[3] or match[4]
        target = canonical(written, self.base) if written else None
        return target if target != self._url else None


def _is_in(node: LexborNode, tag: str) -> bool:
    return any(parent.tag == tag for parent in islice(ancestors(node), _MAX_ANCESTORS))
