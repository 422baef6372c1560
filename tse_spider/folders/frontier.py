"""One pass over a folder. A walk finds its files, and no link is followed.

Only new and changed files are queued. So a pass is never resumed: a new one skips what is already stored.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from tse_spider.extract import EXTRACTOR_VERSION, media_type_of_file
from tse_spider.folders.folder import Entry, File, Folder
from tse_spider.frontier.frontier import Frontier
from tse_spider.frontier.url_filter import Rejection, UrlFilter
from tse_spider.options import CrawlOptions
from tse_spider.protocols.file_urls import FILE_ORIGIN, escaped_path
from tse_spider.store import Store
from tse_spider.store.files import Files, KnownUrl, Sighting
from tse_spider.store.passes import add_counts
from tse_spider.store.queue import Queue
from tse_spider.store.url_status import StatusGroup, describe_status
from tse_spider.store.visit import Role, State, Visit

_BATCH = 10_000
_UNKNOWN = KnownUrl(0, "", "", None, None, None, "", False)
# What a file's own bytes decide. It is not read again for one of these until it changes.
_LASTING = ("content-type", "damaged", "encrypted", "markup-limit", "pdf-without-text", "too-large")
_LASTING_PAGES = ("moved", "noindex", "not-found")


class FolderFilter(UrlFilter):
    """Reading a file changes nothing, and a folder is finite, so only the user's own limits apply."""

    def ignores_robots(self, url: str) -> bool:
        return self._options.ignore_robots and url.startswith(self._options.base_url or "file:")

    def action(self, visit: Visit) -> None:
        return None

    def rejection(self, visit: Visit) -> Rejection | None:
        if self._options.depth is not None and visit.depth > max(self._options.depth, 1):
            return Rejection("depth", f"--depth {visit.depth} would reach it")
        return self.exclusion(visit)


