"""Finds markup that would take the parser minutes or gigabytes.

Lexbor follows the HTML standard and has no limits of its own, nor can it be interrupted. Its time grows
with the square of the nesting, of an element's attributes and of the distinct names, and it copies every
unclosed formatting tag into every later paragraph. So one compiled pass over the bytes first follows the
standard's rules for opening and closing elements, in outline, and adds up what they would cost.
"""

from functools import reduce

import numpy as np
from numpy.typing import NDArray

from search.jit import Kernel, routine

MAX_NESTING = 2048
MAX_ATTRIBUTES = 256  # of one element
MAX_NAMES = 4096  # distinct names of tags and attributes
MAX_TAGS = 1_000_000
MAX_STEPS = 100_000_000  # through the open elements: the depth, summed over tags and text
MAX_COPIED_BYTES = 128 << 20

TOO_DEEP = f"elements are nested more than {MAX_NESTING:,} deep"
_FINE, _TOO_DEEP, _TOO_MANY_ATTRIBUTES, _TOO_MANY_NAMES, _TOO_MANY_TAGS, _TOO_TANGLED = range(6)
_COMPLAINTS = {
    _TOO_DEEP: TOO_DEEP,
    _TOO_MANY_ATTRIBUTES: f"an element has more than {MAX_ATTRIBUTES} attributes",
    _TOO_MANY_NAMES: f"tags and attributes have more than {MAX_NAMES:,} distinct names",
    _TOO_MANY_TAGS: f"the page has more than {MAX_TAGS:,} tags",
    _TOO_TANGLED: "too many elements are left open for too long",
}

_FORMAT, _LINK, _OTHER, _PHRASE, _CHOICE, _FOREIGN, _P, _DIV, _ITEM, _HEADING, _BLOCK = range(11)
_CELL, _TABLE, _SCOPE, _VOID, _RAW = range(11, 16)
# A kind's barrier, its reach and its tags. An end tag closes the elements inside its own, unless the
# barrier of one is above its reach.
_KINDS = {
    _FORMAT: (0, 2, "b big code em font i s small strike strong tt u"),
    _LINK: (0, 2, "a nobr"),
    _OTHER: (0, 0, ""),
    _PHRASE: (0, 0, "span sub sup var ruby foreignobject desc mi mo mn ms mtext"),  # HTML even in a drawing
    _CHOICE: (0, 0, "option"),
    _FOREIGN: (0, 0, "svg math"),
    _P: (1, 0, "p"),
    _DIV: (1, 2, "div address"),
    _ITEM: (2, 1, "li dd dt"),
    _HEADING: (2, 2, "h1 h2 h3 h4 h5 h6"),
    _BLOCK: (2, 2, "article aside blockquote center details dir dl fieldset figcaption figure footer header"
             " hgroup listing main menu nav noscript ol pre search section summary ul"),
    _CELL: (3, 3, "td th tr tbody thead tfoot caption colgroup"),
    _TABLE: (4, 4, "table"),
    _SCOPE: (3, 2, "applet button marquee object select template"),
    _VOID: (0, 0, "area base basefont body br col embed form frame head hr html img input link meta param"
            " source track wbr"),  # or never nested in itself
    _RAW: (0, 0, "script style textarea title xmp iframe noembed noframes"),
}  # fmt: skip
_BARRIER = np.array([barrier for barrier, _, _ in _KINDS.values()], np.uint8)
_REACH = np.array([reach for _, reach, _ in _KINDS.values()], np.uint8)

_NAME_SLOTS = 1 << 16  # a name is known by its hash
_COLUMNS = 5  # of the stack of open elements
_NAME, _KIND, _SPELLING, _BYTES, _REOPENED = range(_COLUMNS)
_NODE_BYTES = 200
_SAME_FORMATS = 3  # the standard remembers this many equal formatting tags
_BYTES_A_STEP = 8  # text is copied once for each suspected menu or link around it
_SPACE, _OPEN, _CLOSE, _SLASH, _EQUALS, _BANG, _QUESTION, _DASH, _QUOTE, _APOSTROPHE = b" <>/=!?-\"'"

