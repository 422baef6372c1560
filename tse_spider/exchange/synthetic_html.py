"""Makes HTML for a page whose own bytes are unknown, or are in a format that an export cannot hold."""

from html import escape

from search.document import text_of
from tse_spider.extract.content import Content

SYNTHETIC_TYPE = "text/html; charset=utf-8"


def synthetic_html(content: Content) -> bytes:
    """Reading it gives the same title, language, dates and text."""
    language = f' lang="{content.language}"' if content.language else ""
    title, text = escape(content.title, quote=False), escape(text_of(content.sections), quote=False)
    head = f'<!DOCTYPE html><html{language}><meta charset="utf-8"><title>{title}</title>'
    head += '<meta name="generator" content="TSE">' * content.has_chosen_text
    for name, date in (("published", content.published), ("modified", content.modified)):
        head += f'<meta property="article:{name}_time" content="{date}">' if date else ""
    return f"{head}<pre>{text}</pre>\n".encode()
