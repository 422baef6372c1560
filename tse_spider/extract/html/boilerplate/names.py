"""What the words in an element's class and id suggest that it is."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

# The words that give each hint, such as `share` in `post-shareBar`. A star stands for any other letters.
_WORDS = {
    "breadcrumb": "*breadcrumb*",
    "menu": "nav* *nav *menu* *crumb* pager *pagination *toolbar skip*",
    "side": "*sidebar* aside rail supplement secondary marginal*",
    "header": "*header* masthead *banner* topbar",
    "footer": "*footer* copyright disclaimer legal colophon",
    "consent": "*cookie* *consent* gdpr cmp cmpbox onetrust",
    "share": "share sharing shariff sharedaddy sharethis sharebar sharebox *social* addthis addtoany likes",
    "related": "*related* yarpp recommend* similar popular trending outbrain taboola next nextpost readnext",
    "promotion": "*newsletter* subscribe subscription* signup paywall donate donation promo cta popup modal",
    "advert": "ad ads advert* sponsor* affiliate werbung anzeige",
    "reply_form": "respond commentform",
    "comment": "comment comments commentlist disqus kommentar kommentare commentaire* comentario*",
    "discussion": "reply replies answer* message* journal* change changelog activity timeline thread topic",
    "byline": "byline author authors autor bio vcard date dateline time timestamp published updated posted",
    "meta": "meta metadata postmeta* tags tagged categor* taxonomy rating* info utility actions tools",
    "teaser": "*teaser* card cards tile tiles carousel slider more recent latest posts articles stories prev",
    "caption": "*caption* credit credits gallery photo",
    "widget": "widget widgets textwidget module box contact search login hidden print noprint button btn",
    "lead": "lead intro summary abstract standfirst subtitle excerpt description chapo dek",
    "body": "body content text entry rte richtext prose paragraph",
}
HINT = {hint: 1 << bit for bit, hint in enumerate(_WORDS)}

_PATTERNS = [(word, HINT[hint]) for hint, words in _WORDS.items() for word in words.split()]
_EXACT = dict(_PATTERNS) | {"naval": 0, "navy": 0}
_PARTS = [(f"^{word}$".replace("^*", "").replace("*$", ""), hint) for word, hint in _PATTERNS if "*" in word]
_ANY_PART = re.compile("|".join(re.escape(part) for part, _ in _PARTS))
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_DESCRIBES_CONTENT = ("tag-", "category-", "has-", "with-", "no-")  # as in `tag-cookies` and `has-sidebar`
_SECTION = re.compile(r"\b(?:sect|chapter|appendix|ref(?:entry|sect)|table\b|figure\b|example\b)")
_TEMPLATE_ID = re.compile(r"(?=.*[a-z])[\w-]+")  # not `next(int)` or `SQL-COMMENT`
_NAMED_BY_ID = frozenset(
    ["div", "aside", "ul", "ol", "form", "table", "td", "header", "footer", "center", "menu"]
)
LONGEST_NAMES = 200


def names_of(node: LexborNode) -> str:
    classes = node.attrs.sget("class")[:LONGEST_NAMES]
    return joined_names(node.tag, classes, name[:LONGEST_NAMES]) if (name := node.id) else classes


def joined_names(tag: str | None, classes: str | None, name: str | None) -> str:
    """An element's class and id. The id is left out where it may come from the text, as a section's does."""
    classes = classes or ""
    if not name or not _TEMPLATE_ID.fullmatch(name) or _SECTION.search(classes):
        return classes
    is_telling = tag in _NAMED_BY_ID or (tag == "section" and classes and name == "comments")
    return f"{classes} {name}" if is_telling else classes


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
    if (hint := _EXACT.get(word := word.lower())) is not None:
        return hint
    if not _ANY_PART.search(word := f"^{word}$"):
        return 0
    return next(hint for part, hint in _PARTS if part in word)
