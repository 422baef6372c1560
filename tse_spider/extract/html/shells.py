"""Recognises a shell: a page whose content is drawn by its scripts."""

import re

from search.document import text_of
from tse_spider.extract.content import Content
from tse_spider.extract.html.elements import Elements, remaining
from tse_spider.extract.html.notices import ALMOST_EMPTY, NOTICE, SHORT, text_length

# A page with more text than a notice may be a frame that the server sent: menus, a footer or an opening.
_MAX_FRAME_PROSE = 2000  # characters in its paragraphs
_MAX_FRAME_TEXT = 10_000
_MAX_FRAME_MARKUP = 100_000
_LEAST_PARAGRAPH = 80  # characters; shorter lines are labels

_ASKS_FOR_SCRIPTS = re.compile(
    r"(?:enabl|activ|aktivier|requir|need|turn on|without|habilit|benötig)\w*\W(?:.{0,30}\W)?javascript"
    r"|javascript\W.{0,40}(?:enabl|disabl|requir|activ|aktiv|habilit|support|needed)"
    r"|(?:outdated|unsupported|veraltete\w?|old|(?:update|upgrade) your|modern) (?:web )?browser"
    r"|(?:browser|navigateur|navegador)\W.{0,40}(?:outdated|out.of.date|too old|no[tn] (?:\w+ )?support"
    r"|no longer|unsupported|veraltet|obsol|desactualiz|non pris|no (?:es )?compatible|nicht unterstützt)"
    r"|(?:à jour|actuali[cz]\w+|aktualisieren sie) \w+ (?:browser|navigateur|navegador)"
    r"|^\W*(?:loading|please wait)\W*$",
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
_EMPTY_MAIN = re.compile(  # it may hold the grey boxes that stand for content
    r"<main\b[^<>]{0,500}+>(?:\s|</?(?:div|span|section|p)\b[^<>]{0,500}+>|<!--[^<>]{0,200}-->)*+</main>"
)
_PLACEHOLDER = re.compile(r"^Loading(?: \w+){0,3} ?(?:\.\.\.|…)$", re.MULTILINE)
_ID = re.compile(r"""\sid=["']?([\w-]+)""")
_ID_IN_SCRIPT = re.compile(r"""\(["']#?([\w-]++)["']\)""")
_APPLICATION = re.compile(  # an id or a tag that frameworks give to the place of a whole application
    r"root|(?:\w+-)?app(?:lication|-root)?|_+(?:next|nuxt|gatsby)|swagger-ui"
)
_MOUNT_ID = re.compile(
    r"_*(?:\w+[-_])?(?:root|app|application|mount|outlet)|_+\w+|main|content|view", re.IGNORECASE
)
_MOUNT_ATTRIBUTE = re.compile(r"\s(?:data-)?(?:ng-view|ui-view|ng-include|hx-trigger=.?load)")
_FETCHING_CALLS = ("fetch(", "XMLHttpRequest", ".ajax(", ".getJSON(", "axios")
_WRITES = re.compile(r"innerHTML|createElement\(.[^sl]")
_TEMPLATE = re.compile(r"-(?:(?<=\s[vx]-)(?:for|if|cloak)|(?<=[\s-]ng-)(?:app|repeat|controller))[\s=>]")
_ROUTE_LINK = re.compile(r"""#(?:(?<=href=["']#)|(?<=href=#))!?/\w""")


def is_script_warning(text: str) -> bool:
    """Whether the text of a `noscript` only asks for scripts."""
    return len(text.strip()) < SHORT and "javascript" in text.lower()


def needs_javascript(url: str, markup: str, content: Content, elements: Elements, has_warning: bool) -> bool:
    """Whether the page has scripts and little text of its own, and shows that the scripts draw more.

    A site's own search page draws nothing without a query.
    """
    if not elements.scripts or elements.preformatted or (length := text_length(content)) > _MAX_FRAME_TEXT:
        return False
    if length > NOTICE and (len(markup) > _MAX_FRAME_MARKUP or _prose_length(content) > _MAX_FRAME_PROSE):
        return False
    if content.refresh or _SEARCH_PAGE.search(url) or not _RUNS.search(markup):
        return False
    if length > NOTICE:
        return _is_unfilled_frame(markup, content, elements)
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
        names += _ID.findall(attributes) + ["tbody"] * (tag == "tbody")
    if any(map(_MOUNT_ID.fullmatch, names)) or _EMPTY_MAIN.search(markup):
        return True
    return _looks_up_any(markup, names) and (_fetches(markup) or bool(_WRITES.search(markup)))


def _is_unfilled_frame(markup: str, content: Content, elements: Elements) -> bool:
    """Many whole pages have an empty place for a dialog or a widget, so only clear signs count here."""
    if _EMPTY_MAIN.search(markup):
        return True
    if _PLACEHOLDER.search(text := text_of(content.sections)) and not _ONE_FEATURE.search(text):
        return True
    ids, has_heading = set(), bool(remaining(elements.headings))
    for tag, attributes in _EMPTY_ELEMENT.findall(markup):
        ids.update(own := _ID.findall(attributes))
        if any(map(_APPLICATION.fullmatch, [tag, *own])) or _MOUNT_ATTRIBUTE.search(attributes):
            return True
        if "-" in tag and "icon" not in tag and not has_heading:
            return True
    if not ids or not _fetches(markup):
        return False
    in_main_text = ids.intersection(node.id for node in remaining(elements.layout))
    return _looks_up_any(markup, [name for name in in_main_text if not _ONE_FEATURE.search(name)])


def _fetches(markup: str) -> bool:
    return any(call in markup for call in _FETCHING_CALLS)


def _looks_up_any(markup: str, names: list[str]) -> bool:
    """Whether a script of the page looks up an element by one of these names."""
    return bool(names) and not set(_ID_IN_SCRIPT.findall(markup)).isdisjoint(names)


def _prose_length(content: Content) -> int:
    lengths = (len(line) for section in content.sections for line in section.text.split("\n"))
    return sum(length for length in lengths if length >= _LEAST_PARAGRAPH)