class FolderFrontier(Frontier):
    """A frontier whose one seed is a file: URL. A file's depth is 1, and one more for each directory."""

    def __init__(
        self, store: Store, pass_id: int, options: CrawlOptions, *, full: bool, confirms_removals: bool
    ) -> None:
        super().__init__(store, pass_id, options, FolderFilter(store, pass_id, options))
        self.queue = Queue(store, pass_id, self._order.priority, site_of=lambda url: FILE_ORIGIN)
        ((self._seed, self._seed_url),) = self.url_filter.seeds.items()
        self._folder = Folder(self._seed_url, options.base_url, self._data_directory())
        self._files = Files(store, pass_id, self._seed, self._seed_url)
        self.full, self.confirms_removals = full, confirms_removals
        self._reader = xxh3_64_hexdigest(f"{EXTRACTOR_VERSION} {options}".encode())
        self._versions: dict[int, str] = {}  # of the files that are being processed, by URL id
        self._are_links_resolved = False

    def _data_directory(self) -> Path:
        return self._store.data

    def add_seeds(self) -> None:
        seed = Visit(self._store.urls.ids[self._seed_url], self._seed_url, self._seed, 0, Role.SEED)
        self.queue.claim(seed, None)
        self.queue.put(seed, State.DEAD_END, None)
        try:
            self._add_files()
        except OSError as error:
            self._fail(seed, (error.strerror or "").lower())
            return
        if self._files.has_sightings or self.confirms_removals:
            self._store.urls.set_url_status(seed.id, "folder")
            self._add_missing_pages()
        else:  # as it is where a share is not mounted
            self._fail(seed, "the folder has no files; if they were deleted, use --confirm-removals")

    def _fail(self, seed: Visit, detail: str) -> None:
        self._store.urls.set_url_status(seed.id, "no-folder", detail)
        self._are_links_resolved = True

    def _add_files(self) -> None:
        self._unlisted: dict[str, Entry] = {}  # the directories that could not be listed, by name
        counts, batch = Counter[str](), []
        for entry in self._folder.walk():
            if entry.status and entry.name.endswith("/"):
                self._unlisted[entry.name] = entry
            batch.append(entry)
            if len(batch) == _BATCH:
                self._add_entries(batch, counts)
                batch.clear()
        self._add_entries(batch, counts)
        add_counts(self._store, self.id, counts)
        self.stored += counts["stored"]
        self.queue.count_rows()

    def _add_entries(self, entries: list[Entry], counts: Counter[str]) -> None:
        urls = [self._folder.url_of(entry.name) for entry in entries]
        known = self._files.known(urls)
        sightings = []
        for entry, url in zip(entries, urls, strict=True):
            before = known.get(url) or _UNKNOWN._replace(id=self._store.urls.ids[url])
            visit = Visit(before.id, url, self._seed, entry.name.rstrip("/").count("/") + 1)
            state, status, detail = self._plan(entry, visit, before, counts)
            sightings.append(Sighting(before, visit.depth, state, status, detail))
            self._files.has_sightings |= entry.status != "left-out"
        self._files.add(sightings)

    def _plan(
        self, entry: Entry, visit: Visit, before: KnownUrl, counts: Counter[str]
    ) -> tuple[int, str, str]:
        """The visit's state, with the status and detail of its URL."""
        if rejection := self.url_filter.rejection(visit):
            why = (before.status, before.detail) if before.is_page else rejection[:2]
            return State.REFUSED, *why
        if entry.status:
            return _state_for(entry.status), entry.status, entry.detail
        if not media_type_of_file(entry.name):
            return State.DEAD_END, "content-type", ""
        if self.full:
            return State.QUEUED, before.status or "queued", before.detail
        if before.is_page:
            page = self._store.pages.page_meta(visit.id) if before.status == "stored" else None
            if page and page.etag == entry.version:
                counts.update(("reached", "stored", "unchanged") if page.is_canonical else ("reached",))
                return State.LINKING, before.status, before.detail
            return State.QUEUED, before.status, before.detail
        if before.version == self._reader + entry.version and before.status in _LASTING + _LASTING_PAGES:
            counts["reached"] += before.status == "noindex"
            return State.DEAD_END, before.status, before.detail
        return State.QUEUED, "queued", ""

    def _add_missing_pages(self) -> None:
        """The stored pages that the walk did not meet. The refresh guard decides whether they are removed."""
        last = 0
        while visits := [Visit(*row) for row in self._store.refresh.unvisited(self.id, last, _BATCH)]:
            for visit in visits:
                status, detail = self._why_missing(visit.url)
                self._store.urls.set_url_status(visit.id, status, detail)
                self.queue.put(visit, _state_for(status), None)
            last = visits[-1].id

    def _why_missing(self, url: str) -> tuple[str, str]:
        if not url.startswith(self._folder.base):
            return "not-found", "the folder's files have other URLs now"
        parts = self._folder.name_of(url).split("/")
        for depth in range(1, len(parts)):
            if directory := self._unlisted.get("/".join(parts[:depth]) + "/"):
                return directory.status, directory.detail
        return "not-found", "the folder has no such file"

    def file_url(self, visit: Visit) -> str:
        """Where the file is, which --base-url does not change."""
        return self._seed_url + escaped_path(self._folder.name_of(visit.url))

    def read(self, visit: Visit, max_bytes: int) -> tuple[File, str]:
        """The file of a queued visit, and its media type. Raises UnreadableError."""
        name = self._folder.name_of(visit.url)
        file = self._folder.read(name, max_bytes)
        self._versions[visit.id] = file.version
        return file, media_type_of_file(name)

    def mark_done(self, visit: Visit, state: State) -> None:
        self.queue.take_out(visit, state)
        version = self._versions.pop(visit.id, "")
        self._files.set_version(visit.id, version and self._reader + version)

    def add(self, visit: Visit, referrer: int | None) -> None:
        """A request that a user's component makes cannot add a file."""

    def add_known_pages(self) -> bool:
        """Once every file is read, resolve the links whose URL is not that of a file."""
        if not self.queue.lengths and not self._are_links_resolved:
            self._are_links_resolved = True
            self._resolve_links()
        return False

    def _resolve_links(self) -> None:
        """Another spelling of a file's URL redirects to it, so its links count. Any other link is broken."""
        others, broken = self._files.unvisited_under(self._folder.base), set()
        for url_id, url in others.items():
            if target := next(filter(None, map(self._files.visited_id, self._urls_for_link(url))), None):
                self._record_link(url_id, url, "moved", "", target)
            elif not self._folder.has_directory(url):
                broken.add(url_id)
        for url_id in {link.target for link in self._store.links.leading_to(broken)}:
            self._record_link(url_id, others[url_id], *self._why_missing(others[url_id]))

    def _urls_for_link(self, url: str) -> Iterator[str]:
        return map(self._folder.url_of, self._folder.names_for_link(url))

    def _record_link(
        self, url_id: int, url: str, status: str, detail: str, target: int | None = None
    ) -> None:
        visit = Visit(url_id, url, self._seed, self.queue.depths[target] if target else 1)
        self._store.urls.set_url_status(url_id, status, detail, target)
        self.queue.claim(visit, None)
        self.queue.put(visit, State.DEAD_END, None)


def _state_for(status: str) -> State:
    return State.POSTPONED if describe_status(status).kind is StatusGroup.FAILED else State.DEAD_END
