"""The tidying of strings that every reader shares."""

import re

MAX_LABEL_LENGTH = 300  # of a title, a heading, a link's text or an image's alt text

_LANGUAGE_TAG = re.compile(r"\s*([a-z]{2,3})(?:[-_][\w-]*)?\s*", re.IGNORECASE | re.ASCII)


def one_line(text: str, limit: int = MAX_LABEL_LENGTH) -> str:
    return " ".join(text.split())[:limit]


def primary_language(tag: str) -> str:
    """`de` for `de-AT`; empty for a list of languages or anything else."""
    match = _LANGUAGE_TAG.fullmatch(tag)
    return match[1].lower() if match else ""
