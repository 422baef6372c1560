"""Separates words that only inline tags keep apart, such as badges or links side by side.

A style sheet puts space between them, and extraction does not read style sheets. The same markup can also
split one word, so where the markup leaves doubt, the other reading is returned too.
"""

import re

_JUNCTION = re.compile(  # from the end of a word in an `a` or `span`, to a word in the next one
    r"</(?<=\w</)(?:\w+></){0,2}(?P<left>a|span)>(?=<(?P<right>a|span)\b(?P<attributes>[^<>]{0,1000}+)>"
    r"(?:<\w[^<>]{0,1000}+>){0,2}(?P<word>\w{1,40}))"
)
_LAST_ELEMENT = re.compile(r"<\w+(?P<attributes>[^<>]*+)>(?P<text>[^<>]*+)")
_CLASS = re.compile(r"""\bclass=(?:"([^"]*)|'([^']*)|([^\s>]*))""")
_BADGE = re.compile(r"badge|tag|label|chip|pill|btn|button|item|block|\bm[elrsx]?-\d", re.IGNORECASE)
_LAST_WORD = re.compile(r"\w{1,40}$")
_LOOK_BEHIND = 400
_MAX_JUNCTIONS = 2000  # on one page


def separate_words(markup: str) -> tuple[str, dict[str, str]]:
    """The markup with spaces added, and for each doubtful place its reading and the other one."""
    other_readings: dict[str, str] = {}

    def separated(junction: re.Match[str]) -> str:
        if junction["left"] == "a" and junction["right"] == "a":
            return f"{junction[0]} "
        end = junction.start()
        left = _LAST_ELEMENT.fullmatch(
            markup, markup.rfind("<", max(end - _LOOK_BEHIND, 0), end) % (end + 1), end
        )
        last = _LAST_WORD.search(markup, max(end - 40, 0), end)
        first, second = last[0] if last else "", junction["word"]
        names = [_class_in(left["attributes"]) if left else "", _class_in(junction["attributes"])]
        if all(map(_BADGE.search, names)) and not (first.isdigit() and len(second) <= 4):  # not a unit
            return f"{junction[0]} "
        if min(len(first), len(second)) < 2 or (
            not (first + second).isascii() and max(first + second) > "\u0e00"
        ):
            return junction[0]  # an initial, or a script without spaces
        is_repeated = (
            bool(left and names[0]) and names[0] == names[1] and left is not None and left["text"] == first
        )
        is_apart = (
            is_repeated or any(map(_BADGE.search, names)) or (first[-1].islower() and not second[0].islower())
        )
        joined, apart = first + second, f"{first} {second}"
        other_readings[apart if is_apart else joined] = joined if is_apart else apart
        return f"{junction[0]} " if is_apart else junction[0]

    return _JUNCTION.sub(separated, markup, _MAX_JUNCTIONS), other_readings


def _class_in(attributes: str) -> str:
    match = _CLASS.search(attributes)
    return match[1] or match[2] or match[3] or "" if match else ""
