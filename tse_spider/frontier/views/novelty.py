"""Tells whether a page has text that some other pages lack. Texts are compared as shingles of three words."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby, pairwise
from typing import TypeVar

from tse_spider.frontier.clock_text import AGE, DURATION

SHINGLE = 3
MIN_PASSAGE = 4  # known words in a new order are new text in a run of this many; twice that in a variant
MAX_NEW_SHARE = 0.1  # new words that a view may have for each word that it copies from its original

_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff])")
# Like ages, dates, times and hashes differ between views without saying anything.
_VOLATILE = re.compile(
    r"\b(?:(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}|\d{4}-\d\d-\d\d(?:t[\d:]+z?)?|\d\d?:\d\d(?::\d\d)?"
    r"|(?:\d\d? )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?(?: \d\d?,?)? \d{4})\b"
    rf"|{DURATION.pattern}\.?$"
)

Item = TypeVar("Item")


def words_of(text: str) -> list[str]:
    """In a script without spaces, each character is a word."""
    return _WORD.findall(_UNSPACED.sub(r" \1 ", _VOLATILE.sub(" ", AGE.sub(" ", text.lower()))))


def _shingles(words: Sequence[str]) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(SHINGLE)), strict=False))


class SampleText:
    def __init__(self, title: str, text: str) -> None:
        self.title = set(words_of(title))
        lines = [words_of(line) for line in text.splitlines()]
        self.numbers = {pair for line in lines for pair in pairwise(["", *line]) if pair[1].isdigit()}
        self.lines = [[word for word in line if not word.isdigit()] for line in lines]
        self.size = sum(map(len, self.lines))
        self.vocabulary = self.title.union(*self.lines)
        self.shingles = {shingle for line in self.lines for shingle in _shingles(line)}


class Verdict(Enum):
    NEW = auto()  # it has text of its own, or leads to pages that nothing else does
    COPY = auto()  # most of its text is on other pages
    EMPTY = auto()  # it has little but what all URLs of its kind have


@dataclass
class Context:
    """The pages with which a sample is compared."""

    subjects: list[SampleText]  # those that its URL names, as `/print/vpn` names `/wiki/vpn`
    related: list[SampleText]  # other pages that are kept, and that it may repeat
    peers: list[SampleText]  # other samples of its kind; what two of them share is the kind's template
    link_texts: SampleText  # its own. They quote other pages, which are judged by themselves.
    url_words: set[str]
    site_names: Set[str]  # the words in the URLs of the site's pages
    has_subject: bool  # even one whose text is not stored


def judge(page: SampleText, context: Context) -> Verdict:
    if _has_own_title(page, context):
        return Verdict.NEW
    originals, peers = [*context.subjects, *context.related], context.peers
    template = _repeated(peer.shingles & page.shingles for peer in peers)
    copied = set().union(*(other.shingles & page.shingles for other in originals))
    vocabulary = _repeated(peer.vocabulary & page.vocabulary for peer in peers).union(
        *(other.vocabulary & page.vocabulary for other in originals),
    )
    # A template's lines hold names, as in "Changes to X by Y". Those words make no new passage.
    fixed = page.vocabulary.intersection(*(peer.vocabulary for peer in peers)) if len(peers) > 1 else set()
    fixed |= context.link_texts.vocabulary | (context.url_words if context.has_subject else set())
    new = _count_new_words(
        page,
        template | copied | context.link_texts.shingles,
        vocabulary,
        fixed,
        MIN_PASSAGE * (1 + context.has_subject),
    )
    if not context.has_subject:  # numbers may be all that tells one record from the next
        numbers = page.numbers - _repeated(peer.numbers for peer in peers)
        linked = {number for _, number in context.link_texts.numbers}
        new += sum(number not in linked for _, number in numbers.difference(*(o.numbers for o in originals)))
    if new > MAX_NEW_SHARE * len(copied - template):
        return Verdict.NEW
    return Verdict.COPY if 2 * len(copied) > len(page.shingles) else Verdict.EMPTY


def _has_own_title(page: SampleText, context: Context) -> bool:
    """A post has a title of its own even if a listing quotes all its text."""
    own = page.title - _repeated(peer.title for peer in context.peers)
    if context.has_subject:
        own = {word for word in own - context.url_words if not (word.isdigit() or word in context.site_names)}
        own = own.difference(*(other.vocabulary for other in (*context.subjects, *context.related)))
        own -= _repeated(own & peer.vocabulary for peer in context.peers)
    return bool(own) and not any(own <= other.title for other in context.related)


def _repeated(sets: Iterable[Set[Item]]) -> set[Item]:
    return {item for item, count in Counter(item for each in sets for item in each).items() if count > 1}


def _count_new_words(
    page: SampleText, shingles: set[tuple[str, ...]], vocabulary: set[str], fixed: set[str], passage: int
) -> int:
    count = 0
    for line in page.lines:
        is_covered = [False] * len(line)
        for start, shingle in enumerate(_shingles(line)):
            if shingle in shingles:
                is_covered[start : start + SHINGLE] = [True] * SHINGLE
        for covered, run in groupby(zip(is_covered, line, strict=True), key=lambda pair: pair[0]):
            if not covered:
                words = [word for _, word in run if word not in fixed]
                count += len(words) if len(words) >= passage else len(set(words) - vocabulary)
    return count
