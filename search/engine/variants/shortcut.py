"""Rules out variants for most words with one look at the index, so that usual queries stay fast."""

from search.analysis.stemming import stem
from search.engine.variants.acronyms import MAX_ACRONYM_LETTERS
from search.engine.vocabulary import Vocabulary

COMMON_PAGES = 20
LEAST_SHARE = 0.002  # of a word's pages. A split that fewer pages have is there by chance.
MIN_PIECE = 3  # letters; a shorter piece counts only with a hyphen, or if it is a particle
_PARTICLES = (b"in", b"on", b"up", b"to")


def is_plain_and_common(vocabulary: Vocabulary, word: bytes) -> bool:
    """Whether many pages have the word, and none has a likely split of it or an irregular plural."""
    if not word.isalpha():
        return False
    size = len(word)
    cuts = [*range(MIN_PIECE, size - MIN_PIECE + 1 - word.endswith(b"ing"))]
    if size > MIN_PIECE + 1 and word.endswith(_PARTICLES):
        cuts.append(size - 2)
    rare_forms = [word[:cut] + b"-" + word[cut:] for cut in (1, 2, size - 2, size - 1) if 0 < cut < size]
    other = word[:-1] if word.endswith(b"s") else word + b"s"
    if size <= MAX_ACRONYM_LETTERS + 1 and any(
        len(set(stem([word, other], code))) > 1 for code in vocabulary.stemmers
    ):
        rare_forms.append(other)
    own, *pages = vocabulary.pages_with_forms(
        [word, *[word[:cut] for cut in cuts], *[word[cut:] for cut in cuts], *rare_forms]
    )
    rivals = [0, *map(min, pages[: len(cuts)], pages[len(cuts) :]), *pages[2 * len(cuts) :]]
    return own >= COMMON_PAGES and max(rivals) <= own * LEAST_SHARE
