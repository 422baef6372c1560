"""The signs of an action in a URL alone: a one-time token, a verb of change, or an administration area."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, unquote, urlencode

from tse_spider.extract.actions.sign import ActionSign, Certainty
from tse_spider.extract.actions.words import Command, Force, command_in, is_plain_document
from tse_spider.protocols.urls import origin

CLEAR, DOUBTFUL = Certainty.CLEAR, Certainty.DOUBTFUL
PATH_SAYS = "its path says"  # begins the only doubtful sign that an article can have


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_DOCUMENT = _pattern(r"\.(?:x?html?|pdf|md|txt|rst|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|csv|tsv|ipynb)$")
_SCRIPT = _pattern(r"(?:!\w+)?\.(?:php\d?|as[phm]x?|jsp[ax]?|jsf|do|action|cgi|pl|cfm)$")
_RECORD_ID = _pattern(r"\d+|[a-z]+-\d+|(?=.*\d)[\da-f-]{12,}")
_DATE = re.compile(r"/(?:19|20)\d\d/(?:\d\d?/){0,2}(?=[^/]+/?$)")

# Verbs that also name a kind of page, as in /build/7.
_NAMES_OF_RECORDS = (
    "archive",
    "block",
    "build",
    "change",
    "claim",
    "import",
    "leave",
    "run",
    "update",
    "upload",
)

# Verbs that are as often the subject of a page, unless they are applied to something.
_SUBJECTS = ("enrol", "enroll", "restore", "rollback", "uninstall")

# Everything under these is written text, whatever its name.
_MANUAL = _pattern(
    r"(?:\w+[-_])?(?:docs?|documentation|manuals?|guides?|handbook|reference|tutorials?|how-?tos?|faqs?)"
    r"|help|hilfe|aide|ayuda|ajuda|handbuch|anleitung(?:en)?|man|ref|learn|glossary|commands|cli|sql|latest"
    r"|stable|display|blob|tree"
)
# The segment after these is the title of a page.
_TITLED = _pattern(
    r"wikis?|blogs?|posts?|articles?|pages?|news|kb|knowledge-?base|support|topics?|tags?|categor(?:y|ies)"
    r"|questions?|search|authors?|title"
)
# Any verb under these acts on the visitor's own state.
_PERSONAL = _pattern(
    r"(?:my-?)?accounts?|users?|members?|profile|settings|preferences|sessions?|auth|oauth2?|sso|saml2?|login"
    r"|notifications?|messages|inbox|subscriptions?|watchers|konto|compte|cuenta"
)
_BASKET = _pattern(r"cart|basket|checkout|wishlist|warenkorb|panier|carrito|carrinho|carrello|koszyk")
# Viewing these can make a key or a draft, or mark a message as read.
_OWN_PAGES = _pattern(
    r"/(?:my|me|user|users|account|profile|-)/(?:account|settings|preferences|profile|password|security"
    r"|api[-_]?keys?|tokens?|two[-_]?fa\w*|2fa)(?![^/])|/(?:notifications?|inbox)/\d+(?![^/])"
)
_SPECIAL_NAMESPACE = _pattern(r"sp[eé][cz]+ia+le?|especial|specjalna|служебная|特別|特殊|특수")
_ADMINISTRATION = _pattern(r"(?:\w{1,8}[-_])?(?:admin|administrator)|adm|admincp|modcp|backend|backoffice")
_ADMINISTRATION_DEPTH = 3  # an application may be installed this many segments down
_PREFERENCE = _pattern(r"_?(?:ui|use)?_?(?:lang|language|locale|lng|hl|theme|skin|style|currency)")
_PREFERENCE_VALUE = _pattern(r"[a-z]{2}(?:[-_][a-z]{2,4})?|dark|light")

_COMMAND_PARAMETER = _pattern(
    r"_?(?:\w*action\d?|a|act|do|cmd|command|op|operation|task|mode|func|function|method|event|sa"
    r"|aktion|accion|acao|azione|akcja|akce|actie)"
)
_ROUTE_PARAMETER = _pattern(r"route|r|q|controller|module|mod|page|p|view|option|dispatch|go|section")
_ROUTE = re.compile(r"[\w/-]+")
_TITLE_PARAMETER = _pattern(r"id|title|page|pagename|topic|slug|article|name|tag|q|s|query|search")
_PAGE_PARAMETER = _pattern(rf"{_TITLE_PARAMETER.pattern}|\w*id|[ptf]|option|action|mode|do|space_?key")
_VIEW_PARAMETER = _pattern(r"page|v|ver|version|lang|hl|highlight|q|tab|view|sort|order|ref|from|source")
_RETURN_PARAMETER = _pattern(r"next|destination|(?:return|redirect|back)_?(?:to|url|uri)?")
_FORGERY_TOKEN = _pattern(
    r"\w*(?:nonce|[cx]srf)[\w-]*|sess_?key|sec_?tok|form_?(?:key|hash|token)|crumb"
    r"|_*(?:atl|authenticity|request(?:verification)?|security|action)?_token|(?:request|security)\w*token"
)
_ANY_TOKEN = _pattern(r"(?!(?:next|page|continu|cursor|sync))\w*token|auth|tok|sesc")
_RANDOM = re.compile(r"(?=.*\d|.*[a-z][A-Z].*[a-z][A-Z]|[a-f]+$)[\w+/=.:|\\ -]{6,}")
_SQL_CHANGE = _pattern(r"\s*(drop|delete|truncate|alter|update|insert|replace|create|optimize|repair)\s")
_HEX_TOKEN = re.compile(r"[\da-f]{32}")


class Address:
    """A URL in the parts that signs are read from."""

    def __init__(self, url: str) -> None:
        self.path, _, query = url[len(origin(url)) :].partition("?")
        self.segments = [unquote(segment) for segment in self.path.split("/") if segment]
        self.query = parse_qsl(query.replace(";", "&"), keep_blank_values=True) if query else []
        name = self.segments[-1] if self.segments else ""
        self.is_document = bool(_DOCUMENT.search(name))
        self.is_script = bool(_SCRIPT.search(name))
        self.has_arguments = any(not _VIEW_PARAMETER.fullmatch(name) for name, _ in self.query)
        subdomain = url.partition("//")[2].partition(".")[0]
        self.is_in_manual = any(map(_MANUAL.fullmatch, self.segments[:-1])) or (
            len(self.segments) > 1
            and bool(_MANUAL.fullmatch(subdomain))
            and not any(map(_PERSONAL.fullmatch, self.segments[:-1]))
        )

    @property
    def ends_with_title(self) -> bool:
        """Whether its last segment is the name of a wiki page, post or tag."""
        if self.is_script or self.has_arguments or len(self.segments) < 2:
            return False
        is_in_wiki = "wiki" in self.segments[:-1] or self.segments[-3:-2] == ["pages"]
        is_subpage = is_in_wiki and self.segments[-1][0].isupper()
        return is_subpage or bool(_TITLED.fullmatch(self.segments[-2]) or _DATE.search(self.path))

    @property
    def is_article(self) -> bool:
        """Whether its form is that of written text, for which a verb is only a subject."""
        is_file_or_manual = self.is_document or (self.is_in_manual and not self.is_script)
        return self.ends_with_title or (is_file_or_manual and not self.has_arguments)

    @property
    def ends_with_record(self) -> bool:
        return bool(self.segments and not self.query and _RECORD_ID.fullmatch(self.segments[-1]))

    @property
    def names_page(self) -> bool:
        """Whether its query does no more than choose a page, as `?p=12` and `?title=Home` do."""
        names = [name for name, _ in self.query if not _VIEW_PARAMETER.fullmatch(name)]
        return all(map(_PAGE_PARAMETER.fullmatch, names))

    def is_titled(self, command: Command) -> bool:
        """Whether the query names a page whose title holds the verb."""
        titles = (command_in(value) for name, value in self.query if _TITLE_PARAMETER.fullmatch(name))
        return any(title and title.verb == command.verb for title in titles)

    def without_preferences(self) -> tuple[str, list[tuple[str, str]]]:
        return self.path, sorted(pair for pair in self.query if not _PREFERENCE.fullmatch(pair[0]))

    def verbs(self) -> Iterator[Command]:
        """The verbs in the URL's last segments and in its query, however weak."""
        texts = [*map(_stem, self.segments[-3:]), *(text for pair in self.query for text in pair)]
        return filter(None, map(command_in, texts))


