"""How often a full name opens its own section: `python -m bench sections [SITE ...]`.

The names and their links come from each manual's own list of them, which the crawl leaves out.
"""

import json
import random
import re
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser

from bench.processes import TSE
from bench.sites import serve, site_folder
from search import Searcher

SAMPLE = 1000
ROBOTS = "User-agent: *\n" + "".join(
    f"Disallow: {path}\n" for path in ("/genindex", "/py-modindex", "/_sources/", "/bookindex")
)

Entries = Iterator[tuple[str, str]]  # a name, and a link relative to the site


def sphinx_objects(folder: Path) -> Entries:
    """The Python and C objects in `objects.inv`."""
    packed = (folder / "objects.inv").read_bytes().split(b"\n", 4)[4]
    for name, link in re.findall(
        r"(?m)^(\S+) (?:py|c):(?!functionParam)\S+ \S+ (\S+#\S+) ", zlib.decompress(packed).decode()
    ):
        yield name, link.replace("$", name)


def javadoc_members(folder: Path) -> Entries:
    """The methods and fields of one module, as Class.member."""
    listing = (folder.parent / "member-search-index.js").read_text()
    for member in json.loads(listing[listing.index("[") : listing.rindex("]") + 1]):
        name = member["l"].partition("(")[0]
        page = f"{member['p'].replace('.', '/')}/{member['c']}.html"
        if name != member["c"].rpartition(".")[2] and (folder / page).exists():
            yield f"{member['c']}.{name}", f"{page}#{member.get('u', member['l'])}"


def docbook_terms(folder: Path) -> Entries:
    """The settings and functions that are defined in a list."""
    for page in sorted(folder.glob("*.html")):
        for term in LexborHTMLParser(page.read_text()).css("dt[id]"):
            if name := term.css_first("code.varname, code.function"):
                yield name.text().partition("(")[0].strip(), f"{page.name}#{term.id}"


MANUALS = {
    "python": ("", sphinx_objects),
    "django": ("", sphinx_objects),
    "java": ("java.base", javadoc_members),
    "postgres": ("", docbook_terms),
}


def names(site: str) -> list[tuple[str, set[str]]]:
    """A sample of the site's names, each with its right links."""
    part, read = MANUALS[site]
    links: dict[str, set[str]] = {}
    for name, link in read(site_folder(site) / part):
        links.setdefault(name, set()).add(_target(link))
    return random.Random(1).sample(sorted(links.items()), min(SAMPLE, len(links)))


def _target(link: str) -> str:
    """Javadoc gives a method several ids, which differ only in how its parameters are written."""
    parts = urlsplit(link.partition("(")[0])
    return unquote(f"{parts.path.lstrip('/').removesuffix('index.html')}#{parts.fragment}")


def crawl(site: str, data: Path) -> None:
    part = MANUALS[site][0]
    with serve(site_folder(site) / part, ROBOTS) as url:
        seed = url + "module-summary.html" * bool(part)
        subprocess.run([TSE, "crawl", seed, "--delay", "0", "--data", data], check=True, capture_output=True)


def first_links(data: Path, site: str) -> Iterator[tuple[str, str, set[str]]]:
    """Each name, the link of its first hit, and its right links."""
    searcher = Searcher(data)
    for name, right in names(site):
        hits = searcher.search(name, 1).hits
        yield name, _target(hits[0].link) if hits else "", right


def report(site: str, answers: list[tuple[str, str, set[str]]]) -> None:
    pages = sum(
        link.partition("#")[0] in {each.partition("#")[0] for each in right} for _, link, right in answers
    )
    sections = sum(link in right for _, link, right in answers)
    count = len(answers)
    print(
        f"{site:10} {count:5} names  own page first {pages / count:.1%}  own section {sections / count:.1%}"
    )


def main() -> None:
    for site in sys.argv[1:] or MANUALS:
        with tempfile.TemporaryDirectory() as scratch:
            crawl(site, Path(scratch))
            report(site, list(first_links(Path(scratch), site)))
