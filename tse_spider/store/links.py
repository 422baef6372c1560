"""Stores each URL's links, in nine bytes for each link."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from xxhash import xxh32_intdigest

from tse_spider.extract.actions import Certainty, link_signs
from tse_spider.items import PageItem
from tse_spider.store.action_links import ActionLinks
from tse_spider.store.database import Database
from tse_spider.store.memo import Ids
from tse_spider.store.urls import Urls

INTACT = "is_intact(checksum, targets, texts, flags)"  # an SQL condition on a row of `links`

# A link's flags.
NAVIGATION = 1
NOFOLLOW = 2
IMPLIED = 4  # not shown to readers: a sitemap's entry, rel=canonical or a delayed meta refresh
SITEMAP = 8  # leads to a sitemap
ACTION = 16  # a button that borrows the URL of a page; an action's own URL is in `action_links`
DOUBTFUL_ACTION = 32  # the same, on weaker evidence


class Inlink(NamedTuple):
    """A link that leads to `target`, as ids of URLs. A seed, or a sitemap in robots.txt, links to itself."""

    source: int  # a page or a sitemap
    written: int  # the URL in the link: the target, or one that redirects to it
    target: int


def checksum(targets: bytes, texts: bytes, flags: bytes) -> int:
    return xxh32_intdigest(targets + texts + flags)


def _is_intact(stored_checksum: object, *arrays: bytes) -> bool:
    try:
        return xxh32_intdigest(b"".join(arrays)) == stored_checksum
    except TypeError:  # the damage has changed a value's type
        return False


def _links_of(item: PageItem) -> tuple[list[str], list[str], bytes]:
    """The URLs, texts and flags of an item's links."""
    implied = [url for url in (item.canonical, item.refresh) if url and url != item.url]
    page_flag = NOFOLLOW * item.nofollow
    flags = [page_flag | NAVIGATION * link.navigation | NOFOLLOW * link.nofollow for link in item.links]
    return (
        [link.url for link in item.links] + implied,
        [link.text for link in item.links] + [""] * len(implied),
        bytes(flags + [page_flag | IMPLIED] * len(implied)),
    )


