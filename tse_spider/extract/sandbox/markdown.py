"""Markdown to HTML."""

import re
from collections import Counter
from itertools import pairwise

from markdown_it import MarkdownIt

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_NOT_IN_SLUG = re.compile(r"[^\w -]")


def convert(body: bytes) -> str:
    """Headings get the ids that GitHub and most site generators give them."""
    tokens = _PARSER.parse(body.decode())
    uses: Counter[str] = Counter()
    for token, inline in pairwise(tokens):
        if token.type == "heading_open":
            words = "".join(part.content for part in inline.children or () if part.type != "html_inline")
            slug = _NOT_IN_SLUG.sub("", words.lower()).replace(" ", "-")
            token.attrSet("id", f"{slug}-{uses[slug]}" if uses[slug] else slug)
            uses[slug] += 1
    return str(_PARSER.renderer.render(tokens, _PARSER.options, {}))