Bytes = NDArray[np.uint8]
Stack = NDArray[np.int64]


def survey(markup: bytes) -> str:
    """The limit that the markup is past, in words; empty if there is none."""
    stack, seen = np.empty((MAX_NESTING + 1, _COLUMNS), np.int64), np.zeros(_NAME_SLOTS, np.uint8)
    return _COMPLAINTS.get(_survey(np.frombuffer(markup, np.uint8), _KIND_OF_NAME, stack, seen), "")


@routine
def _hashed(name: int, byte: int) -> int:
    return (name * 613 + (byte | 32)) & (_NAME_SLOTS - 1)


@routine
def _read_name(data: Bytes, at: int) -> tuple[int, int]:
    """A name's hash, and where it ends."""
    name, at = _hashed(0, data[at]), at + 1
    while at < len(data):
        byte = data[at]
        if byte <= _SPACE or byte == _CLOSE or byte == _SLASH or byte == _EQUALS:  # noqa: SIM109
            break
        name, at = _hashed(name, byte), at + 1
    return name, at


@routine
def _find(data: Bytes, byte: int, at: int) -> int:
    while at < len(data) and data[at] != byte:
        at += 1
    return at


@routine
def _past_value(data: Bytes, at: int) -> int:
    while at < len(data) and data[at] <= _SPACE:
        at += 1
    if at < len(data) and (data[at] == _QUOTE or data[at] == _APOSTROPHE):
        return _find(data, data[at], at + 1) + 1
    while at < len(data) and data[at] > _SPACE and data[at] != _CLOSE:
        at += 1
    return at


@routine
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


@routine
def _past_comment(data: Bytes, start: int) -> int:
    at = _find(data, _CLOSE, start)
    if at - start > 3 and data[start + 1] == _BANG and data[start + 2] == _DASH and data[start + 3] == _DASH:
        while at < len(data) and not (data[at - 2] == _DASH and data[at - 1] in (_DASH, _BANG)):
            at = _find(data, _CLOSE, at + 1)
    return at


@routine
def _end_of_raw_text(data: Bytes, at: int, name: int) -> int:
    for start in range(at, len(data) - 2):
        if data[start] == _OPEN and data[start + 1] == _SLASH and _read_name(data, start + 2)[0] == name:
            return start
    return len(data)


@routine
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
        is_format = stack[inner, _KIND] <= _LINK
        is_reopened = is_format and kind < _CELL and _is_remembered(stack, at, inner)
        if is_reopened or (kind <= _LINK and (is_format or _BARRIER[stack[inner, _KIND]] > 0)):
            for column in range(_COLUMNS):
                stack[at, column] = stack[inner, column]
            stack[at, _REOPENED] = is_reopened
            at += 1
    return at


@routine
def _is_remembered(stack: Stack, depth: int, element: int) -> bool:
    same = 0
    for at in range(depth):
        same += stack[at, _SPELLING] == stack[element, _SPELLING]
    return same < _SAME_FORMATS


@routine
def _reopened_bytes(stack: Stack, depth: int) -> int:
    total, at = 0, depth - 1
    while at >= 0 and stack[at, _KIND] != _CELL:
        total += stack[at, _REOPENED] * stack[at, _BYTES]
        at -= 1
    return total


@routine
def _spelling(data: Bytes, start: int, end: int) -> int:
    spelling = 0
    for at in range(start, end):
        spelling = (spelling * 613 + data[at]) & 0xFFFFFFFF
    return spelling


@routine
def _open(stack: Stack, depth: int, name: int, kind: int, spelling: int, size: int) -> None:
    stack[depth, _NAME], stack[depth, _KIND], stack[depth, _SPELLING] = name, kind, spelling
    stack[depth, _BYTES], stack[depth, _REOPENED] = size, False


