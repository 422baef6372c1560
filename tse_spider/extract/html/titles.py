"""Finds a page's main heading, and takes the site's name out of its title."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

from tse_spider.extract.html.boilerplate.landmarks import is_banner
from tse_spider.extract.html.tree import ancestors
from tse_spider.extract.strings import BREAK, one_line

_MAX_HEADINGS = 24  # compared with the title
_MAX_LINKS = 12  # a link to the home page is among the first
_SEPARATOR = re.compile(r"( (?:[-|–—·•»«›‹>/~‐]|::?|--|//|\|\|) |[|｜]|: )")
_BRACKETED_END = re.compile(r"(.+?) [(\[](.+)[)\]]")
_NOT_A_WORD = re.compile(r"[\W_]+")
_LOGO = re.compile(r"logo|brand|site-?(?:title|name)|home")
_HOME = re.compile(r"(?:(?:https?:)?//[^/?#]+)?(?:/|(?:\.\.?/)*)(?:index\.\w+)?")


@lru_cache(maxsize=256)  # a page's title, heading and site's names are compared many times
def _key(text: str) -> str:
    return _NOT_A_WORD.sub("", text.casefold())


def title_parts(title: str) -> list[str]:
    return _SEPARATOR.split(title)[::2]


def text_of_heading(heading: LexborNode | None) -> str:
    return (
        one_line(heading.text_lexbor().replace(BREAK, " ").replace("\xad", "")) if heading is not None else ""
    )


def site_names(url: str, declared: Iterable[str], links: list[LexborNode]) -> set[str]:
    """The keys of the site's names: in metadata, in the host's name, and in a logo or a home link."""
    host = url.partition("//")[2].partition("/")[0].partition(":")[0].removeprefix("www.")
    names = [*declared, host, *host.split(".")[-2:-1]]
    for link in links[:_MAX_LINKS]:
        attributes, parent = link.attributes, link.parent
        if not (href := attributes.get("href")) or parent is None:
            continue
        marks = (attributes.get("class"), attributes.get("id"), attributes.get("rel"), parent.id)
        if _HOME.fullmatch(href) or _is_logo(*marks, parent.attributes.get("class")):
            alt_texts = (node.attrs.sget("alt") for node in islice(link.traverse(), 4) if node.tag == "img")
            names += [text_of_heading(link), attributes.get("title") or "", *alt_texts]
    return set(filter(None, map(_key, names)))


@lru_cache(maxsize=1024)
def _is_logo(*names: str | None) -> bool:
    return bool(_LOGO.search(" ".join(filter(None, names)).lower()))


def main_heading(headings: list[LexborNode], title: str, site: set[str]) -> LexborNode | None:
    """The heading that repeats most of the title, else the first `h1`. The site's name comes last."""
    title_key, best, best_rank, best_key = _key(title), None, (False, 0.0), ""
    candidates = (node for node in headings if node.tag in ("h1", "h2", "h3"))
    for heading in islice(candidates, _MAX_HEADINGS):
        if best_rank > (True, 0.3) and heading.tag != "h1":
            continue
        if heading.parent is None or not (key := _key(text_of_heading(heading))):
            continue
        is_first_rank = heading.tag == "h1"
        in_title = len(key) / len(title_key) if key in title_key else bool(title_key) and title_key in key
        if is_first_rank or in_title > 0.3:
            rank = (key not in site, in_title + 0.3 * is_first_rank)
            if rank > best_rank and (is_first_rank or key not in best_key):  # "Applet" under "Class Applet"
                best, best_rank, best_key = heading, rank, key
    return best


def title_cuts(title: str) -> list[tuple[str, str, str]]:
    """Each way to cut a title in two: its start, a separator and its end. The shortest start comes first."""
    pieces = _SEPARATOR.split(title)  # parts, with the separators between them
    cuts = [
        ("".join(pieces[:at]).strip(), pieces[at], "".join(pieces[at + 1 :]).strip())
        for at in range(1, len(pieces), 2)
    ]
    if title.endswith((")", "]")) and (bracketed := _BRACKETED_END.fullmatch(title)):
        cuts.append((bracketed[1].strip(), ": ", bracketed[2]))
    return cuts


def split_site_name(title: str, heading: LexborNode | None, site: set[str]) -> tuple[str, str]:
    """The page's own title, and its first or last parts if the page shows that they are not its own.

    It shows that by naming its site so, or by a main heading that is exactly the rest of the title.
    """
    if not (cuts := title_cuts(title)):
        return title, ""
    heading_key = _key(text_of_heading(heading))
    for start, _, end in cuts:
        if _key(end) in site and _key(start) not in site and _key(start):
            return start, end
    for start, _, end in reversed(cuts):
        if _key(start) in site and _key(start) != heading_key and _key(end) not in site and _key(end):
            return end, start
    for start, separator, end in cuts:
        if heading and heading_key not in site and separator != ": " and heading_key == _key(start) != "":
            return (title, "") if _is_in_banner(heading) else (start, end)
    return title, ""


def _is_in_banner(heading: LexborNode) -> bool:
    """Whether the heading is in the site's header, where it may be the site's name."""
    around = [node for node in islice(ancestors(heading), 12) if node.is_element_node]
    return any(map(is_banner, around[:3])) and not any(node.tag in ("article", "main") for node in around)
