"""Reads a page's metadata from `title`, `base`, `meta`, `link` and JSON-LD."""

import re
from collections import defaultdict
from itertools import chain, islice

from selectolax.lexbor import LexborNode

from tse_spider.extract.content import Content
from tse_spider.extract.headers import refresh_target
from tse_spider.extract.html.elements import Elements
from tse_spider.extract.html.tree import ancestors
from tse_spider.extract.strings import MAX_SUMMARY_LENGTH, one_line, primary_language
from tse_spider.protocols.directives import PRODUCT_TOKEN
from tse_spider.protocols.urls import canonical

_MAX_ANCESTORS = 12
_ADULT_RATING = re.compile(r"\s*(?:adult|mature|restricted|rta-5042-1996-1400-1577-rta)\b", re.IGNORECASE)


class Head:
    def __init__(self, url: str, root: LexborNode, elements: Elements) -> None:
        self._url = url
        self._root = root
        self._headings = elements.headings
        self._values: defaultdict[str, list[str]] = defaultdict(list)  # by meta name, or by "<tag>"
        for node in elements.head:
            self._collect(node)
        scripts = (node for node in elements.scripts if "ld+json" in node.attrs.sget("type"))
        self._json_ld = "".join(script.text_lexbor() for script in scripts)
        self.base = (canonical(base, url) if (base := self._first("<base>")) else None) or url

    def _collect(self, node: LexborNode) -> None:
        tag, attributes = node.tag, node.attributes
        if tag == "meta":
            name = attributes.get("name") or attributes.get("http-equiv") or attributes.get("property")
            if name and (value := attributes.get("content")):
                self._values[name.strip().lower()].append(value)
        elif tag == "link":
            relations = (attributes.get("rel") or "").lower().split()
            if "canonical" in relations and _is_in(node, "head"):
                self._values["<canonical>"].append(attributes.get("href") or "")
            elif (
                "alternate" in relations
                and "hreflang" in attributes
                and "xml" not in str(attributes.get("type"))
            ):
                self._values["<translation>"].append(attributes.get("href") or "")
        elif tag == "base":
            if "href" in attributes:
                self._values["<base>"].append(attributes["href"] or "")
        elif not _is_in(node, "svg"):
            self._values["<title>"].append(node.text().strip())

    def values(self, *names: str) -> list[str]:
        """The values of the meta tags with these names, in the order of the names."""
        return [value for name in names for value in self._values.get(name, ())]

    def linked_data(self, key: str) -> list[str]:
        """The strings under a key in the page's JSON-LD, which is often invalid, so it is read as text."""
        if key not in self._json_ld:
            return []
        values = re.findall(rf'"{key}"\s*+:[\s\[]*+"([^"]{{1,200}})"', self._json_ld)
        return [value.replace("\\/", "/") for value in values]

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
            has_chosen_text=self._first("generator") == "TSE",  # it was made from imported text
            adult=any(map(_ADULT_RATING.match, self._values["rating"])),
            canonical=canonical(preferred, self.base) if preferred else None,
            refresh=refresh_target(self._first("refresh"), self._url, self.base),
        )
        content.obey(self._values["robots"] + self._values[PRODUCT_TOKEN])
        return content

    @property
    def site_names(self) -> list[str]:
        return self.values("og:site_name", "application-name")

    @property
    def is_article(self) -> bool:
        types = (kind.endswith(("Article", "BlogPosting", "Recipe")) for kind in self.linked_data("@type"))
        return self._first("og:type").lower() == "article" or any(types)

    @property
    def has_open_graph(self) -> bool:
        return bool(self._first("og:title", "og:type", "og:url"))

    def _language(self) -> str:
        """The declared language. Some pages declare it only on a block around their content."""
        around_content = islice(ancestors(self._headings[0]), _MAX_ANCESTORS) if self._headings else ()
        for node in chain([self._root], self._root.iter(), around_content):
            attributes = node.attributes
            if declared := attributes.get("lang") or attributes.get("xml:lang"):
                return primary_language(declared)
        return primary_language(self._first("content-language", "language", "dc.language"))


def _is_in(node: LexborNode, tag: str) -> bool:
    return any(parent.tag == tag for parent in islice(ancestors(node), _MAX_ANCESTORS))
