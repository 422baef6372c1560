"""The parts of a page that `data-nosnippet` keeps out of snippets."""

from selectolax.lexbor import LexborNode

from tse_spider.extract.strings import BREAK, collapsed, lines


def take_nosnippet_text(root: LexborNode) -> str:
    """Empty the marked elements of a page whose blocks are marked, and return their text."""
    texts = []
    for node in root.css("[data-nosnippet]"):
        if node.parent is not None:  # else it was inside an earlier one
            texts += [node.text_lexbor(), *(image.attrs.sget("alt") for image in node.css("img"))]
            for child in list(node.iter(include_text=True)):
                child.decompose()
            node.insert_child(" ")
    return lines(collapsed(BREAK.join(texts)))
