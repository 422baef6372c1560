"""The steps of reading an HTML page, in order."""

from selectolax.lexbor import LexborNode

from search.document import Section
from tse_spider.extract.content import Content, RawDocument
from tse_spider.extract.html.boilerplate.navigation import Navigation
from tse_spider.extract.html.elements import Elements, group_elements, remaining, remove
from tse_spider.extract.html.head import Head
from tse_spider.extract.html.hyperlinks import Hyperlinks
from tse_spider.extract.html.marks import mark_blocks
from tse_spider.extract.html.nosnippet import take_nosnippet_text
from tse_spider.extract.html.parsing import parse
from tse_spider.extract.html.sections import read_sections
from tse_spider.extract.links import LinkList
from tse_spider.extract.strings import collapsed, lines, one_line

# Lengths of a page's text, without its headings.
_ALMOST_EMPTY = 20
_LITTLE = 200


def read(document: RawDocument) -> Content:
    nodes = parse(document.text(), is_xml="xhtml" in document.content_type.lower())
    return _read_tree(document.url, nodes, document.body, has_boilerplate=True)


def read_converted(url: str, markup: str) -> Content:
    """Read HTML that a sandboxed reader made from another format. All of it is main text."""
    return _read_tree(url, parse(markup, in_sandbox=True), b"", has_boilerplate=False)


def _read_tree(url: str, nodes: list[LexborNode], body: bytes, has_boilerplate: bool) -> Content:
    root, elements = nodes[0], group_elements(nodes)
    head = Head(url, root, elements)
    content = head.content()
    warnings = [notice for notice in elements.noscripts if _asks_for_javascript(notice)]
    remove(elements.head + elements.scripts + elements.invisible + warnings)
    if b"indexterm" in body:
        remove(root.css("span.indexterm, div.indexterm"))

    may_have_nosnippet = b"nippet" in body or b"NIPPET" in body or b"\0" in body  # NUL: it may be UTF-16
    has_nosnippet = may_have_nosnippet and root.css_first("[data-nosnippet]") is not None
    mark_blocks(root, elements)
    hyperlinks = Hyperlinks(elements, LinkList(url, head.base))
    remove(elements.frames)
    navigation = Navigation(hyperlinks.texts)
    if has_boilerplate:
        navigation.remove_from(elements)
    content.asks_for_password = any(map(_is_password_field, remaining(elements.inputs)))
    content.nosnippet_text = take_nosnippet_text(root) if has_nosnippet else ""
    content.alt_text = _alt_text(elements)
    content.sections = read_sections(root, elements, hyperlinks.texts)

    length = sum(len(section.text) for section in content.sections) + len(content.nosnippet_text)
    if not has_nosnippet and (contents := lines(collapsed(navigation.restore_contents(length)))):
        content.sections.append(Section(text=contents))
    is_shell = length < (_LITTLE if warnings else _ALMOST_EMPTY) and not remaining(elements.headings)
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
