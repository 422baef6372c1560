"""What a pass has seen of one site's URLs: which were fetched, how they are linked, and what they name."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from search.common.versions import names_version
from tse_spider.frontier.views.kinds import Family, Kind, PossibleView
from tse_spider.frontier.views.novelty import Verdict, words_of
from tse_spider.frontier.views.shapes import UrlParts, has_hash
from tse_spider.protocols.http_dates import timestamp
from tse_spider.store import Store
from tse_spider.store.links import IMPLIED
from tse_spider.store.memo import Memo
from tse_spider.store.visit import Role, State, Visit

MIN_LABEL_USES = 8  # a link text that leads to this many URLs is a label, like "history", and names none
MIN_CHOICE_USES = 3  # URLs of a kind that have a value, before one of them is fetched for it
MIN_FILE_AGE = 2  # seconds; a program may give the time of its answer as Last-Modified
MAX_TEXTS = 4  # that are kept of the links to one URL
MAX_HOLDERS = 8  # fetched URLs that are kept for one key

_ANSWERED = (State.LINKING, State.REDIRECTING)


def is_static_file(store: Store, url_id: int) -> bool:
    """Whether a stored page seems to be a file that its server did not make on request."""
    headers = store.views.headers(url_id)
    modified, served = (timestamp(headers.get(name, "")) for name in ("last-modified", "date"))
    if modified is None or "private" in headers.get("cache-control", ""):
        return False
    return "accept-ranges" in headers or served is None or served - modified >= MIN_FILE_AGE


class Survey:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.candidates: dict[int, PossibleView] = {}
        self.answered: dict[UrlParts, int] = {}  # the ids of the URLs that gave a page or a redirect
        self.path_words: set[str] = set()  # of those that are no candidates
        self.link_texts: defaultdict[int, list[int]] = defaultdict(list)  # by target, as ids
        self.words_of_text: Memo[int, list[str]] = Memo(lambda text: words_of(store.views.link_text(text)))
        self._holders: defaultdict[str, list[int]] = defaultdict(list)  # of each segment or value
        self.fetched_at: defaultdict[tuple[str, ...], list[PossibleView]] = defaultdict(list)  # by path
        self._text_uses: Counter[int] = Counter()
        self._families: defaultdict[tuple[str, ...], Family] = defaultdict(Family)
        self._implied: set[int] = set()  # named by a sitemap, or by rel=canonical
        self._linked_by_pages: set[int] = set()

    def kinds(self) -> list[Kind]:
        return [kind for family in self._families.values() for kind in family.kinds.values()]

    def is_label(self, text: int) -> bool:
        return not text or self._text_uses[text] >= MIN_LABEL_USES

    def update(self, visits: list[tuple[Visit, State]]) -> None:
        """Take in the visits that were deferred, or have ended, since the last call."""
        visits = sorted(visits, key=lambda pair: pair[0].url)
        targets = {
            each for visit, state in visits if state == State.LINKING for each in self._read_links(visit)
        }
        for visit, state in visits:
            self._add(visit, state)
        for family in self._families.values():
            for member in family.group():
                member.kind.link_words.update(self.link_words(member))
                targets.add(member.id)
        for member in filter(None, map(self.candidates.get, targets)):
            member.kind.is_derived &= member.id not in self._linked_by_pages
            if not member.is_required and (member.id in self._implied or self._is_named(member)):
                member.is_required = True
                member.kind.unchecked.append(member)

    def _read_links(self, source: Visit) -> Iterable[int]:
        if self.is_raw_view(source.id):
            return ()
        targets, texts, flags = self._store.views.links(source.id)
        own_page = self._store.urls.find(source.url.partition("?")[0])  # a view's breadcrumb names it
        for target, text, flag in zip(targets, texts, flags, strict=True):
            known = self.link_texts[target]
            if flag & IMPLIED:
                self._implied.add(target)
            elif text not in known and len(known) < MAX_TEXTS and target not in (source.id, own_page):
                known.append(text)
                self._text_uses[text] += 1
        if source.id not in self.candidates:
            self._linked_by_pages.update(targets)
        return targets

    def _add(self, visit: Visit, state: State) -> None:
        parts = UrlParts.of(visit.url)
        member = self.candidates.get(visit.id) or self._new_candidate(visit, parts, state)
        if member:
            member.is_waiting = state == State.DEFERRED
            if not member.is_waiting and not member.is_fetched:
                member.is_fetched = True
                if hasattr(member, "kind"):
                    member.kind.note_fetched(member)
                self.fetched_at[parts.segments].append(member)
        if state in _ANSWERED:
            self.answered[parts] = visit.id
            for key in {*parts.segment_keys(), *parts.parameter_keys()}:
                if len(holders := self._holders[key]) < MAX_HOLDERS or not member:
                    self._holders[key] = (
                        [*holders, visit.id] if member else [visit.id, *holders[:MAX_HOLDERS]]
                    )
            if not member:
                self.path_words.update(words_of(" ".join(parts.segment_keys())))

    def _new_candidate(self, visit: Visit, parts: UrlParts, state: State) -> PossibleView | None:
        texts = self.link_texts[visit.id]
        has_label = len(parts.segments) > 1 and texts and all(map(self.is_label, texts))
        is_revision = len(parts.segments) > 1 and has_hash(visit.url)
        if state != State.DEFERRED and (
            visit.role != Role.PAGE or not (parts.parameters or has_label or is_revision)
        ):
            return None
        label = (
            ""
            if parts.parameters or is_revision
            else self._store.views.link_text(max(texts, key=self._use, default=0))
        )
        member = self.candidates[visit.id] = PossibleView(visit.id, visit.url, parts, label, visit.streak)
        member.is_required = len(parts.parameters) == 1 and names_version(*parts.parameters[0])
        member.is_early = state != State.DEFERRED and not parts.parameters
        member.was_stored = state == State.DEFERRED and self._store.views.holds_page(visit.id)
        self._families[parts.names or ("", label)].add(member)
        return member

    def _use(self, text: int) -> tuple[int, str]:
        return self._text_uses[text], self._store.views.link_text(text)

    def _is_named(self, member: PossibleView) -> bool:
        """Whether a URL without a query has turned out to have a link text of its own."""
        return not (member.parts.parameters or has_hash(member.url)) and not all(
            map(self.is_label, self.link_texts[member.id])
        )

    def link_words(self, member: PossibleView) -> set[str]:
        """The words of those links to it whose text is no label."""
        texts = (text for text in self.link_texts[member.id] if not self.is_label(text))
        return {word for text in texts for word in self.words_of_text[text]}

    def bases(self, member: PossibleView) -> list[int]:
        """The fetched URLs to which it only adds parameters."""
        return [self.answered[base] for base in member.parts.bases() if base in self.answered]

    def subjects(self, member: PossibleView) -> list[int]:
        """The fetched pages of other kinds that its URL names, by a part that varies within its kind."""
        is_varying, found = member.kind.is_varying, []
        segments = list(filter(is_varying, member.parts.segment_keys()))[-1:]
        if segments:
            found += self.bases(member)[:1]
        for key in filter(None, [*segments, *filter(is_varying, member.parts.parameter_keys())]):
            holders = [
                each for each in self._holders.get(key, ()) if self._is_page_outside(each, member.kind)
            ]
            is_number = key.rpartition("=")[2].isdigit()
            if is_number:  # ticket 7 is not about user 7, unless one links to the other
                holders = [each for each in holders if member.id in self._store.links.targets(each)[0]]
            found += holders
        return list(dict.fromkeys(found))

    def _is_page_outside(self, url_id: int, kind: Kind) -> bool:
        other = self.candidates.get(url_id)
        return other is None or (other.kind is not kind and self.is_page(url_id))

    def is_page(self, url_id: int) -> bool:
        """Whether a fetched URL is known to be no view."""
        member = self.candidates.get(url_id)
        return member is None or member.is_required or member.verdict is Verdict.NEW or member.kind.is_proven

    def has_kept_text(self, url_id: int) -> bool:
        """Whether a fetched URL is a page, or a copy of pages."""
        return self.is_page(url_id) or self.candidates[url_id].verdict is Verdict.COPY

    def is_raw_view(self, url_id: int) -> bool:
        """Whether it is a possible view that is not HTML. Its links were written for another address."""
        content_type = (
            self._store.views.headers(url_id).get("content-type", "html")
            if url_id in self.candidates
            else "html"
        )
        return "html" not in content_type

    def new_choices(self, member: PossibleView) -> set[str]:
        """The words that it shares with others of its kind, as in `&branch=wiki`, and no fetched URL has."""
        kind = member.kind
        keys = (key for key in member.parts.parameter_keys() if key.replace(" ", "").isalpha())
        return {key for key in keys if kind.keys[key] >= MIN_CHOICE_USES and key not in self._holders}

    def has_new_number(self, member: PossibleView) -> bool:
        """Whether it has a number, as in `?id=57`, that no fetched URL has."""
        numbers = (f"{name}={value}" for name, value in member.parts.parameters if value.isdigit())
        return any(member.kind.is_varying(key) and key not in self._holders for key in numbers)
