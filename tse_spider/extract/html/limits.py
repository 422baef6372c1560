"""A quick test, before parsing, of whether markup could take the parser seconds or gigabytes.

Lexbor has no limits of its own and cannot be interrupted. Its time can grow with the square of the number of
tags and attributes, and it copies each unclosed formatting tag into every later paragraph. The test counts
both from above: it reads a tag at every `<`, even in a script or a comment.
"""

import secrets

from search.jit import Buffer, Kernel, routine

_MAX_TOKENS = 25_000  # tags and attributes; the worst markup of this size parses in about a second
_MAX_COPIED_BYTES = 256 << 20
_NODE_BYTES = 200  # what the parser allocates for an element or an attribute
_SAME_TAGS_COPIED = 3  # the HTML standard reopens at most this many identical tags
_SLOTS = 4093  # of the table that counts identical tags by hash
_MULTIPLIER = (1 << 20) + secrets.randbits(20)  # random, so that a page cannot choose tags that collide
_SPACE, _OPEN, _CLOSE, _SLASH, _EQUALS, _QUOTE, _APOSTROPHE, _A, _Z = b" <>/=\"'az"
_FORMATTING_TAGS = b"b big code em font i nobr s small strike strong tt u"
_FORMATTING = tuple(map(int.from_bytes, _FORMATTING_TAGS.split()))


def may_be_costly(markup: bytes) -> bool:
    return _may_be_costly(markup, bytearray(_SLOTS), _MULTIPLIER)


@Kernel
def _may_be_costly(data: Buffer, same_tags: Buffer, multiplier: int) -> bool:
    tags = attributes = scanned = formatting_bytes = link_bytes = 0
    for start in range(len(data) - 2):
        if data[start] != _OPEN or not (data[start + 1] == _SLASH or _A <= data[start + 1] | 32 <= _Z):
            continue
        name, count, end = _read_tag(data, start + 1 + (data[start + 1] == _SLASH))
        tags, attributes, scanned = tags + 1, attributes + count, scanned + end - start
        if tags + attributes > _MAX_TOKENS or scanned > 8 * len(data):
            return True
        size = 0 if data[start + 1] == _SLASH else end - start + _NODE_BYTES * (1 + count)
        if name == _A:  # only the last link is ever reopened
            link_bytes = max(link_bytes, size)
        elif size and name in _FORMATTING:
            digest = 0
            for at in range(start, end):
                digest = (digest * multiplier + data[at]) % 0x7FFFFFFF
            if same_tags[digest % _SLOTS] < _SAME_TAGS_COPIED:
                same_tags[digest % _SLOTS] += 1
                formatting_bytes += size
    return (formatting_bytes + link_bytes) * tags > _MAX_COPIED_BYTES


@routine
def _read_tag(data: Buffer, at: int) -> tuple[int, int, int]:
    """A tag's name as a number (its last seven letters), its count of attributes, and its end."""
    name = count = 0
    while at < len(data) and data[at] > _SPACE and data[at] != _CLOSE and data[at] != _SLASH:
        name, at = (name & 0xFFFFFFFFFFFF) << 8 | data[at] | 32, at + 1
    has_name = in_name = False
    while at < len(data) and data[at] != _CLOSE:
        if data[at] == _EQUALS and has_name:
            at, has_name, in_name = _skip_value(data, at + 1), False, False
            continue
        is_letter = data[at] > _SPACE and data[at] != _SLASH
        count += is_letter and not in_name
        at, has_name, in_name = at + 1, (has_name or is_letter) and data[at] != _SLASH, is_letter
    return name, count, min(at, len(data))


@routine
def _skip_value(data: Buffer, at: int) -> int:
    while at < len(data) and data[at] <= _SPACE:
        at += 1
    if at < len(data) and (data[at] == _QUOTE or data[at] == _APOSTROPHE):
        quote, at = data[at], at + 1
        while at < len(data) and data[at] != quote:
            at += 1
        return at + 1
    while at < len(data) and data[at] > _SPACE and data[at] != _CLOSE:
        at += 1
    return at
