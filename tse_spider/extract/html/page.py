"""The steps of reading an HTML page, in order."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from tse_spider.extract.content import Content
from tse_spider.extract.html.elements import Elements, remaining, remove, sort_elements
from tse_spider.extract.html.head import Head
from tse_spider.extract.html.hyperlinks import read_links
from tse_spider.extract.html.navigation import find_navigation
from tse_spider.extract.html.sections import mark_blocks, read_sections
from tse_spider.extract.links import LinkList
from tse_spider.extract.words import one_line

_MOST_TEXT_IN_A_SHELL = 200  # characters; a page with scripts and no more than this is filled in by them


def read_html(url: str, markup: str) -> Content:
    tree = LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
    root = tree.root
    assert root is not None  # the parser makes one for any input
    elements = sort_elements(root)
    head = Head(url, root, elements.head)
    content = head.content()
    remove(elements.head + elements.scripts + elements.unseen)

    navigation = find_navigation(elements)
    mark_blocks(elements)
    links = LinkList(url, head.base)
    read_links(elements, navigation, links)
    links.store_in(content)
    remove(navigation + elements.frames)

    content.alt_text = _alt_text(elements)
    content.asks_for_password = any(
        field.attrs.sget("type").lower() == "password" for field in remaining(elements.inputs)
    )
    content.sections = read_sections(root, elements)
    content.title = content.title or next((part.heading for part in content.sections if part.heading), "")
    content.needs_javascript = bool(elements.scripts) and (
        sum(len(part.text) for part in content.sections) < _MOST_TEXT_IN_A_SHELL and not content.links
    )
    return content


def _alt_text(elements: Elements) -> str:
    descriptions = (one_line(image.attrs.sget("alt")) for image in remaining(elements.images))
    return "\n".join(filter(None, dict.fromkeys(descriptions)))
