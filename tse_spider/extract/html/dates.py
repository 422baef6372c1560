"""Finds when a page says that it was published and last changed."""

import re
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from tse_spider.extract.dates import date_in, iso_date
from tse_spider.extract.html.boilerplate.names import HINT, hints_in, names_of
from tse_spider.extract.html.boilerplate.regions import size
from tse_spider.extract.html.elements import remaining
from tse_spider.extract.html.head import Head
from tse_spider.extract.html.tree import ancestors, lineage, nodes_after, nodes_before
from tse_spider.extract.strings import BREAK, collapsed, lines, one_line

_PUBLISHED_NAMES = (  # of meta tags, the most trusted first
    "article:published_time datepublished og:published_time og:article:published_time article:published"
    " dc.date.issued dcterms.issued citation_publication_date citation_date pubdate pub_date publishdate"
    " publish-date publish_date publication_date dcterms.created dc.date.created"
)
_MODIFIED_NAMES = (
    "article:modified_time datemodified og:updated_time dcterms.modified dc.date.modified revised"
)
_LABEL_END = r"(?: (?:on|at|am|le|el|em|il|op))?\b[^\n\d]{0,22}(?=\d)"
_PUBLISHED = r"publi[sczéq]\w*|posted|created|opened|written|veröffentlicht|erschienen|erstellt"
_MODIFIED = (
    r"updated?|modifi(?:ed|é|ée|cado|cation)|edited|changed|revised|aktualisiert|geändert|bearbeitet|änderung|stand(?=:)"
    r"|mise? à jour|actualiza\w+|atualiza\w+|aggiorna\w+|bijgewerkt"
)
_LABEL = re.compile(rf"\b(?:(?P<modified>{_MODIFIED})|{_PUBLISHED}){_LABEL_END}", re.IGNORECASE)
_MODIFIED_NAME = re.compile(r"updat|modif|edited|changed|revis", re.IGNORECASE)
_PUBLISHED_NAME = re.compile(r"publish|posted|creat|entry-date", re.IGNORECASE)
_BY = re.compile(r"^(?:by|von|par|por|door)\b|\d,? (?:by|von|par|por|door)\b", re.IGNORECASE)
_YEAR = re.compile(r"20[0-4]\d|199\d")
_DATE_ELEMENTS = (
    "time, [class*=date i], [class*=datum], [class*=time], [class*=publish], [class*=posted], [class*=byline]"
)
_ABOUT_OTHER_PAGES = HINT["comment"] | HINT["related"] | HINT["side"] | HINT["menu"] | HINT["teaser"]
_EVENT = re.compile(r"event|deadline|due|start|expir|birth|today|current|valid|candidate", re.IGNORECASE)
_LEVELS = 4  # of ancestors of the main heading in which a date belongs to it
_MAX_ELEMENTS = 12  # examined at each level
_NEAR = 250  # characters of text between the main heading and its date
_MAX_NODES = 60  # examined for that text
_BYLINE = 70
_LINE = 120  # characters of a line that gives a date; a longer one is prose


class Dates(NamedTuple):
    published: str | None = None
    modified: str | None = None


def declared_dates(head: Head, root: LexborNode, markup: str) -> Dates:
    """The dates in JSON-LD, meta tags or microdata."""
    dates = []
    for key, names in (("datePublished", _PUBLISHED_NAMES), ("dateModified", _MODIFIED_NAMES)):
        found = list(
            filter(None, map(iso_date, (head.linked_data(key)[:1] + head.values(*names.split()))[:3]))
        )
        # A time in the site's own zone has the day that its readers see.
        date = min(found, key=lambda each: each.endswith("+00:00"), default=None)
        if not date and key in markup and (node := root.css_first(f"[itemprop~={key}]")) is not None:
            date = iso_date(_value_of(node))
        dates.append(date)
    return Dates(*dates)


def vague_date(head: Head) -> str | None:
    """The date of a meta tag that does not say what happened then. Any other date is believed first."""
    return next(filter(None, map(iso_date, head.values("dc.date", "dcterms.date", "date"))), None)


