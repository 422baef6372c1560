"""Parses markup, unless it is past a limit.

The survey of the bytes refuses nearly all hostile markup at once, but it is an outline of the standard and
can be fooled. So a large page is first tried in another process, and its real depth is checked afterwards.
"""

import re
from itertools import islice

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from tse_spider.extract.content import UnreadableError
from tse_spider.extract.html.boilerplate.regions import ancestors
from tse_spider.extract.html.limits import MAX_NESTING, TOO_DEEP, survey
from tse_spider.extract.sandbox.process import Converter

_TAGS_TO_TRY = 50_000
_TAGS_TO_PROBE = 10_000
_TRIAL = Converter(seconds=2)  # of its own, so that a page never waits for a PDF
_EMPTY_XML_ELEMENT = re.compile(r"<(a|iframe|script|style|textarea|title)(\s[^<>]*)?/>")


def parse(markup: str, is_xml: bool) -> LexborNode:
    if is_xml:  # an HTML parser would leave these open, and they would swallow the page
        markup = _EMPTY_XML_ELEMENT.sub(r"<\1\2></\1>", markup)
    encoded = markup.encode()
    if complaint := survey(encoded):
        raise _refusal(complaint)
    tags = encoded.count(b"<") if len(encoded) > _TAGS_TO_PROBE * len("<p>") else 0
    if tags > _TAGS_TO_TRY:
        try:
            _TRIAL.convert("trial", encoded)
        except UnreadableError as error:
            raise _refusal(str(error)) from error
    root = LexborHTMLParser(encoded, options=LexborDocumentOptions.WO_EVENTS).root
    assert root is not None  # the parser makes one for any input
    if tags > _TAGS_TO_PROBE and _is_too_deep(root):
        raise _refusal(TOO_DEEP)
    return root


def _is_too_deep(root: LexborNode) -> bool:
    """Each element is at most one deeper than the last, so a sample shows any depth far past the limit."""
    sample = islice(root.traverse(), 0, None, MAX_NESTING)
    return any(next(islice(ancestors(node), 2 * MAX_NESTING, None), None) is not None for node in sample)


def _refusal(complaint: str) -> UnreadableError:
    return UnreadableError("markup-limit", complaint)
