"""A generated site of any size, the same on every run, as a server, an archive or bare text.

Words follow Zipf's law with a steeper, endless tail, as in English, so the vocabulary keeps growing. A page
repeats a few words of its own. Links lead down a tree, which reaches every page, to pages nearby, and to
pages of very unequal popularity. Each revision of the site rewrites one page in a hundred.
"""

import asyncio
import multiprocessing
import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import pairwise, starmap
from typing import IO

import numpy as np
from numpy.typing import NDArray

from search.document import Document, Section

REWRITTEN_ONE_IN = 100
CHILDREN = 8
COMMON_RANKS = 10_000  # frequency falls as 1/rank up to here, and as 1/rank**TAIL_EXPONENT beyond
TAIL_EXPONENT = 1.7
TOPIC_SHARE = 0.12  # of a page's words
_LISTED_RANKS = 200_000
_COMMONEST = "the of and to a in is for that with on as it by be are or this from at an not which can".split()  # noqa: SIM905
_SYLLABLES = [onset + vowel for vowel in "aoieu" for onset in "bdfgklmnprstvz"]
_ENDINGS = ("", "n", "r", "k", "t", "m", "l")
_SECTION_WORDS = 90
_SENTENCE_WORDS = 15


def page_count(text: str) -> int:
    """Read a size such as 10k or 1M."""
    return int(text.lower().replace("k", "000").replace("m", "000000"))


def spell(rank: int) -> str:
    """A different word for each rank; rarer words are longer."""
    if rank < len(_COMMONEST):
        return _COMMONEST[rank]
    rest, site_outcomes = divmod(rank, len(_ENDINGS))
    word = _ENDINGS[site_outcomes]
    rest += len(_SYLLABLES)
    while rest:
        rest, syllable = divmod(rest, len(_SYLLABLES))
        word = _SYLLABLES[syllable] + word
    return word


def zipf_ranks(uniform: NDArray[np.float64]) -> NDArray[np.int64]:
    head, slope = np.log(COMMON_RANKS), TAIL_EXPONENT - 1
    mass = uniform * (head + 1 / slope)
    tail = COMMON_RANKS * np.maximum(1 - (mass - head) * slope, 1e-9) ** (-1 / slope)
    return np.where(mass < head, np.exp(mass), tail).astype(np.int64) - 1


