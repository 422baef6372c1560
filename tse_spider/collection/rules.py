"""Reading the ban patterns and adult words that an owner types."""

import re
from pathlib import Path

from search.common.terminal import say
from search.errors import TseError, UsageError
from tse_spider.protocols.decoding import read_text_file
from tse_spider.protocols.urls import canonical, host

MAX_WORDS = 10_000
MAX_PHRASE = 100  # characters
MAX_WORD_LIST_BYTES = 2_000_000

_FILE_EXTENSION = re.compile(r"\*?\.\w+")
_BARE_HOST = re.compile(r"(?:\*?\.)?(\[[0-9a-fA-F:.]+\]|[\w.-]+)")
# "dirty words" may be an entry, so other words before the noun make a heading only with "list" or a colon.
_COLUMN_NAME = re.compile(r"(adult |\w+ (?=.*(list|:)$))?((key ?)?word|term|phrase)s?( ?list)?:?")


def ban_pattern(text: str) -> str:
    """The pattern as `search.moderation.bans` takes it, spelled as the crawler spells URLs."""
    typed = text.strip()
    if _FILE_EXTENSION.fullmatch(typed):
        raise UsageError(
            f"cannot ban {text!r}: a ban names a host or a URL; to skip a type, crawl with --exclude"
        )
    if bare := _BARE_HOST.fullmatch(typed):
        if (url := canonical(f"http://{bare[1]}/")) and (name := host(url).strip(".")):
            return name
    else:
        address, ending = (typed[:-1], typed[-1]) if typed.endswith(("*", "$")) else (typed, "")
        if "*" in address:
            raise UsageError(f"cannot ban {text!r}: * may only end a URL, as in https://example.com/draft-*")
        url = canonical(address if "://" in address else f"http://{address}")
        if "#" in address and "#" not in (url or ""):
            raise UsageError(f"cannot ban {text!r}: a ban covers whole pages, so leave out the # part")
        if url and not address.startswith("/"):
            return url + ending
    raise UsageError(f"cannot ban {text!r}: give a host such as example.com, or a URL with its host")


def read_word_list(path: Path) -> list[str]:
    """One word or phrase a line, or several apart by commas, semicolons or tabs. # starts a comment."""
    words: dict[str, None] = {}
    for number, line in enumerate(read_text_file(path, MAX_WORD_LIST_BYTES).splitlines(), 1):
        for cell in re.split(r"[,;\t]", re.sub(r'(^|\s)"?#.*', "", line)):
            word = " ".join(cell.lower().split()).strip("\"'“”‘’ ")
            if "\ufffd" in word or "\0" in word:
                raise TseError(f"{path}, line {number}: this is not UTF-8 text; save the file as UTF-8")
            if word and (len(word) > MAX_PHRASE or not re.search(r"\w", word)):
                raise TseError(
                    f"{path}, line {number}: {word[:MAX_PHRASE]!r} is not a word or a short phrase"
                )
            if not words and _COLUMN_NAME.fullmatch(word):
                say(f"{path}, line {number}: skipping the heading {word!r}; to list it, move it down")
            elif word:
                words[word] = None
    if len(words) > MAX_WORDS:
        raise TseError(f"{path} holds more than {MAX_WORDS:,} words")
    return list(words)
