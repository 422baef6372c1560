"""String normalisation that every reader shares."""

import re

MAX_LABEL_LENGTH = 300  # of a title, a heading, a link's text or an image's alt text
MAX_SUMMARY_LENGTH = 1000  # of a description, and of keywords
BREAK = "\0b"  # marks the end of a block in a text, which never holds a NUL of its own
_INDENT = "\0i"  # marks a tab that starts a preformatted line

_INDENTED_LINE = re.compile(r"\n([ \t]++)(?=[^\s\0])")
_LANGUAGE_TAG = re.compile(r"\s*([a-z]{2,3})(?:[-_][\w-]*)?\s*", re.IGNORECASE | re.ASCII)
_FROM_FIRST_WORD = re.compile(r"[^\W_][^\r\n]*")
_SPACES = re.compile("   *")  # spelled out, which lets `re` search for the first two as a literal
_NOT_A_TITLE = re.compile(  # what a program fills in: a default, or the name of a file
    r"^\W*(?:untitled|unknown|anonymous|unspecified|none|no title|title|unbenannt|sans titre|sin título"
    r"|(?:new |word |pdf )?(?:do[ck]ument|slide|folie|sheet|book|layout|pr[eéä]sentation|scan))[\W\d]*$"
    r"|^untitled|^microsoft \w+ - |powerpoint.pr[eéä]sent|pr[eéä]sent\w+ (?:\w+ )?powerpoint"
    r"|^\w+://|^about:blank|^\S+_\S+$|^\W*$"
    r"|\.(?:(?:doc|xls|ppt)[xm]?|od[gpst]|ai|cdr|csv|dvi|dwg|e?ps|html?|indd|jpe?g|key|md|pages|pdf|png|pub|qxd"
    r"|rtf|tex|tiff?|txt|vsdx?)$",
    re.IGNORECASE,
)


def one_line(text: str, limit: int = MAX_LABEL_LENGTH) -> str:
    if text.isprintable() and "  " not in text:  # as most are
        return text.strip()[:limit]
    return " ".join(text.split(None, limit))[:limit]


def first_line(text: str) -> str:
    """The first line that holds a word, for use as a title."""
    line = _FROM_FIRST_WORD.search(text)
    return one_line(line[0]).rstrip(" =*#-") if line else ""


def collapsed(text: str) -> str:
    """Make each run of white space one space, twice as fast as `split` does. Drop soft hyphens."""
    for space in "\n\t\r\f\xa0":
        text = text.replace(space, " ")
    return _SPACES.sub(" ", text.replace("\N{SOFT HYPHEN}", ""))


def preformatted(text: str) -> str:
    """Mark the line ends and indentation of code, so that they survive `collapsed` and `lines`.

    Each depth of indentation becomes one more tab: code keeps its meaning, and snippets stay dense.
    """
    parts = _INDENTED_LINE.split(text)
    if widths := [len(indent.expandtabs()) for indent in parts[1::2]]:
        marks = {width: BREAK + _INDENT * depth for depth, width in enumerate(sorted({*widths}), start=1)}
        parts[1::2] = [marks[width] for width in widths]
    return "".join(parts).replace("\n", BREAK)


def lines(marked: str) -> str:
    """Turn collapsed text with `BREAK` marks into one line for each block."""
    text = "\n".join(filter(None, map(str.strip, marked.split(BREAK))))
    return text.replace(_INDENT, "\t") if "\0" in text else text


def storable(text: str) -> str:
    """Replace NUL and lone surrogates, which cannot be stored."""
    return text.replace("\0", " ").encode(errors="replace").decode()


def primary_language(tag: str) -> str:
    """The primary subtag, such as `de` for `de-AT`. Empty unless `tag` is one language tag."""
    match = _LANGUAGE_TAG.fullmatch(tag)
    return match[1].lower() if match else ""


def is_placeholder_title(title: str) -> bool:
    return bool(_NOT_A_TITLE.search(title))