class Site:
    def __init__(self, size: int, revision: int = 0) -> None:
        self.size = size
        self.revision = revision
        self._listed = [spell(rank) for rank in range(_LISTED_RANKS)]
        chance = np.random.default_rng(0)
        words = iter(self._words(0.4 + 0.6 * chance.random(5 * size)))
        fives = enumerate(zip(*[words] * 5, strict=True))
        self._titles = [" ".join(five[: 2 + page % 4]).capitalize() for page, five in fives]

    def _words(self, uniform: NDArray[np.float64]) -> list[str]:
        listed = self._listed
        return [
            listed[rank] if rank < _LISTED_RANKS else spell(rank) for rank in zipf_ranks(uniform).tolist()
        ]

    def path(self, page: int) -> str:
        return f"/{self._titles[page].lower().replace(' ', '/', 1).replace(' ', '-')}-{page}" if page else "/"

    def page_at(self, path: str) -> int | None:
        number = path.rpartition("-")[2]
        page = int(number) if number.isdecimal() else 0
        return page if page < self.size and path == self.path(page) else None

    def version(self, page: int) -> int:
        """The revision that last rewrote the page."""
        return max(0, self.revision - (self.revision - page) % REWRITTEN_ONE_IN)

    def rewritten(self) -> range:
        return range(self.revision % REWRITTEN_ONE_IN, self.size, REWRITTEN_ONE_IN)

    def _sections(self, page: int, chance: np.random.Generator) -> list[Section]:
        length = 120 + int(chance.gamma(2, 90))
        uniform = chance.random(length + 8)
        topic = self._words(0.5 + uniform[:8] / 2) + self._titles[page].lower().split()
        words = self._words(uniform[8:])
        places = (chance.random(int(length * TOPIC_SHARE)) * length).astype(int).tolist()
        for number, place in enumerate(places):
            words[place] = topic[number % len(topic)]
        for place in range(_SENTENCE_WORDS, length, _SENTENCE_WORDS):
            words[place - 1] += "."
            words[place] = words[place].capitalize()
        return [
            Section(heading=" ".join(words[start : start + 3]), text=" ".join(words[start + 3 : end]))
            for start, end in pairwise([*range(0, length - 10, _SECTION_WORDS), length])
        ]

    def _targets(self, page: int, chance: np.random.Generator) -> list[int]:
        """With the home page and the parent, 15 to 25."""
        children = range(CHILDREN * page + 1, min(CHILDREN * (page + 1) + 1, self.size))
        draws = chance.random(13 + page % 11 - len(children)).tolist()
        near = [(page + int(draw * 200) - 100) % self.size for draw in draws[::2]]
        popular = [int(self.size**draw) * 7919 % self.size for draw in draws[1::2]]
        return [*children, *near, *popular]

    def _link(self, target: int, text: str) -> str:
        return f'<a href="{self.path(target)}">{text}</a>'

    def _content(self, page: int) -> list[tuple[Section, list[tuple[int, str]]]]:
        """Each section with its links: titles of their targets, but for two in the page's own words."""
        chance = np.random.default_rng(1 + page + (self.version(page) << 32))
        sections = self._sections(page, chance)
        links = [(target, self._titles[target]) for target in self._targets(page, chance)]
        links[-2:] = [(links[-2][0], sections[0].heading), (links[-1][0], sections[1].heading)]
        return [(section, links[number :: len(sections)]) for number, section in enumerate(sections)]

    def linked_document(self, page: int, origin: str) -> tuple[Document, list[tuple[int, str]]]:
        """The text that a crawler extracts from the page, and the target and text of each link in it."""
        title, sections, all_links = self._titles[page], [Section(heading=self._titles[page])], []
        for section, links in self._content(page):
            all_links += links
            text = ", ".join([section.text, *(text for _, text in links)])
            sections.append(Section(heading=section.heading, text=f"{text}."))
        return Document(origin + self.path(page), title, sections), all_links

    def html(self, page: int) -> bytes:
        title, parent = self._titles[page], max(page - 1, 0) // CHILDREN
        body = "".join(
            f'<h2 id="s{number}">{section.heading}</h2>'
            f"<p>{', '.join([section.text, *starmap(self._link, links)])}.</p>"
            for number, (section, links) in enumerate(self._content(page))
        )
        return (
            f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title></head><body>'
            f"<nav>{self._link(0, 'Home')} {self._link(parent, self._titles[parent])}</nav>"
            f"<main><h1>{title}</h1>{body}</main></body></html>"
        ).encode()

    def response(self, page: int | None, request: bytes = b"") -> bytes:
        if page is None:
            return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        etag = b'"v%d"' % self.version(page)
        if etag in request:
            return b"HTTP/1.1 304 Not Modified\r\nETag: %b\r\n\r\n" % etag
        body = self.html(page)
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nETag: %b\r\n" % etag
        return b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body)

    def write_warc(self, pages: Iterable[int], origin: str, file: IO[bytes]) -> None:
        for page in pages:
            response = self.response(page)
            head = (
                f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: {origin}{self.path(page)}\r\n"
                f"WARC-Date: {datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}\r\n"
                f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(response)}\r\n\r\n"
            )
            file.write(b"%b%b\r\n\r\n" % (head.encode(), response))


@contextmanager
def serve(site: Site, port: int = 0) -> Iterator[str]:
    """Serve the site on loopback from another process, and yield its origin."""
    with socket.create_server(("127.0.0.1", port), backlog=256) as listener:
        context = multiprocessing.get_context("fork")
        process = context.Process(target=lambda: asyncio.run(_answer(site, listener)), daemon=True)
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.kill()
            process.join()


async def _answer(site: Site, listener: socket.socket) -> None:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while request := await reader.readuntil(b"\r\n\r\n"):
                writer.write(site.response(site.page_at(request.split(maxsplit=2)[1].decode()), request))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    await (await asyncio.start_server(converse, sock=listener)).serve_forever()
