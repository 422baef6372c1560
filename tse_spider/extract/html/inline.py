"""Separates words that only inline tags keep apart, such as badges or links side by side.

A style sheet puts space between them, and extraction does not read style sheets. The same markup can also
split one word, so where the markup leaves doubt, the other reading is returned too.
"""

import re

_JUNCTION = re.compile(  # from the end of a word in an `a` or `span`, to a word in the next one
    r"</(?<=\w</)(?:\w+></){0,2}(?:a|span)>(?=(?P<opening><(?:a|span)\b(?P<attributes>[^<>]{0,1000}+)>"
    r"(?:<\w[^<>]{0,1000}+>){0,2})(?P<word>\w{1,40})(?P<ends_element><)?)"
)
_LAST_ELEMENT = re.compile(r"<\w+(?P<attributes>[^<>]*+)>(?P<text>[^<>]*+)")
_OPENS_LINK = re.compile(r"<a\b")
_CLASS = re.compile(r"""\bclass=(?:"([^"]*)|'([^']*)|([^\s>]*))""")
_BADGE = re.compile(r"badge|tag|label|chip|pill|btn|button|item|block|\bm[elrsx]?-\d", re.IGNORECASE)
_LAST_WORD = re.compile(r"\w{1,40}$")
_UNSPACED_SCRIPTS = "\u0e00"  # Thai, Chinese and the like come after this character
_LOOK_BEHIND = 400
_MAX_JUNCTIONS = 2000  # on one page


def separate_words(markup: str) -> tuple[str, dict[str, str]]:
    """The markup with spaces added, and for each doubtful place its reading and the other one."""
    other_readings: dict[str, str] = {}

    def separated(junction: re.Match[str]) -> str:
        if "</a>" in junction[0] and _OPENS_LINK.search(junction["opening"]):
            return f"{junction[0]} "
        end = junction.start()
        start = markup.rfind("<", max(end - _LOOK_BEHIND, 0), end)
        left = _LAST_ELEMENT.fullmatch(markup, start, end) if start >= 0 else None
        last = _LAST_WORD.search(markup, max(end - 40, 0), end)
        first, second = last[0] if last else "", junction["word"]
        names = [_class_in(left["attributes"]) if left else "", _class_in(junction["attributes"])]
        if all(map(_BADGE.search, names)) and not (first.isdigit() and len(second) <= 4):  # not a unit
            return f"{junction[0]} "
        if min(len(first), len(second)) < 2 or max(first + second) > _UNSPACED_SCRIPTS:
            return junction[0]
        # Like elements that each hold one word are a list, if they are named or stand outside a sentence.
        is_alike = (
            left is not None and left["text"] == first and junction["ends_element"] and len({*names}) == 1
        )
        is_list = is_alike and (names[0] or markup[start - 1] == ">")
        starts_word = first[-1].islower() and second[0].isupper()
        joined, apart = first + second, f"{first} {second}"
        if is_list or starts_word or any(map(_BADGE.search, names)):
            other_readings[apart] = joined
            return f"{junction[0]} "
        other_readings[joined] = apart
        return junction[0]

    return _JUNCTION.sub(separated, markup, _MAX_JUNCTIONS), other_readings


def _class_in(attributes: str) -> str:
    match = _CLASS.search(attributes)
    return "".join(match.groups("")) if match else ""