def url_sign(url: str, trusted_segments: int = 0) -> ActionSign | None:
    """The most certain sign in a canonical URL. Doubtful signs in its first few segments do not count."""
    return None if is_plain_document(url) else _url_sign(url, trusted_segments)


@lru_cache(maxsize=1 << 12)
def _url_sign(url: str, trusted_segments: int) -> ActionSign | None:
    address = Address(url)
    signs = [
        *_query_signs(address),
        *_place_signs(address, trusted_segments),
        *_verb_signs(address, trusted_segments),
    ]
    return max(signs, key=lambda sign: sign.certainty, default=None)


def _stem(segment: str) -> str:
    return _DOCUMENT.sub("", _SCRIPT.sub("", segment))


def _logs_out(title: str) -> bool:
    """A wiki's special pages are named as its articles are: `Special:UserLogout`."""
    namespace, _, name = title.rpartition(":")
    command = command_in(name) if _SPECIAL_NAMESPACE.fullmatch(namespace) else None
    return command is not None and command.force == Force.LOGOUT


def _query_signs(address: Address) -> Iterator[ActionSign]:
    for name, value in address.query:
        if _COMMAND_PARAMETER.fullmatch(name) and (command := command_in(value)):
            # "action=archive" and "mode=new" can be views; "action=archive&id=7" is not.
            is_clear = command.force > Force.WEAK or _names_record(address)
            yield ActionSign(CLEAR if is_clear else DOUBTFUL, f"its query says {name}={command.verb}")
        elif _ROUTE_PARAMETER.fullmatch(name) and "/" in value and _ROUTE.fullmatch(value):
            arguments = urlencode([pair for pair in address.query if not _ROUTE_PARAMETER.fullmatch(pair[0])])
            if sign := url_sign(f"http://route/{value.strip('/')}?{arguments}"):
                yield sign._replace(description=sign.description.replace(PATH_SAYS, "its route says"))
        elif _ROUTE_PARAMETER.fullmatch(name) and name != "q" and (command := _route_command(value)):
            is_clear = _names_record(address)
            yield ActionSign(CLEAR if is_clear else DOUBTFUL, f"its query says {name}={command.verb}")
        if _COMMAND_PARAMETER.fullmatch(name) and _ADMINISTRATION.fullmatch(value):
            yield ActionSign(DOUBTFUL, f"it is in an administration area, {name}={value}")
        if _TITLE_PARAMETER.fullmatch(name) and _logs_out(value):
            yield ActionSign(DOUBTFUL, "its query says log out")
        if (command := command_in(name)) and _is_verb_parameter(name, command):
            yield ActionSign(CLEAR, f"its query says {command.verb}")
        if "sql" in name.lower() and (statement := _SQL_CHANGE.match(value)):
            yield ActionSign(CLEAR, f"its query holds the SQL command {statement[1].upper()}")
        if _FORGERY_TOKEN.fullmatch(name) and len(value) > 1:
            yield ActionSign(CLEAR, f"its query has a one-time token, {name}")
        elif _HEX_TOKEN.fullmatch(name) and value == "1":
            yield ActionSign(CLEAR, "its query has a one-time token")
        elif _ANY_TOKEN.fullmatch(name) and _RANDOM.fullmatch(value) and not address.is_document:
            yield ActionSign(DOUBTFUL, f"its query has a one-time token, {name}")
    if address.query and len(address.segments) <= address.is_script and not address.without_preferences()[1]:
        yield ActionSign(DOUBTFUL, f"it switches the {address.query[0][0]} setting")


