"""Which parts of a page are menus, breadcrumbs, sidebars and footers."""

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.elements import Elements


def find_navigation(elements: Elements) -> list[LexborNode]:
    return [node for node in elements.layout if node.tag in ("nav", "footer") and not node.css_first("h1")]
