"""Recognises a shell: a page whose content is drawn by its scripts."""

import re

from search.document import text_of
from tse_spider.extract.content import Content
from tse_spider.extract.html.elements import Elements, remaining
from tse_spider.extract.html.notices import ALMOST_EMPTY, NOTICE, SHORT, text_length

_ASKS_FOR_SCRIPTS = re.compile(
    r"(?:enabl|activ|aktivier|requir|need|turn on|without|habilit|benötig)\w*\W(?:.{0,30}\W)?javascript"
    r"|javascript\W.{0,40}(?:enabl|disabl|requir|activ|aktiv|habilit|support|needed)"
    r"|(?:outdated|unsupported|veraltete\w?|old|(?:update|upgrade) your|modern) (?:web )?browser"
    r"|(?:browser|navigateur|navegador)\W.{0,40}(?:outdated|out.of.date|too old|no[tn] (?:\w+ )?support"
    r"|no longer|unsupported|veraltet|obsol|desactualiz)|^\W*(?:loading|please wait)\W*$",
    re.IGNORECASE | re.MULTILINE,
)
_ONE_FEATURE = re.compile(r"links\b|\b(?:comments|search|video|menu)\b")  # that alone needs scripts
_SEARCH_PAGE = re.compile(r"/search(?:/index)?(?:\.\w+|/)?(?:\?|$)")
_RUNS = re.compile(r"<script(?![^>]{0,300}?json[\"'\s>])", re.IGNORECASE)
_MAY_DRAW = re.compile(
    r"<script[^>]{0,300}?\ssrc|\b(?:document|location|import|innerHTML)\b|\$\(", re.IGNORECASE
)
_SENTENCE = re.compile(r"\w[.!](?!\.)")  # a placeholder, such as "Loading...", is none
_EMPTY_ELEMENT = re.compile(
    r"<(div|main|section|article|ul|ol|tbody|table|p|[a-z]\w{0,30}+-[\w-]{1,30}+)(\s[^<>]{0,500}+)?>"
    r"(?:\s|<!--[^<>]{0,200}-->)*+(?:(?:<\w[^<>]{0,200}>)?\s*+[Ll]oading[^<>]{0,40}(?:</\w+>\s*+)??)?</\1>"
)
_ID = re.compile(r"""\sid=["']?([\w-]+)""")
_ID_IN_SCRIPT = re.compile(r"""\(["']#?([\w-]++)["']\)""")
_MOUNT_ID = re.compile(
    r"_*(?:\w+[-_])?(?:root|app|application|mount|outlet)|_+\w+|main|content|view", re.IGNORECASE
)
_MOUNT_ATTRIBUTE = re.compile(r"\s(?:data-)?(?:ng-view|ui-view|ng-include|hx-trigger=.?load)")
_LOADS_DATA = re.compile(
    r"\bfetch\(|XMLHttpRequest|\.(?:ajax|getJSON)\(|axios|innerHTML|createElement\(.[^sl]"
)
_TEMPLATE = re.compile(r"-(?:(?<=\s[vx]-)(?:for|if|cloak)|(?<=[\s-]ng-)(?:app|repeat|controller))[\s=>]")
_ROUTE_LINK = re.compile(r"""#(?:(?<=href=["']#)|(?<=href=#))!?/\w""")


def is_script_warning(text: str) -> bool:
    """Whether the text of a `noscript` only asks for scripts."""
    return len(text.strip()) < SHORT and "javascript" in text.lower()


def needs_javascript(url: str, markup: str, content: Content, elements: Elements, has_warning: bool) -> bool:
    """Whether the page has scripts and little text, and shows that the scripts draw more.

    A site's own search page draws nothing without a query.
    """
    if not elements.scripts or (length := text_length(content)) > NOTICE or elements.preformatted:
        return False
    if content.refresh or _SEARCH_PAGE.search(url) or not _RUNS.search(markup):
        return False
    if _has_mount_point(markup, length) or _TEMPLATE.search(markup) or _ROUTE_LINK.search(markup):
        return True
    if elements.frames:
        return False
    if _ASKS_FOR_SCRIPTS.search(text := text_of(content.sections)) and not _ONE_FEATURE.search(text):
        other_lines = (line for line in text.split("\n") if not _ASKS_FOR_SCRIPTS.search(line))
        return sum(map(len, other_lines)) < SHORT
    if has_warning:
        return length < SHORT and not remaining(elements.headings)
    is_empty = length < ALMOST_EMPTY and not remaining(elements.headings) and not _SENTENCE.search(text)
    return is_empty and bool(_MAY_DRAW.search(markup))


def _has_mount_point(markup: str, length: int) -> bool:
    """Whether an empty element is named as a place for an application, or the page's own script fills it."""
    names = []
    for tag, attributes in _EMPTY_ELEMENT.findall(markup):
        is_component = "-" in tag and "icon" not in tag and length < SHORT
        if tag == "main" or is_component or _MOUNT_ATTRIBUTE.search(attributes):
            return True
        names += _ID.findall(attributes)
    if any(map(_MOUNT_ID.fullmatch, names)):
        return True
    is_used = names and not set(_ID_IN_SCRIPT.findall(markup)).isdisjoint(names)
    return bool(is_used and _LOADS_DATA.search(markup))
