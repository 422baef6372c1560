"""The Markdown reader, which converts to HTML and reads that."""

import re
from collections import Counter
from itertools import pairwise

from markdown_it import MarkdownIt

from tse_spider.extract.content import Content, RawDocument
from tse_spider.extract.dates import iso_date
from tse_spider.extract.html.page import read_converted
from tse_spider.extract.strings import MAX_SUMMARY_LENGTH, first_line, one_line, primary_language, storable

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_NOT_IN_SLUG = re.compile(r"[^\w -]")
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(?=[\w-]+[ \t]*[:=])(.*?)^\1[ \t]*\r?$", re.DOTALL | re.M)
_FIELD = re.compile(r"^(\w+)[ \t]*[:=](.*)", re.MULTILINE)


def read(document: RawDocument) -> Content:
    text = storable(document.text())
    fields: dict[str, str] = {}
    if front_matter := _FRONT_MATTER.match(text):
        fields = {name.lower(): value.strip(" \t\r\"'") for name, value in _FIELD.findall(front_matter[2])}
        text = text[front_matter.end() :]
    document.converted_html = to_html(text)
    content = read_converted(document.url, document.converted_html)
    content.title = one_line(fields.get("title", "")) or content.title or first_line(text)
    content.description = one_line(fields.get("description", ""), MAX_SUMMARY_LENGTH)
    content.language = primary_language(fields.get("lang", ""))
    content.published = _first_date(fields, "date", "published", "publishdate", "pubdate", "created")
    content.modified = _first_date(
        fields, "lastmod", "modified", "updated", "last_modified_at", "last_updated"
    )
    return content


def _first_date(fields: dict[str, str], *names: str) -> str | None:
    return next(filter(None, (iso_date(fields.get(name, "")) for name in names)), None)


def to_html(markdown: str) -> str:
    """Convert Markdown. Headings get the ids that GitHub and most site generators give them."""
    tokens = _PARSER.parse(markdown)
    uses: Counter[str] = Counter()
    for token, inline in pairwise(tokens):
        if token.type == "heading_open":
            words = "".join(part.content for part in inline.children or () if part.type != "html_inline")
            slug = _NOT_IN_SLUG.sub("", words.lower()).replace(" ", "-")
            token.attrSet("id", f"{slug}-{uses[slug]}" if uses[slug] else slug)
            uses[slug] += 1
    return str(_PARSER.renderer.render(tokens, _PARSER.options, {}))