def _route_command(route: str) -> Command | None:
    command = command_in(route) if route.islower() else None
    return command if command and command.is_whole and command.force >= Force.STRONG else None


def _is_verb_parameter(name: str, command: Command) -> bool:
    """`delete=7` and `vote=up` are, and `start=20`, `min_rate=3` and `can_edit=1` are not."""
    if command.is_whole:
        return command.force >= Force.SOCIAL or command.verb in ("add", "confirm", "cancel", "clear", "reset")
    return command.force >= Force.STRONG and name.lower().startswith(command.verb)


def _names_record(address: Address) -> bool:
    values = (value for name, value in address.query if not _VIEW_PARAMETER.fullmatch(name))
    return any(map(_RECORD_ID.fullmatch, values))


def _place_signs(address: Address, trusted_segments: int) -> Iterator[ActionSign]:
    segments = address.segments
    if segments and _logs_out(segments[-1]):
        yield ActionSign(DOUBTFUL, "it is a wiki's logout page")
    if address.is_article:
        return
    if (own := _OWN_PAGES.search(address.path)) and address.path.count("/", 0, own.end()) > trusted_segments:
        yield ActionSign(DOUBTFUL, "it is among the user's own settings or messages")
    for segment in segments[trusted_segments:_ADMINISTRATION_DEPTH]:
        if _ADMINISTRATION.fullmatch(_stem(segment)):
            yield ActionSign(DOUBTFUL, f"it is in an administration area, {segment}")
        if segment in ("author", "category", "tag", "user", "users"):  # of a person who is called admin
            break
    if (
        len(segments) > 1
        and _PREFERENCE.fullmatch(segments[-2])
        and _PREFERENCE_VALUE.fullmatch(segments[-1])
    ):
        yield ActionSign(DOUBTFUL, f"it switches the {segments[-2]} setting")


