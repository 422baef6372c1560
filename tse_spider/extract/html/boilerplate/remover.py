"""Runs the steps that remove boilerplate, and keeps what they removed."""

from selectolax.lexbor import LexborNode

from tse_spider.extract.content import NO_SELECTORS, Selectors
from tse_spider.extract.html.boilerplate.landmarks import NamedBlock, named_blocks
from tse_spider.extract.html.boilerplate.names import hints_in
from tse_spider.extract.html.boilerplate.navigation import Navigation
from tse_spider.extract.html.boilerplate.regions import size
from tse_spider.extract.html.boilerplate.widgets import find_widgets, may_be_content
from tse_spider.extract.html.elements import Elements, remaining, remove
from tse_spider.extract.html.head import Head
from tse_spider.extract.html.hyperlinks import Hyperlinks
from tse_spider.extract.html.marks import insert_before
from tse_spider.extract.html.tree import ancestors, lineage
from tse_spider.extract.strings import BREAK, collapsed, lines

_MAX_CANDIDATES = 500  # widgets of each kind that are measured on a page
_MAX_MEASURED = 100_000_000  # characters; each candidate may hold the whole page
_MAX_BLOCKS = 5000  # a page with more is a listing or a reference, which the classifier was not fitted on
_TEMPLATE = hints_in("sidebar consent share related promo advert comment teaser")
_SOCIAL = hints_in("share comment respond")  # these count even if the block has been removed


class BoilerplateRemover:
    """Works on a page whose blocks are marked. `length` is that of its markup."""

    def __init__(self, root: LexborNode, elements: Elements, links: Hyperlinks, length: int) -> None:
        self._max_candidates = min(_MAX_CANDIDATES, _MAX_MEASURED // (length + 1))
        self.navigation = Navigation(links.texts)
        self._root = root
        self._elements = elements
        self._links = links
        self._named: list[NamedBlock] = []
        self._removed: list[str] = []

    def apply_selectors(self, selectors: Selectors) -> bool:
        """Do what `--remove` and `--content` ask. Returns whether `--content` found the main text."""
        if selectors == NO_SELECTORS:
            return False
        root = self._root
        chosen = [node for css in selectors.content for node in root.css(css)]
        unwanted = [node for css in selectors.remove for node in root.css(css)]
        remove([node for node in unwanted if node.mem_id != root.mem_id])
        chosen_ids = {node.mem_id for node in remaining(chosen)}
        if not any(size(node.text_lexbor()) for node in remaining(chosen)):
            return False
        outermost = (node for node in remaining(chosen) if chosen_ids.isdisjoint(lineage(node.parent)))
        around = {parent.mem_id: parent for node in outermost for parent in ancestors(node) if parent.parent}
        for parent in around.values():
            for child in list(parent.iter(include_text=True)):
                if child.mem_id in chosen_ids:
                    insert_before(child, BREAK.encode())
                elif child.mem_id not in around:
                    child.decompose()
        self.navigation.links.update(link.mem_id for link in self._elements.anchors if link.parent is None)
        return True

    def remove_navigation(self) -> None:
        self._named = named_blocks(remaining(self._elements.layout))
        self.navigation.remove_from(self._elements, self._named)

    def remove_the_rest(self, heading: LexborNode | None, is_article: bool, head: Head) -> None:
        """Remove widgets, and classify the blocks of a page that shows signs of a CMS's template."""
        root, elements, named = self._root, self._elements, self._named
        kept = self.navigation.kept | lineage(heading)
        for widget in find_widgets(root, elements, named, self._links, kept, self._max_candidates):
            if may_be_content(widget):
                self._removed.append(widget.text_lexbor())
            widget.decompose()
        blocks = len(elements.layout) + len(elements.flow) + len(elements.cells)
        if (is_article or head.has_open_graph or self._has_template(head)) and blocks <= _MAX_BLOCKS:
            from tse_spider.extract.html.boilerplate.article import find_surroundings  # imports numpy

            for node in find_surroundings(root, heading, is_article):
                self._removed.append(node.text_lexbor())
                node.decompose()

    def _has_template(self, head: Head) -> bool:
        """Whether names or meta tags suggest a CMS, on a page without a manual's code or definitions."""
        elements = self._elements
        is_named = any(
            hints & _TEMPLATE and (node.parent or hints & _SOCIAL) for node, _, hints in self._named
        )
        is_described = any(head.values("description", "keywords"))
        return (
            (is_named or (is_described and self._root.css_first("code, tt, th") is None))
            and not remaining(elements.preformatted)
            and all(node.tag != "dt" for node in remaining(elements.headings))
        )

    @property
    def text(self) -> str:
        """What was removed by a guess that may be wrong, with one line for each distinct block."""
        text = lines(collapsed(BREAK.join(self._removed)))
        return "\n".join(dict.fromkeys(text.split("\n")))

    @property
    def footer_text(self) -> str:
        return lines(collapsed(BREAK.join(self.navigation.footers)))
