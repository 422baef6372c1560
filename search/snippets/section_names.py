"""Finds the section whose id or heading is the name that a query gives."""

import re
import sys
from collections.abc import Callable, Iterable

Label = Callable[[int], tuple[str, str]]  # a section's number -> its heading and its anchor
# Whether a label ends with the name; the pieces that they share; minus its other pieces; and if cases agree.
Likeness = tuple[bool, int, int, bool]
_UNLIKE: Likeness = (False, 0, 0, False)

_AS_PIECES = bytes(
    ord(chr(byte).lower() if chr(byte).isalnum() else " ") if byte < 0x80 else byte for byte in range(256)
)
_QUALIFIER = re.compile(r"(?s).*(?:\.|::)")


class SectionName:
    """A query, read as the name of a section. Names are compared from their ends, piece by piece.

    So `Path.read_text` names the ids pathlib.Path.read_text, read_text(int) and method.read_text.
    """

    def __init__(self, name: str) -> None:
        self._name, self._pieces = name, _pieces(name)
        self._joined = b"".join(self._pieces)
        self.is_identifier = len(self._pieces) > 1 and " " not in name
        self._member = _QUALIFIER.sub("", name) if self.is_identifier else name
        self._least_shared = len(_pieces(self._member))

    def outline(self) -> tuple[bytes, int]:
        """The ending that a label needs to be like the name, and its most pieces; see executor/labels.py."""
        is_simple = self._pieces and self._name.isascii() and "(" not in self._name
        most_pieces = len(self._pieces) + 1 if is_simple and not self.is_identifier else sys.maxsize
        return self._pieces[-1] if is_simple else b"", most_pieces

    def is_in(self, label: str) -> bool:
        return bool(self._pieces) and self._pieces[-1] in label.lower().encode()

    def best_of(self, sections: Iterable[int], label: Label) -> tuple[int | None, bool]:
        """The first of the sections that are most like the name, and whether no other can be more so."""
        best, most = None, _UNLIKE
        for section in sections if self._least_shared else ():
            heading, anchor = label(section)
            if not self.is_in(anchor + heading):
                continue
            if anchor == self._name:
                return section, True
            if (likeness := max(self._likeness(anchor), self._likeness(heading))) > most:
                best, most = section, likeness
        return best, most[2] == 0 and most[3]

    def _likeness(self, label: str) -> Likeness:
        label = label.partition("(")[0].rstrip()  # without the parameters of a function
        ours, theirs = self._pieces, _pieces(label)
        if len(theirs) == 1 and theirs[0] == self._joined:  # an id without the name's punctuation
            theirs = ours
        if not theirs or theirs[-1] != ours[-1]:
            return _UNLIKE
        shared = 1
        while shared < min(len(ours), len(theirs)) and ours[-1 - shared] == theirs[-1 - shared]:
            shared += 1
        others = len(theirs) - shared
        is_shortened = not others and self.is_identifier and 2 * shared > len(ours)
        is_qualified = others <= 1 or (self.is_identifier and shared == len(ours))
        if not (is_shortened or (is_qualified and shared >= self._least_shared)):
            return _UNLIKE
        is_spelt_so = label.endswith(self._name if shared == len(ours) else self._member)
        return is_spelt_so and shared == len(ours), shared, -others, is_spelt_so


def _pieces(name: str) -> list[bytes]:
    return name.lower().encode().translate(_AS_PIECES).split()
