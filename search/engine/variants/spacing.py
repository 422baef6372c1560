"""Words that are written both together and apart: wifi and Wi-Fi, PLM7302 and PLM-7302."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from search.analysis.stemming import root_of
from search.analysis.word_lists import frequency
from search.engine.variants.shortcut import LEAST_SHARE, MIN_PIECE, is_plain_and_common
from search.engine.vocabulary import Vocabulary
from search.query.relaxing import STOP_WORDS
from search.query.tree import Text

MAX_SPLIT_LENGTH = 32  # characters of a word
MAX_PIECES = 5
_MAX_TRIED = 12  # phrases, for one word
_MAX_INITIALS = 6
_EVERYDAY_FREQUENCY = 5000  # in the English word list
_MIN_GROUP, _MIN_GROUPED = 3, 5  # digits: 10000 is 10,000, but 311 is not 3.11

Pieces = Sequence[bytes]

_RUNS = re.compile(rb"\d+|\D+")
_LINK = re.compile(rb"(?<=..)(?=(to|of|in|by|on|and)..)")  # as in end-to-end
_FIRST_STOP_WORDS = STOP_WORDS - {b"on"}
_LAST_STOP_WORDS = STOP_WORDS - {b"in", b"on", b"to"}


def splits(vocabulary: Vocabulary, word: bytes, typed: str) -> Iterator[Text]:
    """The phrases of the pages that spell the word when they are joined."""
    letters = word.decode()
    if word in STOP_WORDS or not 1 < len(letters) <= MAX_SPLIT_LENGTH:
        return
    cuts = [len(letters[:at].encode()) for at in range(1, len(letters))]
    candidates: list[Pieces] = [(word[:cut], word[cut:]) for cut in cuts]
    candidates += ((word[: link.start()], link[1], word[link.end(1) :]) for link in _LINK.finditer(word))
    candidates.append(tuple(_RUNS.findall(word)))
    known = vocabulary.known(chain([word], *candidates))
    candidates = list(filter(known.issuperset, candidates))
    if word not in known:
        candidates += islice(_segmentations(vocabulary, word, cuts), _MAX_TRIED)
    possible = [
        pieces
        for pieces in dict.fromkeys(candidates)
        if len(pieces) > 1
        and (_keeps_numbers(pieces) or (word not in known and _is_code_with_number(pieces)))
        and not _is_ending(vocabulary, word, pieces[-1])
    ]
    if possible:
        yield from _attested(vocabulary, possible[:_MAX_TRIED], typed, word in known)
    has_initials = word.isalpha() and len(word) <= _MAX_INITIALS
    if has_initials and vocabulary.pages_with_forms([".".join(letters).encode()])[0]:
        yield Text([letter.encode() for letter in letters])


def _attested(vocabulary: Vocabulary, candidates: list[Pieces], typed: str, is_known: bool) -> Iterator[Text]:
    """The candidates that a page has. A doubtful one needs hyphens there, or a word with no other reading."""
    word = b"".join(candidates[0])
    own, *whole = vocabulary.pages_with_forms([word, *map(b"-".join, candidates)])
    firsts = vocabulary.pages_with_forms([pieces[0] for pieces in candidates])  # only the last piece inflects
    roots = [(*first, root_of(last, vocabulary.stemmers)) for *first, last in candidates]
    inflected = vocabulary.pages_with_forms([*map(b"-".join, roots)], as_prefix=True)
    for at, pieces in enumerate(candidates):
        if not firsts[at]:
            continue
        is_clear = (
            whole[at] or (inflected[at] and len(roots[at][-1]) >= MIN_PIECE) or not _is_doubtful(pieces)
        )
        if not ((is_clear or not is_known) and vocabulary.pages_matching(Text(pieces)) > own * LEAST_SHARE):
            continue
        if is_clear or not _has_other_reading(vocabulary, pieces, typed):
            yield Text(pieces)


def joins(vocabulary: Vocabulary, texts: Sequence[Text]) -> Iterator[Text]:
    """The word of the pages that adjacent texts of a query spell together."""
    if any(len(text.words) > 1 for text in texts[1:-1]):
        return
    pieces = [texts[0].words[-1], *(text.words[0] for text in texts[1:])]
    joined = b"".join(pieces)
    if not vocabulary.known([joined]) or joined in STOP_WORDS or not _keeps_numbers(pieces):
        return
    if _is_ending(vocabulary, joined, pieces[-1]):  # vitamin E is not an inflection of vitamin
        return
    has_letter = len(pieces[-1]) == 1 or (len(pieces[0]) == 1 and pieces[0] not in b"ex")  # but e-mail, x-ray
    is_prose = _reads_as_prose(pieces) or (has_letter and vocabulary.is_real(joined.decode()))
    if not (is_prose and vocabulary.known(pieces).issuperset(pieces)):
        yield Text([*texts[0].words[:-1], joined, *texts[-1].words[1:]])


def respaced(vocabulary: Vocabulary, text: Text) -> Iterator[Text]:
    """An identifier's words with all joined, two joined, or one split, if a page has them so."""
    words, name = text.words, text.identifiers[-1]
    is_held = b"-" not in name and vocabulary.pages_with_forms([name])[0]  # a name in code has one spelling

    def may_join(pieces: Pieces) -> bool:
        return _keeps_numbers(pieces) and not _is_ending(vocabulary, b"".join(pieces), pieces[-1])

    candidates: list[Pieces] = [(b"".join(words),)] if may_join(words) else []
    for at, pair in enumerate(pairwise(words)):
        if may_join(pair):
            candidates.append((*words[:at], b"".join(pair), *words[at + 2 :]))
    known = vocabulary.known(chain(words, *candidates))
    candidates = [pieces for pieces in dict.fromkeys(candidates) if known.issuperset(pieces)]
    for at, word in enumerate(words):
        may_split = not (word.isalpha() and (is_held or is_plain_and_common(vocabulary, word)))
        for split in splits(vocabulary, word, word.decode()) if may_split else ():
            candidates.append((*words[:at], *split.words, *words[at + 1 :]))
    return filter(vocabulary.pages_matching, map(Text, candidates[:_MAX_TRIED]))