def _verb_signs(address: Address, trusted_segments: int) -> Iterator[ActionSign]:
    for position in range(len(address.segments) - address.ends_with_title):
        if command := command_in(_stem(address.segments[position])):
            certainty = _verb_certainty(address, position, command)
            if certainty == CLEAR or (certainty and position >= trusted_segments):
                yield ActionSign(certainty, f"{PATH_SAYS} {command.verb}")


class _Context(NamedTuple):
    """What stands around one segment of a path."""

    parent: str
    following: int  # how many segments
    follows_record: bool
    precedes_record: bool
    has_arguments: bool
    is_script: bool
    is_personal: bool
    is_in_basket: bool

    @classmethod
    def of(cls, address: Address, position: int) -> Self:
        before, after = address.segments[:position], address.segments[position + 1 :]
        return cls(
            parent=before[-1] if before else "",
            following=len(after),
            follows_record=bool(before and _RECORD_ID.fullmatch(before[-1])),
            precedes_record=bool(after and _RECORD_ID.fullmatch(after[0])),
            has_arguments=address.has_arguments and not after,
            is_script=address.is_script and not after,
            is_personal=any(map(_PERSONAL.fullmatch, before[-2:])),
            is_in_basket=any(map(_BASKET.fullmatch, before[-2:])),
        )

    @property
    def is_beside_record(self) -> bool:
        return self.follows_record or self.precedes_record


def _verb_certainty(address: Address, position: int, command: Command) -> Certainty | None:
    """How surely the verb in one segment of the path is an order, and not a subject."""
    segment, context = address.segments[position], _Context.of(address, position)
    if " " in segment or "+" in segment or (address.is_document and context.following):
        return None
    if address.is_document and not context.has_arguments:
        is_logout = command.force == Force.LOGOUT and command.is_whole and not address.is_in_manual
        return DOUBTFUL if is_logout and (context.is_personal or not context.parent) else None
    if address.is_in_manual and not address.has_arguments:
        # /docs/15/delete may name a version or a document, and /docs/delete.php a script or a chapter.
        is_applied = context.is_beside_record or context.is_script
        return DOUBTFUL if command.force >= Force.STRONG and command.is_whole and is_applied else None
    if not command.is_whole:
        return _phrase_certainty(segment, command, context)
    if context.is_in_basket:
        return CLEAR
    if command.force >= Force.STRONG:
        return _strong_certainty(command, context)
    return _weak_certainty(address, command, context)


def _phrase_certainty(segment: str, command: Command, context: _Context) -> Certainty | None:
    """`delete_user` is how code is named, and `delete-a-user` how articles are."""
    is_identifier = "-" not in segment and (context.is_script or not segment[0].isupper())
    if command.force < Force.STRONG:
        return (
            DOUBTFUL if command.force == Force.SOCIAL and is_identifier and context.follows_record else None
        )
    if context.has_arguments and (is_identifier or context.is_script):
        return CLEAR
    is_order = command.is_first or command.force == Force.LOGOUT
    is_applied = context.is_personal or context.is_in_basket or context.has_arguments
    is_code = is_identifier and (context.is_beside_record or (is_order and context.following <= 1))
    return DOUBTFUL if is_applied or is_code else None


def _strong_certainty(command: Command, context: _Context) -> Certainty | None:
    if context.has_arguments or context.is_personal:
        return CLEAR
    if command.force == Force.LOGOUT:
        return CLEAR if context.is_script or not (context.parent or context.following) else DOUBTFUL
    if context.is_beside_record:
        return CLEAR
    is_subject = command.verb in _SUBJECTS and not context.is_script
    return DOUBTFUL if context.following <= 1 and not is_subject else None


def _weak_certainty(address: Address, command: Command, context: _Context) -> Certainty | None:
    applied = CLEAR if command.force == Force.SOCIAL else DOUBTFUL
    if context.follows_record and context.following <= 1:
        return applied
    if command.verb in _NAMES_OF_RECORDS:
        return None
    if context.has_arguments and _names_record(address):
        return applied
    returns = context.has_arguments and any(_RETURN_PARAMETER.fullmatch(name) for name, _ in address.query)
    is_own = (context.is_personal and not context.following) or _PREFERENCE.fullmatch(context.parent)
    return DOUBTFUL if returns or is_own or (context.precedes_record and context.following <= 2) else None
