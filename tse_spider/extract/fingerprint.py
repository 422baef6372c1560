"""When two pages count as the same."""

import re

import msgspec
from xxhash import xxh3_128

from tse_spider.extract.content import Content

_IMAGE_SOURCE = re.compile(rb"""<(?:img|IMG)\s[^<>]{0,500}?\b(?:src|SRC)=["']?([^"'\s>]{1,500})""")


def fingerprint(content: Content, body: bytes) -> str:
    """Equal for two pages only if a reader would find the same words and pictures in both.

    Markup, scripts and menus do not count. A page without text has only its bytes to tell it from another.
    """
    sections = [(section.heading, section.text) for section in content.sections]
    labels = (content.title, content.description, content.keywords, content.alt_text)
    kind = (content.filetype, content.language, content.adult)
    has_text = any(text for _, text in sections)
    images = _IMAGE_SOURCE.findall(body)
    return xxh3_128(
        msgspec.msgpack.encode((kind, labels, sections, images if has_text else body))
    ).hexdigest()