def _segmentations(vocabulary: Vocabulary, word: bytes, cuts: list[int]) -> Iterator[Pieces]:
    """The ways to cut a word into three or more known words, with the fewest first."""
    bounds = [0, *cuts, len(word)]
    spans = [(start, end) for start in bounds for end in bounds if end - start > 1]
    known = vocabulary.known(word[start:end] for start, end in spans)
    ways: dict[int, list[Pieces]] = {0: [()]}  # an offset -> the ways to reach it
    for start, end in spans:
        if word[start:end] in known:
            longer = [(*way, word[start:end]) for way in ways.get(start, ()) if len(way) < MAX_PIECES]
            ways[end] = sorted([*ways.get(end, ()), *longer], key=len)[:_MAX_TRIED]
    return (way for way in ways.get(len(word), ()) if len(way) > 2)


def _is_ending(vocabulary: Vocabulary, word: bytes, last_piece: bytes) -> bool:
    """Whether every stemmer removes the piece, so that it would count for nothing."""
    return all(len(root_of(word, [code])) + len(last_piece) <= len(word) for code in vocabulary.stemmers)


def _has_other_reading(vocabulary: Vocabulary, pieces: Pieces, typed: str) -> bool:
    """Whether the word is a real one, or may be a mistake. The "t" of dont is none, but a stray "a" is.

    Two letters, as in I/O and Q&A, are near to so many words that only an everyday one counts.
    """
    if len(typed) == 2:
        return frequency(b"".join(pieces), "en") > _EVERYDAY_FREQUENCY
    near = vocabulary.shard.forms_near(b"".join(pieces), 1, False).keys()
    return vocabulary.is_real(typed) or bool(near - set(pieces) if STOP_WORDS.isdisjoint(pieces) else near)


def _keeps_numbers(pieces: Pieces) -> bool:
    """Whether each cut within a number only groups its digits."""
    for left, right in pairwise(pieces):
        if left[-1:].isdigit() and right[:1].isdigit():
            before, after = _RUNS.findall(left)[-1], _RUNS.findall(right)[0]
            if len(after) < _MIN_GROUP or len(before + after) < _MIN_GROUPED - (len(pieces) > 2):
                return False
    return True


def _is_code_with_number(pieces: Pieces) -> bool:
    """Such as x86 and 64. A single last digit is too often another version: v12 is not v1.2."""
    return len(pieces) == 2 and pieces[0][:1].isalpha() and len(pieces[1]) > 1


def _reads_as_prose(pieces: Pieces) -> bool:
    """Whether stop words make it likely that the pieces are separate words: "no table", "form at"."""
    return pieces[0] in _FIRST_STOP_WORDS or pieces[-1] in _LAST_STOP_WORDS


def _is_doubtful(pieces: Pieces) -> bool:
    """Whether the pieces may be next to each other by chance."""
    is_code = any(map(bytes.isdigit, pieces)) and max(map(len, pieces)) > 1
    return not is_code and (_reads_as_prose(pieces) or any(len(piece.decode()) == 1 for piece in pieces))
