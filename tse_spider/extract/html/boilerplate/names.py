"""What the words in an element's class and id suggest that it is."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

# Each hint is one bit. A pattern must match a whole word of a name, such as `share` in `post-shareBar`.
HINT_WORDS = {
    "breadcrumb": r".*breadcrumb.*",
    "menu": r"nav(?!al|y).*|.*nav|.*menu.*|.*crumb.*|pager|.*pagination|.*toolbar|skip.*",
    "side": r".*sidebar.*|aside|rail|supplement|secondary|marginal.*",
    "header": r".*header.*|masthead|.*banner.*|topbar",
    "footer": r".*footer.*|copyright|disclaimer|legal|colophon",
    "consent": r".*cookie.*|.*consent.*|gdpr|cmp(box)?|onetrust",
    "share": r"shar(e|ing|iff|edaddy|ethis|ebar|ebox)|.*social.*|addthis|addtoany|likes",
    "related": r".*related.*|yarpp|recommend.*|similar|popular|trending|outbrain|taboola|(read)?next(post)?",
    "promotion": r".*newsletter.*|subscri(be|ption).*|signup|paywall|donat(e|ion)|promo|cta|popup|modal",
    "advert": r"ads?|advert.*|sponsor.*|affiliate|werbung|anzeige",
    "reply_form": r"respond|commentform",
    "comment": r"comment(s|list)?|disqus|kommentare?|commentaires?|comentarios?",
    "discussion": r"repl(y|ies)|answers?|messages?|journals?|change(log)?|activity|timeline|thread|topic",
    "byline": r"byline|authors?|autor|bio|vcard|date(line)?|time(stamp)?|published|updated|posted",
    "meta": r"(post)?meta(data)?|tags|tagged|categor(y|ies)|taxonomy|ratings?|info|utility|actions|tools",
    "teaser": r".*teaser.*|cards?|tiles?|carousel|slider|more|recent|latest|posts|articles|stories|prev",
    "caption": r".*caption.*|credits?|gallery|photo",
    "widget": r"(text)?widgets?|module|box|contact|search|login|hidden|print|noprint|button|btn",
    "lead": r"lead|intro|summary|abstract|standfirst|subtitle|excerpt|description|chapo|dek",
    "body": r"body|content|text|entry|rte|richtext|prose|paragraph",
}
HINT = {hint: 1 << bit for bit, hint in enumerate(HINT_WORDS)}

_HINT_OF_WORD = re.compile("|".join(f"(?P<{hint}>{words})" for hint, words in HINT_WORDS.items()))
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_DESCRIBES_CONTENT = ("tag-", "category-", "has-", "with-", "no-")  # as in `tag-cookies` and `has-sidebar`
_SECTION = re.compile(r"\b(?:sect|chapter|appendix|ref(?:entry|sect))")
_NAMED_BY_ID = frozenset(
    ["div", "aside", "ul", "ol", "form", "table", "td", "header", "footer", "center", "menu"]
)
_LONGEST_NAMES = 200


def names_of(node: LexborNode) -> str:
    """The element's class and id. The id of a section or a heading only repeats its text."""
    attributes = node.attrs
    names = attributes.sget("class")[:_LONGEST_NAMES]
    if (
        (name := node.id)
        and (node.tag in _NAMED_BY_ID or (names and node.tag == "section"))
        and not _SECTION.search(names)
    ):
        return f"{names} {name[:_LONGEST_NAMES]}"
    return names


@lru_cache(maxsize=1 << 14)
def hints_in(names: str) -> int:
    """The `HINT` bits of some names, which spaces separate."""
    hints = 0
    for name in names.split():
        hints |= _hints_in_name(name)
    return hints


@lru_cache(maxsize=1 << 15)
def _hints_in_name(name: str) -> int:
    hints = 0
    for word in () if name.startswith(_DESCRIBES_CONTENT) else _WORD.findall(name):
        hints |= _hint_of_word(word)
    return hints


@lru_cache(maxsize=1 << 14)
def _hint_of_word(word: str) -> int:
    match = _HINT_OF_WORD.fullmatch(word.lower())
    return HINT[match.lastgroup] if match and match.lastgroup else 0
