"""Refuses markup that would take the parser minutes or gigabytes.

Lexbor follows the HTML standard and has no limits of its own, nor can it be interrupted. Its time grows
with the square of the nesting, of an element's attributes and of the distinct names, and it copies every
unclosed formatting tag into every later paragraph. So one compiled pass over the bytes first follows the
standard's rules for opening and closing elements, in outline, and adds up what they would cost.
"""

from functools import reduce

import numpy as np
from numba import njit
from numpy.typing import NDArray

from tse_spider.extract.content import UnreadableError

MAX_NESTING = 2048
MAX_ATTRIBUTES = 256  # of one element
MAX_NAMES = 4096  # distinct names of tags and attributes
MAX_TAGS = 1_000_000
MAX_STEPS = 100_000_000  # through the open elements: the depth, summed over tags and text
MAX_COPIED_BYTES = 128 << 20

_FINE, _TOO_DEEP, _TOO_MANY_ATTRIBUTES, _TOO_MANY_NAMES, _TOO_MANY_TAGS, _TOO_TANGLED = range(6)
_COMPLAINTS = {
    _TOO_DEEP: f"elements are nested more than {MAX_NESTING:,} deep",
    _TOO_MANY_ATTRIBUTES: f"an element has more than {MAX_ATTRIBUTES} attributes",
    _TOO_MANY_NAMES: f"tags and attributes have more than {MAX_NAMES:,} distinct names",
    _TOO_MANY_TAGS: f"the page has more than {MAX_TAGS:,} tags",
    _TOO_TANGLED: "too many elements are left open for too long",
}

_FORMAT, _LINK, _INLINE, _ITEM, _DIV, _BLOCK, _CELL, _TABLE, _FOREIGN, _VOID, _RAW = range(11)
_TAGS = {
    _FORMAT: "b big code em font i nobr s small strike strong tt u",
    _LINK: "a",
    _ITEM: "p li dd dt option optgroup rt rp h1 h2 h3 h4 h5 h6",  # one ends the last of its name
    _DIV: "div address",
    _BLOCK: "article aside blockquote button center details dir dl fieldset figure footer form header main"
    " menu nav ol pre section select summary ul",
    _CELL: "td th tr tbody thead tfoot caption colgroup",
    _TABLE: "table template object marquee applet",
    _FOREIGN: "svg math",
    _VOID: "area base basefont body br col embed frame head hr html img input link meta param source track"
    " wbr",
    _RAW: "script style textarea title xmp iframe noembed noframes",
}
# By kind: an end tag closes the elements inside it unless one's barrier is above its reach.
_BARRIER = np.array([0, 0, 0, 1, 1, 2, 3, 4, 0], np.uint8)
_REACH = np.array([2, 2, 0, 1, 2, 2, 3, 4, 0], np.uint8)

_NAME_SLOTS = 1 << 16  # a name is known by its hash
_COLUMNS = 5  # of the stack of open elements
_NAME, _KIND, _SPELLING, _BYTES, _REOPENED = range(_COLUMNS)
_NODE_BYTES = 200
_SAME_FORMATS = 3  # the standard remembers this many equal formatting tags
_BYTES_A_STEP = 64
_SPACE, _OPEN, _CLOSE, _SLASH, _EQUALS, _BANG, _DASH, _QUOTE, _APOSTROPHE = b" <>/=!-\"'"

Bytes = NDArray[np.uint8]
Stack = NDArray[np.int64]
_kernel = njit(cache=True, nogil=True, _nrt=False)


def check_markup(markup: bytes) -> None:
    stack, seen = np.empty((MAX_NESTING + 1, _COLUMNS), np.int64), np.zeros(_NAME_SLOTS, np.uint8)
    if verdict := _survey(np.frombuffer(markup, np.uint8), _KIND_OF_NAME, stack, seen):
        raise UnreadableError("markup-limit", _COMPLAINTS[verdict])


@_kernel
def _hashed(name: int, byte: int) -> int:
    return (name * 613 + (byte | 32)) & (_NAME_SLOTS - 1)


@_kernel
def _read_name(data: Bytes, at: int) -> tuple[int, int]:
    """A name's hash, and where it ends."""
    name, at = _hashed(0, data[at]), at + 1
    while at < len(data):
        byte = data[at]
        if byte <= _SPACE or byte == _CLOSE or byte == _SLASH or byte == _EQUALS:  # noqa: SIM109
            break
        name, at = _hashed(name, byte), at + 1
    return name, at


@_kernel
def _find(data: Bytes, byte: int, at: int) -> int:
    while at < len(data) and data[at] != byte:
        at += 1
    return at


@_kernel
def _past_value(data: Bytes, at: int) -> int:
    while at < len(data) and data[at] <= _SPACE:
        at += 1
    if at < len(data) and (data[at] == _QUOTE or data[at] == _APOSTROPHE):
        return _find(data, data[at], at + 1) + 1
    while at < len(data) and data[at] > _SPACE and data[at] != _CLOSE:
        at += 1
    return at


@_kernel
def _read_attributes(data: Bytes, at: int, seen: Bytes) -> tuple[int, int, int]:
    """How many a tag has, how many of their names are new, and where the tag ends."""
    count = new = 0
    after_name = False
    while at < len(data) and data[at] != _CLOSE:
        if data[at] <= _SPACE or data[at] == _SLASH:
            at += 1
        elif data[at] == _EQUALS and after_name:
            at, after_name = _past_value(data, at + 1), False
        else:
            name, at = _read_name(data, at)
            count, new, after_name = count + 1, new + 1 - seen[name], True
            seen[name] = 1
    return count, new, min(at + 1, len(data))