@routine
def _in_context(stack: Stack, depth: int, kind: int) -> tuple[int, int]:
    """The depth and the kind of a start tag. Most HTML ends a drawing; the rest becomes part of it."""
    if depth == 0 or stack[depth - 1, _KIND] != _FOREIGN:
        return depth, kind
    if kind in (_OTHER, _LINK, _FOREIGN, _CHOICE, _CELL, _VOID):
        return depth, _FOREIGN
    if kind in (_RAW, _PHRASE):
        return depth, _PHRASE
    while depth > 0 and stack[depth - 1, _KIND] == _FOREIGN:
        depth -= 1
    return depth, kind


@routine
def _end_implied(stack: Stack, depth: int, name: int, kind: int) -> int:
    """The depth after a start tag has ended what it ends."""
    if _P <= kind <= _BLOCK:
        depth = _close(stack, depth, _NAME_OF_P, _P)
    if kind in (_LINK, _ITEM, _CELL):
        return _close(stack, depth, name, kind)
    return depth - (kind in (_CHOICE, _HEADING) and depth > 0 and stack[depth - 1, _NAME] == name)


@routine
def _is_in_table(stack: Stack, depth: int) -> bool:
    while depth > 0 and stack[depth - 1, _KIND] != _TABLE:
        depth -= 1
    return depth > 0


@Kernel
def _survey(data: Bytes, kind_of_name: Bytes, stack: Stack, seen: Bytes) -> int:
    at = depth = names = tags = steps = copied = 0
    while True:
        start = _find(data, _OPEN, at)
        if start >= len(data) - 2:
            return _TOO_TANGLED if steps + depth * (start - at) // _BYTES_A_STEP > MAX_STEPS else _FINE
        is_end = data[start + 1] == _SLASH
        if not ord("a") <= data[start + 1 + is_end] | 32 <= ord("z"):
            at = _past_comment(data, start) if data[start + 1] in (_BANG, _QUESTION, _SLASH) else start + 1
            continue
        name, end = _read_name(data, start + 1 + is_end)
        names += 1 - seen[name]
        seen[name] = 1
        attributes, new_names, end = _read_attributes(data, end, seen)
        kind, before = kind_of_name[name], depth
        name = _NAME_SLOTS if kind == _HEADING else _NAME_OF_DD if name == _NAME_OF_DT else name
        if is_end:
            depth = _close(stack, depth, name, kind)
        else:
            depth, kind = _in_context(stack, depth, kind)
            depth = _end_implied(stack, depth, name, kind)
        if depth < before:
            copied += _reopened_bytes(stack, depth)
        if not is_end and kind == _RAW:
            end = _end_of_raw_text(data, end, name)
        elif not is_end and _opens(stack, depth, kind, data[end - 2] == _SLASH):
            spelling = _spelling(data, start, end) if kind == _FORMAT else name
            _open(stack, depth, name, kind, spelling, end - start + _NODE_BYTES * (1 + attributes))
            depth += 1
        names, tags, steps = names + new_names, tags + 1, steps + before * (1 + (end - at) // _BYTES_A_STEP)
        verdict = _verdict(depth, attributes, names, tags, steps, copied)
        if verdict != _FINE:
            return verdict
        at = end


@routine
def _opens(stack: Stack, depth: int, kind: int, is_self_closing: bool) -> bool:
    if kind == _CELL:
        return _is_in_table(stack, depth)
    return kind != _VOID and not (kind == _FOREIGN and is_self_closing)


@routine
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


def _name_of(tag: str) -> int:
    return reduce(_hashed, tag.encode(), 0)


_NAME_OF_P, _NAME_OF_DD, _NAME_OF_DT = map(_name_of, ["p", "dd", "dt"])
_KIND_OF_NAME = np.full(_NAME_SLOTS, _OTHER, np.uint8)
for _kind, (_, _, _tags) in _KINDS.items():
    _KIND_OF_NAME[list(map(_name_of, _tags.split()))] = _kind
