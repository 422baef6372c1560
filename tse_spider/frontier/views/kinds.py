"""Groups a site's possible views into kinds, and chooses the samples of each kind."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from zlib import crc32

from tse_spider.frontier.views.novelty import Verdict
from tse_spider.frontier.views.shapes import Shaper, UrlParts

MIN_SAMPLES = 2  # and one more each time that a kind's size doubles
MIN_TEMPLATE_SAMPLES = 3  # with fewer, what a kind always shows looks new
NEIGHBOURS = 2  # on each side of a sample that brings something new, which are fetched too
PROOF = 8  # a kind is fetched whole after this many such samples, if they are at least PROOF_SHARE of all
PROOF_SHARE = 0.75
SMALL_KIND = 50  # with at most so many members, it is fetched whole if any sample brings something
RESAMPLE_GROWTH = 1.25  # a stopped kind is sampled again when it has grown by this factor

_NUMBER = re.compile(r"\d+")


@dataclass(slots=True, eq=False)
class PossibleView:
    """A URL that may be a view of another page."""

    id: int
    url: str
    parts: UrlParts
    label: str  # for a URL without a query, the link text that it shares with many others
    streak: int
    is_fetched: bool = False
    is_early: bool = False  # it was fetched before its link text was known to be a label, so by chance
    is_waiting: bool = False  # it is deferred, and may be skipped
    is_required: bool = False  # something has shown that it is a page in its own right
    was_stored: bool = False  # before this pass
    leads_on: bool = False  # a new page was found through it
    verdict: Verdict | None = None
    is_provisional: bool = False  # its verdict was reached with too few samples to tell the template
    kind: "Kind" = field(init=False)


def _natural_order(member: PossibleView) -> str:
    return _NUMBER.sub(lambda number: number[0].zfill(12), member.url)


def _sample_order(member: PossibleView) -> tuple[bool, int]:
    """A stored page is fetched in any case. The others go by a hash, so every pass takes the same ones."""
    return not member.was_stored, crc32(member.url.split("/", 3)[3].encode())


class Kind:
    def __init__(self, name: str, first: PossibleView) -> None:
        self.name = name
        self.path = name.partition("?")[0]
        self.names = frozenset(first.parts.names)
        self.members: list[PossibleView] = []
        self.fetched: list[PossibleView] = []
        self.unjudged: list[PossibleView] = []
        self.provisional: list[PossibleView] = []  # to be judged again when there are more samples
        self.unchecked: list[PossibleView] = []  # not yet skipped or required
        self.keys: Counter[str] = Counter()  # how many members have each segment or value
        self.link_words: Counter[str] = Counter()  # how many are linked with each word
        self.fruitful = 0
        self.is_proven = False
        self._judged = 0
        self._is_released = False
        self.is_derived = True  # only possible views link to its members
        self.is_refinement = False  # it adds parameters to a kind that has brought nothing
        self._sampled = (0, 0)  # its size and its fruitful samples when it last had enough samples

    def add(self, member: PossibleView) -> None:
        member.kind = self
        self.members.append(member)
        self.keys.update({*member.parts.segment_keys(), *member.parts.parameter_keys()})
        if member.verdict is Verdict.NEW:  # among other peers, its text may be the template
            member.verdict = None
        self._judged += member.verdict is not None
        if member.is_fetched:
            self.note_fetched(member)
        else:
            self.unchecked.append(member)

    def note_fetched(self, member: PossibleView) -> None:
        self.fetched.append(member)
        self.unjudged += self.provisional
        self.provisional = []
        if member.verdict is None or member.is_provisional:
            self.unjudged.append(member)

    def set_verdict(self, member: PossibleView, verdict: Verdict) -> None:
        self.fruitful += (verdict is Verdict.NEW) - (member.verdict is Verdict.NEW)
        self._judged += member.verdict is None
        self.is_proven |= self.fruitful >= max(PROOF, PROOF_SHARE * self._judged)
        member.verdict = verdict

    def is_varying(self, key: str) -> bool:
        return self.keys[key] < len(self.members)

    def next_samples(self) -> list[PossibleView]:
        """The members to fetch now. None, if the kind has had its samples.

        The members are sorted and cut into equal ranges, and each range gives one sample. So a range of
        real pages is found wherever it lies, and the choice does not depend on the order of discovery.
        """
        if self.is_proven:
            waiting = self.unchecked if self._is_released else self.members
            self._is_released, self.unchecked = True, []
            return [member for member in waiting if member.is_waiting]
        if len(self.members) <= SMALL_KIND and self._has_own_text():
            return [member for member in self.members if member.is_waiting]
        size, fruitful = self._sampled
        if len(self.members) < size * RESAMPLE_GROWTH and self.fruitful <= fruitful:
            return []
        members = sorted(self.members, key=_natural_order)
        samples = [
            min(waiting, key=_sample_order)
            for part in self._ranges(members)
            if not any(member.is_fetched and not member.is_early for member in part)
            and (waiting := [member for member in part if member.is_waiting])
        ]
        for place, member in enumerate(members):
            if member.verdict is Verdict.NEW:
                nearby = members[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS + 1]
                samples += [each for each in nearby if each.is_waiting]
        if not samples:
            self._sampled = (len(self.members), self.fruitful)
        return list(dict.fromkeys(samples))

    def _has_own_text(self) -> bool:
        """Whether a sample is a page itself, and did not only lead to one."""
        settled = (each for each in self.fetched if not (each.is_provisional or each.leads_on))
        return any(each.verdict is Verdict.NEW for each in settled)

    def _ranges(self, members: list[PossibleView]) -> Iterator[list[PossibleView]]:
        count = MIN_SAMPLES + len(members).bit_length()
        if self.is_derived and not self.fruitful:
            count = count // 4 + 1 if self.is_refinement else max(MIN_TEMPLATE_SAMPLES, count // 2)
        count = min(count * (1 + self.fruitful), len(members))
        return (members[len(members) * n // count : len(members) * (n + 1) // count] for n in range(count))

    def evidence(self) -> str:
        barren = sum(member.verdict in (Verdict.COPY, Verdict.EMPTY) for member in self.fetched)
        return f"{self.name}: {barren} of {barren + self.fruitful} samples added nothing"


class Family:
    """The candidates that have the same parameter names, or the same label."""

    def __init__(self) -> None:
        self.kinds: dict[str, Kind] = {}
        self._members: list[PossibleView] = []
        self._grouped = 0  # of the members
        self._shaper = Shaper([])
        self._shaped_from = 0

    def add(self, member: PossibleView) -> None:
        self._members.append(member)

    def group(self) -> list[PossibleView]:
        """Put new members into kinds, or all members if the family has doubled. Returns those that moved."""
        if len(self._members) >= 2 * self._shaped_from:
            self._shaper = Shaper([member.parts for member in self._members])
            self._shaped_from, self._grouped, self.kinds = len(self._members), 0, {}
        moved, self._grouped = self._members[self._grouped :], len(self._members)
        for member in moved:
            name = self._shaper.shape(member.parts) + (f' linked as "{member.label}"' if member.label else "")
            if name not in self.kinds:
                self.kinds[name] = Kind(name, member)
            self.kinds[name].add(member)
        return moved
