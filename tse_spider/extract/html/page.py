"""The steps of reading an HTML page, in order."""

from selectolax.lexbor import LexborNode

from search.document import Section
from tse_spider.extract.content import Content
from tse_spider.extract.html.boilerplate.navigation import Navigation
from tse_spider.extract.html.elements import Elements, remaining, remove, sort_elements
from tse_spider.extract.html.head import Head
from tse_spider.extract.html.hyperlinks import Hyperlinks
from tse_spider.extract.html.marks import mark_blocks
from tse_spider.extract.html.parsing import parse
from tse_spider.extract.html.sections import read_sections
from tse_spider.extract.links import LinkList
from tse_spider.extract.strings import collapsed, lines, one_line

# In characters of text under a page's headings.
_NEXT_TO_NOTHING = 20
_LITTLE = 200


def read_html(url: str, markup: str, is_xml: bool = False, has_navigation: bool = True) -> Content:
    root = parse(markup, is_xml)
    elements = sort_elements(root)
    head = Head(url, root, elements)
    content = head.content()
    warnings = [notice for notice in elements.noscripts if _asks_for_javascript(notice)]
    remove(elements.head + elements.scripts + elements.unseen + warnings)
    if "indexterm" in markup:
        remove(root.css("span.indexterm, div.indexterm"))

    mark_blocks(root, elements)
    hyperlinks = Hyperlinks(elements, LinkList(url, head.base))
    remove(elements.frames)
    navigation = Navigation(hyperlinks.texts)
    if has_navigation:
        navigation.take_from(elements)
    content.alt_text = _alt_text(elements)
    content.asks_for_password = any(map(_is_password_field, remaining(elements.inputs)))
    content.sections = read_sections(root, elements, hyperlinks.texts)

    length = sum(len(section.text) for section in content.sections)
    if contents := lines(collapsed(navigation.give_back_contents(length))):
        content.sections.append(Section(text=contents))
    is_shell = length < (_LITTLE if warnings else _NEXT_TO_NOTHING) and not remaining(elements.headings)
    content.needs_javascript = is_shell and bool(elements.scripts) and not elements.frames
    content.title = content.title or next((part.heading for part in content.sections if part.heading), "")
    hyperlinks.merged(navigation.links).store_in(content)
    return content


def _asks_for_javascript(notice: LexborNode) -> bool:
    text = notice.text().strip()
    return len(text) < _LITTLE and "javascript" in text.lower()


def _is_password_field(field: LexborNode) -> bool:
    return field.attrs.sget("type").lower() == "password"


def _alt_text(elements: Elements) -> str:
    descriptions = (one_line(image.attrs.sget("alt")) for image in remaining(elements.images))
    return "\n".join(filter(None, dict.fromkeys(descriptions)))