class Links:
    """Each URL's outgoing links. A damaged list reads as empty until its page is saved again."""

    def __init__(self, db: Database, urls: Urls) -> None:
        self._db = db
        self._urls = urls
        db.create_function("is_intact", 4, _is_intact, deterministic=True)
        self.actions = ActionLinks(db)
        self.text_ids = Ids(db, "texts", "text", "INSERT INTO texts (text) VALUES (?)")

    def save_page(self, item: PageItem) -> None:
        source = self._urls.ids[item.url]
        urls, texts, flags = _links_of(item)
        self.actions.remove(source)
        self._save(source, urls, texts, self._with_actions(item, flags))

    def are_stored(self, item: PageItem) -> bool:
        """Whether the item's URL has these links already, with the same texts."""
        urls, texts, _ = _links_of(item)
        query = "SELECT targets, texts FROM links WHERE source = ?"
        arrays = self._urls.ids.of_all(urls), self.text_ids.of_all(texts)
        return bool(
            self._db.execute(query, (self._urls.ids[item.url],)).fetchone() == tuple(map(bytes, arrays))
        )

    def targets_in(self, item: PageItem) -> tuple[bytes, bytes]:
        """The arrays of target ids and of flags that saving the item's links would store.

        The signs of action that it shows are recorded at once, since these links will be followed.
        """
        urls, _, flags = _links_of(item)
        return self._urls.ids.of_all(urls).tobytes(), self._with_actions(item, flags)

    def _with_actions(self, item: PageItem, flags: bytes) -> bytes:
        """Record the signs of action that the page shows, and add those of single links to their flags."""
        source, marked = self._urls.ids[item.url], bytearray(flags)
        for position, sign, is_about_url in link_signs(item.url, item.links):
            target = self._urls.ids[item.links[position].url]
            if is_about_url:
                self.actions.add(source, target, sign)
            if sign.certainty != Certainty.ARTICLE:
                self.actions.record_sighting(source, target, sign.description)
                if not is_about_url:
                    marked[position] |= ACTION if sign.certainty == Certainty.CLEAR else DOUBTFUL_ACTION
        return bytes(marked)

    def save_sitemap(self, source: int, pages: list[str], sitemaps: list[str]) -> None:
        flags = bytes([IMPLIED] * len(pages) + [IMPLIED | SITEMAP] * len(sitemaps))
        self._save(source, pages + sitemaps, [""] * len(flags), flags)

    def _save(self, source: int, urls: list[str], texts: list[str], flags: bytes) -> None:
        targets, text_ids = self._urls.ids.of_all(urls), self.text_ids.of_all(texts)
        self.save_arrays(source, targets.tobytes(), text_ids.tobytes(), flags)
        self._db.executemany(
            "UPDATE urls SET status = 'nofollow', referrer = ? WHERE id = ? AND status = 'unvisited'",
            [(source, target) for target, flag in zip(targets, flags, strict=True) if flag & NOFOLLOW],
        )

    def save_arrays(self, source: int, targets: bytes, texts: bytes, flags: bytes) -> None:
        row = (source, targets, texts, flags, checksum(targets, texts, flags))
        self._db.execute("INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?)", row)

    def are_intact(self, source: int) -> bool:
        return bool(self._db.value(f"SELECT 1 FROM links WHERE source = ? AND {INTACT}", source))

    def remove(self, source: int) -> None:
        self._db.execute("DELETE FROM links WHERE source = ?", (source,))
        self.actions.remove(source)

    def targets(self, source: int) -> tuple[Sequence[int], bytes]:
        """The ids that a URL links to, and each link's flags. Those of a pending copy go first."""
        query = f"""SELECT targets, flags FROM pending WHERE url = ?1
            UNION ALL SELECT targets, flags FROM links WHERE source = ?1 AND {INTACT} LIMIT 1"""
        row = self._db.execute(query, (source,)).fetchone()
        return (array("I", row[0]), row[1]) if row else ((), b"")

    def content_targets(self, source: int) -> list[int]:
        """The other URLs that a page links to outside its navigation, each once."""
        pairs = zip(*self.targets(source), strict=True)
        return list(dict.fromkeys(each for each, flag in pairs if not flag & NAVIGATION and each != source))

    def leading_to(self, targets: Collection[int]) -> Iterator[Inlink]:
        """The links that lead to these URLs, directly or through redirects.

        This reads the whole graph, so ask about all targets at once.
        """
        if not (leads_to := self._with_redirects(targets)):
            return
        wanted = set(leads_to)
        for source, linked in self._db.execute(f"SELECT source, targets FROM links WHERE {INTACT}"):
            for written in sorted(wanted.intersection(array("I", linked))):
                yield from (Inlink(source, written, target) for target in leads_to[written])
        roots = "SELECT url FROM seeds UNION SELECT value FROM sites, json_each(sites.sitemaps)"
        for (root,) in self._db.execute(f"SELECT id FROM urls WHERE url IN ({roots})"):
            yield from (Inlink(root, root, target) for target in leads_to.get(root, ()))

    def _with_redirects(self, targets: Collection[int]) -> dict[int, list[int]]:
        """Each target, and each URL whose redirects reach one, with the targets that it leads to."""
        redirected_from = defaultdict(list)
        for source, target in self._db.execute("SELECT id, target FROM urls WHERE target IS NOT NULL"):
            redirected_from[target].append(source)
        leads_to: dict[int, list[int]] = defaultdict(list)
        for target in targets:
            chain = [target]
            for step in chain:  # a URL has one redirect, so a loop can only come back to the target
                leads_to[step].append(target)
                chain += (source for source in redirected_from[step] if source != target)
        return leads_to
