"""Finds what is never a page's text: dialogs, forms, buttons, share bars, and edit and skip links."""

import re
from collections.abc import Iterator, Set
from itertools import islice

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.boilerplate.landmarks import Landmark, NamedBlock
from tse_spider.extract.html.boilerplate.names import HINT, names_of
from tse_spider.extract.html.boilerplate.regions import size
from tse_spider.extract.html.elements import Elements, remaining
from tse_spider.extract.html.hyperlinks import Hyperlinks
from tse_spider.extract.html.tree import HEADINGS, ancestors, is_among_words
from tse_spider.extract.strings import BREAK

# The most characters, without white space, of each kind.
_LABEL = 40  # of a button or a link
_BAR = 300  # of a share bar, an advertisement or a sign-up box
_NOTICE = 1200  # of a consent notice, a form, or a list of related pages
_FIRST_LINKS = 6  # of those within the page; skip links are among them

_BARS = HINT["share"] | HINT["advert"] | HINT["promotion"]
_WIDGETS = _BARS | HINT["consent"] | HINT["related"] | HINT["reply_form"]
_CONTROLS = "a, button, input"
_COOKIES = re.compile(r"cookie|consent|privacy|datenschutz", re.IGNORECASE)
_ACCEPT = re.compile(
    r"\bok\b|got it|agree|understand|accept|allow|akzept|acept|accett|aceit|zustimmen|verstanden",
    re.IGNORECASE,
)
_SKIP = re.compile(
    r"\s*(?:(?:skip|jump) (?:to|nav|links?$)|skip$|(?:go|back) to (?:top|main|content))", re.IGNORECASE
)
_SKIP_CLASS = re.compile("skip|jump")
_EDIT_URL = re.compile(r"=v?edit(?:&(?!redlink)|$)|/_?edit(?:[/?]|$)")


def find_widgets(
    root: LexborNode,
    elements: Elements,
    named: list[NamedBlock],
    links: Hyperlinks,
    kept: Set[int],
    most: int,
) -> Iterator[LexborNode]:
    """The widgets of a page, other than `kept` elements. Remove each one before asking for the next.

    At most `most` candidates of each kind are measured.
    """
    candidates = (
        block
        for block in named
        if (block.hints & _WIDGETS or block.landmark in (Landmark.DIALOG, Landmark.FORM))
        and block.node.parent is not None
        and block.node.mem_id not in kept
    )
    page_size = 0
    for block in islice(candidates, most):
        page_size = page_size or size(root.text_lexbor())
        if _is_widget(block, page_size):
            yield block.node
    for button in remaining(elements.buttons)[:most]:
        if button.parent is not None and size(label := button.text_lexbor()) <= _LABEL:
            if notice := _ACCEPT.search(label.replace(BREAK, " ")) and _consent_notice_around(button, kept):
                yield notice
            elif not _is_title(button):
                yield button
    for link in remaining(links.within_page[:_FIRST_LINKS]):
        text = links.texts[link.mem_id]
        if size(text) <= _LABEL and (_SKIP.match(text) or _SKIP_CLASS.search(link.attrs.sget("class"))):
            yield link
    for link in links.to_editors[:most]:
        if link.parent is not None and (control := _edit_control(link, links.texts[link.mem_id])) is not None:
            yield control


def may_be_content(widget: LexborNode) -> bool:
    """Whether a widget is more than a control, a form or a consent notice, as a dialog of help is."""
    return (
        widget.tag not in ("a", "button", "span")
        and widget.css_first("form, input, textarea") is None
        and not _COOKIES.search(widget.text_lexbor())
    )


def _is_widget(block: NamedBlock, page_size: int) -> bool:
    node, landmark, hints = block
    if any(parent.tag == "pre" for parent in islice(ancestors(node), 3)):  # a function may have any name
        return False
    length = size(text := node.text_lexbor())
    is_minor = 2 * length < page_size
    if landmark is Landmark.DIALOG:
        return is_minor or bool(_COOKIES.search(text, 0, 4 * _NOTICE))
    if hints & HINT["consent"] and _COOKIES.search(text, 0, 4 * _NOTICE) and node.css_first(_CONTROLS):
        is_notice = is_minor or length <= _NOTICE or node.css_first("button") is not None
        return is_notice and not _is_about_cookies(node)
    if hints & HINT["reply_form"] and node.css_first("form") is not None:
        return length <= _NOTICE
    if landmark is Landmark.FORM:  # some applications put their content in one
        labels = size("".join(label.text_lexbor() for label in node.css("label, button, legend")[:50]))
        holds_content = node.css_first("pre, article, th, h1, h2") or not node.css_first(
            "input, button, label"
        )
        return not holds_content and (2 * labels >= length or (is_minor and length - labels <= _BAR))
    if hints & HINT["related"]:
        return (
            is_minor
            and length <= _NOTICE
            and node.css_first("a") is not None
            and not node.css_first("pre, th, [class*=table]")
        )
    return (
        bool(hints & _BARS) and is_minor and length <= _BAR and not node.css_first("pre, table, blockquote")
    )


def _is_about_cookies(block: LexborNode) -> bool:
    """Whether the block is a section that is named after its subject, and asks for nothing."""
    return (
        not {"cookie", "cookies"}.isdisjoint(names_of(block).lower().split())
        and block.css_first("h1, h2, h3, h4") is not None
        and not any(_ACCEPT.search(control.html or "") for control in block.css(_CONTROLS))
    )


def _consent_notice_around(button: LexborNode, kept: Set[int]) -> LexborNode | None:
    """The smallest block around an "Accept" button that speaks of cookies."""
    for block in islice(ancestors(button), 4):
        if (
            block.mem_id in kept
            or block.tag == "body"
            or (length := size(text := block.text_lexbor())) > _NOTICE
        ):
            break
        if length > _LABEL // 2 and "cookie" in text.lower():
            return block
    return None


def _is_title(button: LexborNode) -> bool:
    """Whether the button names content, as in a heading, a tab or an accordion, or is in a sentence."""
    attributes, parent = button.attributes, button.parent
    opens_content = "aria-expanded" in attributes or "aria-controls" in attributes
    is_in_sentence = any(mark and is_among_words(mark) for mark in (button.prev, button.next))
    return opens_content or is_in_sentence or (parent is not None and parent.tag in HEADINGS)


def _edit_control(link: LexborNode, text: str) -> LexborNode | None:
    """The link, or the element with its brackets, if it opens an editor and is not in a sentence."""
    parent = link.parent
    if (
        not _EDIT_URL.search(link.attrs.sget("href"))
        or not parent
        or size(text) > _LABEL
        or is_among_words(link)
    ):
        return None
    is_wrapper = parent.tag == "span" and "edit" in parent.attrs.sget("class")
    return parent if is_wrapper and size(parent.text_lexbor()) <= 2 * _LABEL else link