@_kernel
def _past_comment(data: Bytes, start: int) -> int:
    at = _find(data, _CLOSE, start)
    if at - start > 3 and data[start + 2] == _DASH and data[start + 3] == _DASH:
        while at < len(data) and not (data[at - 2] == _DASH and data[at - 1] in (_DASH, _BANG)):
            at = _find(data, _CLOSE, at + 1)
    return at


@_kernel
def _end_of_raw_text(data: Bytes, at: int, name: int) -> int:
    for start in range(at, len(data) - 2):
        if data[start] == _OPEN and data[start + 1] == _SLASH and _read_name(data, start + 2)[0] == name:
            return start
    return len(data)


@_kernel
def _close(stack: Stack, depth: int, name: int, kind: int) -> int:
    """The depth after an element ends. Formatting that it leaves open stays, to be copied from now on."""
    at = depth - 1
    while at >= 0 and stack[at, _NAME] != name:
        if _BARRIER[stack[at, _KIND]] > _REACH[kind]:
            return depth
        at -= 1
    if at < 0:
        return depth
    for inner in range(at + 1, depth):
        is_reopened = stack[inner, _KIND] <= _LINK and kind < _CELL and _is_remembered(stack, at, inner)
        if is_reopened or kind <= _LINK:
            for column in range(_COLUMNS):
                stack[at, column] = stack[inner, column]
            stack[at, _REOPENED] = is_reopened
            at += 1
    return at


@_kernel
def _is_remembered(stack: Stack, depth: int, element: int) -> bool:
    same = 0
    for at in range(depth):
        same += stack[at, _SPELLING] == stack[element, _SPELLING]
    return same < _SAME_FORMATS


@_kernel
def _reopened_bytes(stack: Stack, depth: int) -> int:
    total, at = 0, depth - 1
    while at >= 0 and stack[at, _KIND] != _CELL:
        total += stack[at, _REOPENED] * stack[at, _BYTES]
        at -= 1
    return total


@_kernel
def _spelling(data: Bytes, start: int, end: int) -> int:
    spelling = 0
    for at in range(start, end):
        spelling = (spelling * 613 + data[at]) & 0xFFFFFFFF
    return spelling


@_kernel
def _open(stack: Stack, depth: int, name: int, kind: int, spelling: int, size: int) -> None:
    stack[depth, _NAME], stack[depth, _KIND], stack[depth, _SPELLING] = name, kind, spelling
    stack[depth, _BYTES], stack[depth, _REOPENED] = size, False


@_kernel
def _survey(data: Bytes, kind_of_name: Bytes, stack: Stack, seen: Bytes) -> int:
    at = depth = names = tags = steps = copied = drawings = 0
    while True:
        start = _find(data, _OPEN, at)
        if start >= len(data) - 2:
            return _FINE
        is_end = data[start + 1] == _SLASH
        if not ord("a") <= data[start + 1 + is_end] | 32 <= ord("z"):
            at = _past_comment(data, start) if data[start + 1] == _BANG else start + 1
            continue
        name, end = _read_name(data, start + 1 + is_end)
        names += 1 - seen[name]
        seen[name] = 1
        attributes, new_names, end = _read_attributes(data, end, seen)
        kind = kind_of_name[name]
        names, tags = names + new_names, tags + 1
        steps += depth * (1 + (end - at) // _BYTES_A_STEP)
        is_empty = data[end - 2] == _SLASH and (
            kind == _FOREIGN or (drawings > 0 and kind in (_INLINE, _RAW))
        )
        if kind == _RAW and not (is_end or is_empty):
            end = _end_of_raw_text(data, end, name)
        elif kind < _VOID and not is_empty:
            if is_end or kind in (_LINK, _ITEM, _CELL):
                before, depth = depth, _close(stack, depth, name, kind)
                if depth < before:
                    copied += _reopened_bytes(stack, depth)
            if not is_end:
                spelling = _spelling(data, start, end) if kind == _FORMAT else name
                _open(stack, depth, name, kind, spelling, end - start + _NODE_BYTES * (1 + attributes))
                depth += 1
            if kind == _FOREIGN:
                drawings = max(0, drawings + (-1 if is_end else 1))
        verdict = _verdict(depth, attributes, names, tags, steps, copied)
        if verdict != _FINE:
            return verdict
        at = end


@_kernel
def _verdict(depth: int, attributes: int, names: int, tags: int, steps: int, copied: int) -> int:
    if depth > MAX_NESTING:
        return _TOO_DEEP
    if attributes > MAX_ATTRIBUTES:
        return _TOO_MANY_ATTRIBUTES
    if names > MAX_NAMES:
        return _TOO_MANY_NAMES
    if tags > MAX_TAGS:
        return _TOO_MANY_TAGS
    return _TOO_TANGLED if steps > MAX_STEPS or copied > MAX_COPIED_BYTES else _FINE


def _kinds_by_name() -> Bytes:
    kinds = np.full(_NAME_SLOTS, _INLINE, np.uint8)
    for kind, tags in _TAGS.items():
        for tag in tags.split():
            kinds[reduce(_hashed.py_func, tag.encode(), 0)] = kind
    return kinds


_KIND_OF_NAME = _kinds_by_name()
