"""The content fingerprint, which finds exact duplicates and unchanged pages."""

import re

import msgspec
from xxhash import xxh3_128

from search.common.versions import versions_in
from tse_spider.extract.content import Content

_IMAGE = re.compile(rb"""<(?:img|IMG)\s([^<>]{0,500}?\b(?:src|SRC)=["']?([^"'\s>]{1,500})[^<>]{0,500})""")
_INVISIBLE = re.compile(
    rb"""(?<![-\w])(?:(?:width|height)[=:]["' ]?[01](?:px)?(?![\w.%])|display: ?none)""", re.I
)
_MAY_BE_INVISIBLE = re.compile(rb"""[=:]["' ]?[01nN]""")  # a much quicker search
# A time, or a random number.
_CACHE_BUSTER = re.compile(
    rb"(?<=[=?&;])(?:1[4-9]\d{8}(?:\d{3})?|0?\.\d{6,}|(?:rand(?:om)?|rnd|nocache|cb)=\w+)(?:\.\d+)?(?![^&])"
)
_NUMBERED_HOST = re.compile(rb"(?<=//)[a-z]{0,8}\d{1,2}\.(?=[a-z])")  # some sites pick one of these at random


def fingerprint(content: Content, body: bytes, url: str) -> str:
    """A hash of the page's words and of its images' addresses.

    Markup, scripts, boilerplate, dates and tracking pixels do not count.
    A page without text is hashed by its bytes. A version in the URL counts, so that each is stored whole.
    """
    sections = [(section.heading, section.text) for section in content.sections]
    labels = (content.title, content.description, content.keywords, content.alt_text)
    kind: tuple[object, ...] = (content.filetype, content.language, content.adult)
    restrictions = (content.nosnippet_text, content.max_snippet, content.noarchive, content.unavailable_after)
    if restrictions != ("", None, False, None):  # other pages keep the fingerprints that are stored
        kind += restrictions
    kind += tuple(version.label for version in versions_in(url))
    has_text = content.nosnippet_text or any(text for _, text in sections)
    images = [
        _CACHE_BUSTER.sub(b"", source) if b"?" in source else source
        for attributes, source in _IMAGE.findall(body)
        if not (_MAY_BE_INVISIBLE.search(attributes) and _INVISIBLE.search(attributes))
    ]
    images = [_NUMBERED_HOST.sub(b"", source) if b"//" in source else source for source in images]
    return xxh3_128(
        msgspec.msgpack.encode((kind, labels, sections, images if has_text else body))
    ).hexdigest()
