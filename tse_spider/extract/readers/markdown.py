"""Read Markdown as the HTML that it stands for."""

import re

from tse_spider.extract.content import Content
from tse_spider.extract.html import read_html
from tse_spider.extract.readers.text import first_line
from tse_spider.extract.sandbox.process import DOCUMENTS
from tse_spider.extract.strings import MAX_SUMMARY_LENGTH, one_line, primary_language, storable

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(?=[\w-]+[ \t]*[:=])(.*?)^\1[ \t]*\r?$", re.DOTALL | re.M)
_FIELD = re.compile(r"^(\w+)[ \t]*[:=](.*)", re.MULTILINE)


def read_markdown(url: str, text: str) -> Content:
    text = storable(text)
    fields: dict[str, str] = {}
    if front_matter := _FRONT_MATTER.match(text):
        fields = {name.lower(): value.strip(" \t\r\"'") for name, value in _FIELD.findall(front_matter[2])}
        text = text[front_matter.end() :]
    content = read_html(url, DOCUMENTS.convert("markdown", text.encode()), has_navigation=False)
    content.title = one_line(fields.get("title", "")) or content.title or first_line(text)
    content.description = one_line(fields.get("description", ""), MAX_SUMMARY_LENGTH)
    content.language = primary_language(fields.get("lang", ""))
    return content
