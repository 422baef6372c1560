"""The signs of an action that a page adds to a URL: a link's markup, its text, and where it stands."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tse_spider.extract.actions.sign import ActionSign, Certainty
from tse_spider.extract.actions.urls import CLEAR, DOUBTFUL, PATH_SAYS, Address, url_sign
from tse_spider.extract.actions.words import Command, Force, command_in, is_explanation, is_plain_document
from tse_spider.extract.content import Link
from tse_spider.protocols.urls import origin

# Values of `Link.control`, besides an HTTP method and the verb of an icon.
CONFIRMS = "confirm"
IN_ACCOUNT_MENU = "account menu"

_CREATES = ("new", "add", "create")
_METHODS = ("POST", "PUT", "PATCH", "DELETE")


class LinkSign(NamedTuple):
    position: int  # among the page's links
    sign: ActionSign
    is_about_url: bool  # otherwise it is about this link alone, and the URL may be a page


def link_signs(page_url: str, links: Sequence[Link]) -> Iterator[LinkSign]:
    """What a page shows about its links, beyond what their URLs show."""
    signs = {
        position: sign
        for position, link in enumerate(links)
        if (link.control or not is_plain_document(link.url)) and (sign := _sign(page_url, link))
    }
    if not signs:
        return
    plain = {link.url for position, link in enumerate(links) if position not in signs and link.text}
    for position, sign in signs.items():
        link = links[position]
        yield LinkSign(position, sign, _is_about_url(page_url, link, sign, link.url in plain))


def _is_about_url(page_url: str, link: Link, sign: ActionSign, is_also_plain: bool) -> bool:
    """A script's button may borrow the URL of a real page. A page speaks only for its own site."""
    if origin(link.url) != origin(page_url):
        return False
    if sign.certainty == Certainty.ARTICLE or url_sign(link.url):
        return True
    is_parent = page_url.startswith((f"{link.url.removesuffix('/')}/", f"{link.url}?"))
    is_resource = link.control in _METHODS[1:] and Address(link.url).ends_with_record
    command = command_in(link.text)
    logs_out = command is not None and command.force == Force.LOGOUT
    return not (is_parent or is_resource or (is_also_plain and not logs_out))


def _sign(page_url: str, link: Link) -> ActionSign | None:
    if link.control in _METHODS:
        return ActionSign(CLEAR, f"a script sends it as a {link.control} request")
    if link.control == CONFIRMS:
        return ActionSign(CLEAR, "its link asks for confirmation")
    if link.control == IN_ACCOUNT_MENU:
        return ActionSign(DOUBTFUL, "it is the logout link of an account menu")
    command = max(filter(None, (command_in(link.text), command_in(link.control))), default=None)
    if not command and origin(link.url) != origin(page_url):
        return None
    in_url = url_sign(link.url)
    if in_url and in_url.certainty == CLEAR:
        return None
    is_explained = in_url and in_url.description.startswith(PATH_SAYS) and is_explanation(link.text)
    if in_url and (is_explained or _carries_session(page_url, link.url, in_url)):
        return ActionSign(Certainty.ARTICLE, "")
    if command and not is_explanation(link.text) and (sign := _command_sign(link, command, in_url)):
        return sign
    if "?" in link.url and _switches_preference(page_url, link.url):
        return ActionSign(DOUBTFUL, "it switches the language or theme of the page that links to it")
    return None


def _command_sign(link: Link, command: Command, in_url: ActionSign | None) -> ActionSign | None:
    address = Address(link.url)
    description = f"its link says {command.verb}"
    if address.is_article:
        # An application may be installed at /wiki/. Its logout link is in its menu.
        is_logout = command.force == Force.LOGOUT and command.is_whole and link.navigation
        is_button = bool(command_in(link.text) and command_in(link.control))  # its text and its icon agree
        is_lower = link.url.rstrip("/").rpartition("/")[2].islower()
        is_outside_manual = not address.is_in_manual and is_lower
        return ActionSign(DOUBTFUL, description) if (is_logout or is_button) and is_outside_manual else None
    if in_url:
        # /commands/delete, linked as "delete", may still be a reference page.
        is_applied = bool(address.query) or any(segment.isdigit() for segment in address.segments)
        is_clear = command.is_whole and (is_applied or (command.force == Force.LOGOUT and link.navigation))
        return ActionSign(CLEAR, f"{in_url.description}, and {description}") if is_clear else None
    if address.is_titled(command):
        return None
    if command.force == Force.LOGOUT and (command.is_whole or link.navigation or "(" in link.text):
        return ActionSign(DOUBTFUL, description)
    is_repeated = any(each.verb == command.verb for each in address.verbs())
    if command.is_whole and command.force == Force.STRONG and not is_repeated:  # or its URL would be a sign
        return ActionSign(DOUBTFUL, description)
    if command.force == Force.STRONG and address.has_arguments and not address.names_page:
        return ActionSign(DOUBTFUL, description)
    is_button = command.is_whole and not link.navigation
    if command.verb in _CREATES and address.segments[-1:] in [[verb] for verb in _CREATES]:
        return ActionSign(DOUBTFUL, description)  # such a form may save a draft when it is opened
    is_social = command.force == Force.SOCIAL
    if is_button and (is_social + is_repeated + address.has_arguments) >= 2:
        return ActionSign(DOUBTFUL, description)
    return None


def _carries_session(page_url: str, url: str, sign: ActionSign) -> bool:
    """Whether the token in a link is the one that the page was fetched with, as every link then has it."""
    shared = set(Address(page_url).query).intersection(Address(url).query)
    return any(sign.description.endswith(f"token, {name}") for name, _ in shared)


def _switches_preference(page_url: str, url: str) -> bool:
    if url.partition("?")[0] != page_url.partition("?")[0]:
        return False
    page, target = Address(page_url), Address(url)
    is_new = not set(target.query) <= set(page.query)
    return is_new and page.without_preferences() == target.without_preferences()