def dates_near(heading: LexborNode, times: list[LexborNode], is_article: bool) -> Dates:
    """The dates just before or after the main heading: marked up, labelled, or in an article's byline."""
    after = before = ""
    node = heading
    for block in islice(ancestors(heading), _LEVELS):
        after += _text_after(node, _NEAR + _LINE - size(after))
        before = _text_before(node, _NEAR - len(before)) + before
        node, has_year = block, _YEAR.search(after) or _YEAR.search(before)
        if not has_year and not times:
            continue
        near = f"{lines(collapsed(after))[:_NEAR]}\n{lines(collapsed(before))[-_NEAR:]}"
        dates = _marked_dates(block, near)
        if has_year and not _is_listing(block, heading):
            dates = merged(dates, labelled_dates(near))
            dates = dates if any(dates) else Dates(_date_in_byline(near, is_article))
        if any(dates):
            return dates
    marked = [node for node in remaining(times) if _PUBLISHED_NAME.search(node.attrs.sget("class"))]
    return Dates(iso_date(_value_of(marked[0])) if is_article and len(marked) == 1 else None)


def _is_listing(block: LexborNode, heading: LexborNode) -> bool:
    """Whether the block holds an article other than the heading's."""
    return not lineage(heading).issuperset(article.mem_id for article in block.css("article"))


def _text_after(node: LexborNode, length: int) -> str:
    """At least this much text from the next siblings, if they have it. A long one is not copied whole."""
    text = ""
    for sibling in nodes_after(node, _MAX_NODES if length > 0 else 0):
        for inner in islice(sibling.traverse(include_text=True, skip_empty=True), _MAX_NODES):
            if piece := inner.text_content:
                text, length = text + piece[: 4 * _NEAR], length - len(piece.strip())
                if length <= 0:
                    return text
    return text


def _text_before(node: LexborNode, length: int) -> str:
    text = ""
    for sibling in nodes_before(node, _MAX_NODES if length > 0 else 0):
        if (
            not sibling.is_comment_node
            and len(text := collapsed(sibling.text_lexbor()[-4 * length :]) + text) >= length
        ):
            break
    return text


def _date_in_byline(text: str, is_article: bool) -> str | None:
    """An unlabelled date could be an event's, unless the page is an article or the line names an author."""
    bylines = (line for line in text.split("\n") if len(line) <= _BYLINE and (is_article or _BY.search(line)))
    return next(filter(None, map(date_in, bylines)), None)


def _marked_dates(block: LexborNode, near: str) -> Dates:
    found: dict[bool, str] = {}  # by whether it is the date of a change
    for node in block.css(_DATE_ELEMENTS)[:_MAX_ELEMENTS]:
        text, names = one_line(node.text_lexbor().replace(BREAK, " ")), names_of(node)
        if len(text) > _LINE or (node.tag != "time" and text[:20] not in near) or _EVENT.search(names):
            continue
        if (date := iso_date(_value_of(node)) or date_in(text)) and not _is_about_another_page(node, block):
            previous = (node.prev.text_lexbor() if node.prev is not None else "")[-30:]
            is_change = _MODIFIED_NAME.search(names) and not _PUBLISHED_NAME.search(names)
            label = _LABEL.search(f"{collapsed(previous)} {text} 0")
            found.setdefault(bool(is_change or (label and label["modified"])), date)
    return Dates(found.get(False), found.get(True))


def _is_about_another_page(node: LexborNode, block: LexborNode) -> bool:
    for parent in ancestors(node):
        if parent.mem_id == block.mem_id or not parent.is_element_node:
            break
        if hints_in(names_of(parent)) & _ABOUT_OTHER_PAGES or parent.tag in ("article", "aside", "table"):
            return True
    return False


def labelled_dates(text: str) -> Dates:
    """The dates that follow a label such as "Published on" or "Last updated:", in short lines."""
    found: dict[bool, str] = {}
    for year in islice(_YEAR.finditer(text), 2 * _MAX_ELEMENTS):
        start, end = text.rfind("\n", 0, year.start()) + 1, text.find("\n", year.end())
        line = text[start : end if end >= 0 else None]
        for label in _LABEL.finditer(line) if len(line) <= _LINE else ():
            if date := date_in(line[label.start() : label.end() + 30]):
                found.setdefault(bool(label["modified"]), date)
    return Dates(found.get(False), found.get(True))


def merged(first: Dates, second: Dates) -> Dates:
    return Dates(first.published or second.published, first.modified or second.modified)


def _value_of(node: LexborNode) -> str:
    attributes = node.attributes
    written = attributes.get("datetime") or attributes.get("content")
    return written or (node.tag == "abbr" and attributes.get("title")) or one_line(node.text_lexbor())
