"""The steps of reading an HTML page, in order."""

import re

from selectolax.lexbor import LexborNode

from search.document import Section, text_of
from tse_spider.extract.content import RENDERED_HEADER, Content, RawDocument
from tse_spider.extract.html.boilerplate.remover import BoilerplateRemover
from tse_spider.extract.html.dates import (
    Dates,
    dates_near,
    declared_dates,
    labelled_dates,
    merged,
    vague_date,
)
from tse_spider.extract.html.elements import Elements, group_elements, remaining, remove
from tse_spider.extract.html.head import Head
from tse_spider.extract.html.hyperlinks import Hyperlinks
from tse_spider.extract.html.inline import separate_words
from tse_spider.extract.html.listings import listing_signs
from tse_spider.extract.html.marks import mark_blocks
from tse_spider.extract.html.nosnippet import take_nosnippet_text
from tse_spider.extract.html.notices import says_not_found
from tse_spider.extract.html.parsing import parse
from tse_spider.extract.html.routes import Routes
from tse_spider.extract.html.sections import read_sections
from tse_spider.extract.html.shells import is_script_warning, needs_javascript
from tse_spider.extract.html.titles import main_heading, site_names, split_site_name, text_of_heading
from tse_spider.extract.links import LinkList
from tse_spider.extract.strings import MAX_LABEL_LENGTH, collapsed, lines, one_line

_DATE_LINES = 5  # at the end of the text, where a "Last updated" line may be
_DATE_LINE = re.compile(r"(?:^|[·|•] )(?:last |page |this page |updated|zuletzt|letzte)", re.IGNORECASE)


def read(document: RawDocument) -> Content:
    markup, other_readings = separate_words(document.text())
    nodes = parse(markup, is_xml="xhtml" in document.content_type.lower())
    page = _Page(document.url, markup, nodes, is_rendered=bool(document.header(RENDERED_HEADER)))
    page.remove_boilerplate(document)
    content = page.read_text()
    page.read_date_line()
    content.needs_javascript = needs_javascript(
        document.url, markup, content, page.elements, page.has_script_warning
    )
    content.not_found = says_not_found(document.url, content, page.elements)
    content.listing_signs = listing_signs(document.url, content)
    if other_readings:
        text = text_of(content.sections)
        readings = [other for reading, other in other_readings.items() if reading in text]
        content.alt_text = "\n".join(filter(None, [content.alt_text, *readings]))
    return content


def read_converted(url: str, markup: str) -> Content:
    """Read HTML that a sandboxed reader made from another format. All of it is main text."""
    return _Page(url, markup, parse(markup, in_sandbox=True)).read_text()


class _Page:
    """A parsed page. Each step removes from the tree what it has read."""

    def __init__(self, url: str, markup: str, nodes: list[LexborNode], is_rendered: bool = False) -> None:
        self._root = root = nodes[0]
        self.elements = elements = group_elements(nodes)
        self._head = head = Head(url, root, elements)
        self._content = head.content()
        self._dates = declared_dates(head, root, markup)
        is_entry = "hentry" in markup and (" hentry" in markup or '"hentry' in markup)
        self._is_article = head.is_article or is_entry
        # Forums call a thread an article too. Its replies are its content.
        self._is_thread = self._is_article and ("DiscussionForumPosting" in markup or "QAPage" in markup)
        self._has_nosnippet = root.css_matches("[data-nosnippet]")

        warnings = [notice for notice in elements.noscripts if is_script_warning(notice.text())]
        self.has_script_warning = bool(warnings)
        remove(elements.head + elements.scripts + elements.invisible + warnings)
        if "indexterm" in markup:
            remove(root.css("span.indexterm, div.indexterm"))
        mark_blocks(root, elements)
        self._routes = Routes(url, head.base, root, elements.anchors) if is_rendered else None
        self._links = LinkList(url, head.base, is_rendered)
        self._hyperlinks = Hyperlinks(elements, self._links)
        remove(elements.frames)
        self._site_names = site_names(url, head.site_names, elements.anchors)
        self._heading = main_heading(elements.headings, self._content.title, self._site_names)
        self._remover = BoilerplateRemover(root, elements, self._hyperlinks, len(markup))

    def remove_boilerplate(self, document: RawDocument) -> None:
        content, remover, heading = self._content, self._remover, self._heading
        has_selection = remover.apply_selectors(document.selectors)
        content.has_chosen_text |= has_selection
        if not has_selection:
            remover.remove_navigation()
        if heading is not None and not self._dates.published:
            self._dates = merged(self._dates, dates_near(heading, self.elements.times, self._is_article))
        content.asks_for_password = any(map(_is_password_field, remaining(self.elements.inputs)))
        if not has_selection:
            # Wikis and trackers call their pages articles too, but give no date of publication.
            is_article = self._is_article and self._dates.published is not None and not self._is_thread
            remover.remove_the_rest(heading, is_article, self._head)
        content.boilerplate = remover.text

    def read_text(self) -> Content:
        content, navigation = self._content, self._remover.navigation
        if self._has_nosnippet:  # before any text is read for a field that is shown
            content.nosnippet_text = take_nosnippet_text(self._root)
        content.heading = text_of_heading(self._heading)
        content.title, content.site_name = split_site_name(content.title, self._heading, self._site_names)
        content.alt_text = _alt_text(self.elements)
        content.sections = sections = read_sections(self._root, self.elements, self._hyperlinks.texts)
        if self._routes:
            self._routes.set_anchors(sections)
        length = sum(len(section.text) for section in sections)
        if not self._has_nosnippet and (contents := lines(collapsed(navigation.restore_contents(length)))):
            sections.append(Section(text=contents))
        first_heading = next((section.heading for section in sections if section.heading), "")
        content.title = content.title or first_heading
        self._hyperlinks.merged(navigation.links)
        for url in filter(None, map(self._links.resolve, self._head.values("<translation>"))):
            self._links.add(url, "", navigation=True)
        self._links.store_in(content)
        return content

    def read_date_line(self) -> None:
        """Settle the dates. A last line that dates a change is no main text: it can change on its own."""
        content, modified = self._content, None
        for section in content.sections[-2:] if _is_brief(content.sections) else content.sections[-1:]:
            kept = section.text.rsplit("\n", _DATE_LINES)
            for line in kept[1:] if len(kept) > 1 else kept * (len(content.sections) > 1):
                if (
                    len(line) < MAX_LABEL_LENGTH
                    and _DATE_LINE.search(line)
                    and (date := labelled_dates(line).modified)
                ):
                    modified = date
                    kept.remove(line)
            section.text = "\n".join(kept)
        modified = modified or labelled_dates(self._remover.footer_text).modified
        content.published, content.modified = merged(self._dates, Dates(vague_date(self._head), modified))


def _is_brief(sections: list[Section]) -> bool:
    """Whether the last section is only a line, such as a list of downloads."""
    return bool(sections) and len(sections[-1].text) < MAX_LABEL_LENGTH and "\n" not in sections[-1].text


def _is_password_field(field: LexborNode) -> bool:
    return field.attrs.sget("type").lower() == "password"


def _alt_text(elements: Elements) -> str:
    descriptions = (one_line(image.attrs.sget("alt")) for image in remaining(elements.images))
    return "\n".join(filter(None, dict.fromkeys(descriptions)))
