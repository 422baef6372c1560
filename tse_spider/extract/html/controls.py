"""What the markup of a link says that it does. The result is a value of `Link.control`."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice, takewhile

from selectolax.lexbor import LexborNode

from tse_spider.extract.actions.links import CONFIRMS, IN_ACCOUNT_MENU
from tse_spider.extract.actions.words import command_in, is_logout, is_plain_document
from tse_spider.extract.html.tree import ancestors

_MENU_DEPTH = 5  # ancestors between a link and the menu that holds it
_USUAL_ATTRIBUTES = frozenset(
    [
        "href",
        "class",
        "title",
        "id",
        "rel",
        "target",
        "name",
        "style",
        "lang",
        "hreflang",
        "accesskey",
        "role",
        "tabindex",
        "aria-label",
        "aria-current",
    ]
)
_HOOKS = ("data-action", "data-toggle", "data-bs-toggle", "data-modal")
_METHOD_ATTRIBUTE = re.compile(r"data-(?:[\w-]+-)?(?:method|verb)|up-method")
_METHOD_IN_NAME = re.compile(r"(?:data-)?(?:hx-|ic-)?(post|put|patch|delete)(?:-to|-from)?")
_METHOD = re.compile(r"post|put|patch|delete", re.IGNORECASE)
_ASKS = re.compile(r"confirm|are_?you_?sure", re.IGNORECASE)
_SUBMITS = re.compile(r"\.(?:submit|requestSubmit|post)\s*\(")
_LOGOUT_CLASS = re.compile(r"(?:log(?<![a-z]log)|sign(?<![a-z]sign))[-_]?(?:out|off)(?![a-z])")
_DELETE_CLASS = re.compile(r"delete(?!d)|(?<![a-z])(?:del|trash|remove|destroy)(?![a-z])")
_CONFIRM_CLASS = re.compile(r"[cC]onfirm(?![a-z])")
_ACCOUNT_MENU = re.compile(r"user|account|profile|session|personal|login|avatar", re.IGNORECASE)


def control_of(anchor: LexborNode, attributes: Mapping[str, str | None], url: str, label: str) -> str:
    if not _USUAL_ATTRIBUTES.issuperset(attributes) and (scripted := _scripted(attributes)):
        return scripted
    if is_plain_document(url):
        return ""
    if is_logout(label) and _is_in_account_menu(anchor):
        return IN_ACCOUNT_MENU
    if len(label) <= 2 and (
        hint := command_in(attributes.get("title") or attributes.get("aria-label") or "")
    ):
        return hint.verb
    icon = anchor.first_child
    while icon is not None and not icon.is_element_node:
        icon = icon.next
    return _verb_in_names(attributes.get("class"), attributes.get("id"), icon and icon.attrs.get("class"))


@lru_cache(maxsize=1 << 12)
def _may_script(attribute: str) -> bool:
    is_method = _METHOD_ATTRIBUTE.fullmatch(attribute) or _METHOD_IN_NAME.fullmatch(attribute)
    return bool(is_method or _ASKS.search(attribute) or attribute.endswith("click") or attribute in _HOOKS)


def _scripted(attributes: Mapping[str, str | None]) -> str:
    asks = False
    for name, given in attributes.items():
        if not _may_script(name):
            continue
        value = given or ""
        if _METHOD_ATTRIBUTE.fullmatch(name) and _METHOD.fullmatch(value):
            return value.upper()
        if (method := _METHOD_IN_NAME.fullmatch(name)) and "/" in value:
            return method[1].upper()
        is_handler = name.endswith("click")
        if is_handler and _SUBMITS.search(value):
            return "POST"
        is_hook = is_handler or name in _HOOKS
        asks |= bool((_ASKS.search(name) and value != "false") or (is_hook and _ASKS.search(value)))
    return CONFIRMS if asks else ""


@lru_cache(maxsize=1 << 12)
def _verb_in_names(*values: str | None) -> str:
    """Class names and icons are in English, whatever the language of the page."""
    names = " ".join(filter(None, values))
    if _CONFIRM_CLASS.search(names):
        return CONFIRMS
    names = names.lower()
    return "log out" if _LOGOUT_CLASS.search(names) else "delete" if _DELETE_CLASS.search(names) else ""


def _is_in_account_menu(anchor: LexborNode) -> bool:
    holders = takewhile(lambda node: node.tag != "body", islice(ancestors(anchor), _MENU_DEPTH))
    return any(
        holder.tag == "header"
        or _ACCOUNT_MENU.search(f"{holder.attrs.sget('class')} {holder.attrs.sget('id')}")
        for holder in holders
    )
