"""Ranks a page's sections by their meaning as well, for a question or a query whose words they lack."""

from collections.abc import Mapping

from search.document import Document
from search.embedding.static_model import LANGUAGES, similarities

MAX_COMPARED = 16  # sections of a page that has some of the words; if it has more, only those with words
MAX_SEARCHED = 200  # sections of a page that has none
_READ_CHARACTERS = 500  # of a section's text
_MEANING_WEIGHT = 2.5  # of a cosine, beside the score of the words
_LEAST_COSINE = 0.15  # of a section that has none of the words


def by_meaning(question: str, page: Document, word_scores: Mapping[int, float]) -> list[int]:
    """The related sections, best first. A word score of 1 stands for one mention of each word."""
    sections = page.sections
    if len(sections) < 2 or page.language not in LANGUAGES:
        return [*word_scores]
    is_long = word_scores and len(sections) > MAX_COMPARED
    compared = [*word_scores] if is_long else range(min(len(sections), MAX_SEARCHED))
    texts = [f"{sections[at].heading}\n{sections[at].text[:_READ_CHARACTERS]}" for at in compared]
    scores = {
        section: word_scores.get(section, 0) + _MEANING_WEIGHT * cosine
        for section, cosine in zip(compared, similarities(question, texts), strict=True)
        if section in word_scores or cosine >= _LEAST_COSINE
    }
    return sorted(scores, key=scores.__getitem__, reverse=True)
