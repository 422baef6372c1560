"""Parses HTML within limits. Markup that may be costly is first parsed in a sandbox, which can be killed."""

import re
from itertools import islice

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from tse_spider.extract.content import UnreadableError
from tse_spider.extract.html.limits import may_be_costly
from tse_spider.extract.html.tree import ancestors
from tse_spider.extract.sandbox import Sandbox

MAX_ELEMENTS = 1_000_000
MAX_NESTING = 2048
MAX_DEPTH_TIMES_SIZE = 800_000_000  # text is copied once for each link or menu around it
TRIAL_SECONDS = 0.5  # of CPU time to parse a page, and as much again for each 4 MB

_TRIAL = Sandbox(max_memory=1 << 30)  # not the readers' sandbox, so that a page never waits for a PDF
_DEPTH_SAMPLING = 64  # an element is at most one deeper than the one before, so a sample bounds the depth
_EMPTY_XML_ELEMENT = re.compile(r"<(a|iframe|script|style|textarea|title)(\s[^<>]*)?/>")


def parse(markup: str, is_xml: bool = False, in_sandbox: bool = False) -> list[LexborNode]:
    """The page's elements in document order, the root first."""
    if is_xml:  # an HTML parser would leave these open, and they would enclose the rest of the page
        markup = _EMPTY_XML_ELEMENT.sub(r"<\1\2></\1>", markup)
    encoded = markup.encode()
    if not in_sandbox and may_be_costly(encoded):
        try:
            _TRIAL.call(__name__, "try_parsing", encoded, TRIAL_SECONDS * (1 + len(encoded) / 4e6))
        except UnreadableError as error:
            raise UnreadableError("markup-limit", "parsing the page takes too much time or memory") from error
    root = LexborHTMLParser(encoded, options=LexborDocumentOptions.WO_EVENTS).root
    assert root is not None  # the parser makes one for any input
    nodes = list(islice(root.traverse(), MAX_ELEMENTS + 1))
    if len(nodes) > MAX_ELEMENTS:
        raise UnreadableError("markup-limit", f"the page has more than {MAX_ELEMENTS:,} elements")
    max_depth = min(MAX_NESTING, MAX_DEPTH_TIMES_SIZE // (len(encoded) + 1))
    # Earlier elements cannot be so deep.
    sample = nodes[max_depth - max_depth % _DEPTH_SAMPLING :: _DEPTH_SAMPLING]
    too_deep = (next(islice(ancestors(node), max_depth + 2, None), None) for node in sample)
    if any(too_deep):
        raise UnreadableError("markup-limit", f"elements are nested more than {max_depth:,} deep")
    return nodes


def try_parsing(markup: bytes) -> None:
    LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)
