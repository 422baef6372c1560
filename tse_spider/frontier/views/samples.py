"""Judges a fetched candidate by comparing it with the few pages that it could be a view of."""

import re
from functools import lru_cache
from itertools import islice
from urllib.parse import unquote_plus

from search.document import text_of
from tse_spider.frontier.traps import is_dated
from tse_spider.frontier.views.kinds import MIN_TEMPLATE_SAMPLES, PossibleView
from tse_spider.frontier.views.novelty import Context, SampleText, Verdict, judge, words_of
from tse_spider.frontier.views.shapes import UrlParts, has_hash
from tse_spider.frontier.views.survey import Survey, is_static_file
from tse_spider.store import Store

MAX_PEERS = 8
MAX_LINKED = 24  # pages that a sample links to, and is compared with
MAX_TEXT = 200_000  # characters; a longer page is never taken for a view
LISTING_RATIO = 2  # a page this many times as long as one that it links to may quote that page
MAX_TOOL_WORDS = 150
_CACHED_TEXTS = 64
_PERIOD = re.compile(  # as in "Mai 2026", "Monday, May 4, 2026", "Montag 4. Mai 2026" and "2026-05"
    r"(?<!\w)(?:[^\W\d]+,? (?:[^\W\d]+ \d\d?, |\d\d?\.? (?:de )?[^\W\d]+ )?)?(?:de )?(?:\d\d?[./])*"
    r"(?:19|20)\d\d(?:\D\d\d?(?!\d))*"
)

# A URL with one of these statuses has answered, and has no page. Any other failure is no evidence.
_WITHOUT_PAGE = ("view", "noindex", "login", "not-found", "http-error", "content-type", "moved", "redirect")


class SampleJudge:
    def __init__(self, store: Store, survey: Survey) -> None:
        self._store = store
        self._survey = survey
        self._first_listed_by: dict[int, int] = {}  # the same pages in another order continue nothing
        self._text = lru_cache(_CACHED_TEXTS)(self._read_text)

    def _read_text(self, url_id: int) -> SampleText | None:
        page = self._store.pages.at(url_id)
        if page is None or len(text := text_of(page.item.sections)) > MAX_TEXT:
            return None
        title, text = page.item.title, f"{text}\n{page.item.alt_text}\n{page.item.nosnippet_text}"
        if is_dated(page.item.url):  # even an empty page of a calendar names its month
            title, text = _PERIOD.sub(" ", title), _PERIOD.sub(" ", text)
        return SampleText(title, text)

    def forget_texts(self) -> None:
        self._text.cache_clear()

    def verdict(self, sample: PossibleView) -> Verdict:
        status, meta = self._store.views.status(sample.id), self._store.pages.page_meta(sample.id)
        if sample.leads_on or self._leads_to_new_page(sample) or self._continues_listing(sample):
            return Verdict.NEW
        if meta is None or status != "stored":
            return Verdict.EMPTY if meta is None and status in _WITHOUT_PAGE else Verdict.NEW
        if not sample.parts.parameters and (
            is_static_file(self._store, sample.id) or self._is_titled(sample)
        ):
            return Verdict.NEW
        if not meta.is_canonical or self._is_revision(sample):
            return Verdict.COPY
        if (text := self._text(sample.id)) is None:
            return Verdict.NEW
        context = self._context(sample, text)
        sample.is_provisional = len(sample.kind.fetched) < MIN_TEMPLATE_SAMPLES
        verdict = judge(text, context)
        return Verdict.NEW if verdict is Verdict.COPY and self._is_plain_url(sample) else verdict

    def _subject_urls(self, sample: PossibleView) -> list[UrlParts]:
        return [UrlParts.of(self._store.urls.url_of(each)) for each in self._survey.subjects(sample)]

    def _is_plain_url(self, sample: PossibleView) -> bool:
        """Whether the page that it repeats only adds a parameter to it, and so is itself the variant."""
        subjects = self._subject_urls(sample)
        return bool(subjects) and all(sample.parts in each.bases() for each in subjects)

    def is_tool_of_subject(self, sample: PossibleView) -> bool:
        """Whether it is a short page at its subject's own path that differs for each, as a history is."""
        paths = (each.segments for each in self._subject_urls(sample))
        metas = filter(None, (self._store.pages.page_meta(each.id) for each in sample.kind.fetched))
        contents, text = [meta.content for meta in metas], self._text(sample.id)
        is_short = text is not None and text.size <= MAX_TOOL_WORDS
        return is_short and sample.parts.segments in paths and len(set(contents)) == len(contents)

    def _is_revision(self, sample: PossibleView) -> bool:
        """Whether its URL names a page and a hash, and only views or another revision lead to it."""
        survey = self._survey
        referrer = survey.candidates.get(self._store.views.referrer(sample.id) or 0)
        is_derived = sample.kind.is_derived or (referrer is not None and has_hash(referrer.url))
        subjects = survey.subjects(sample) if is_derived and has_hash(sample.url) else ()
        return any(each not in survey.candidates or survey.candidates[each].is_required for each in subjects)

    def _is_titled(self, sample: PossibleView) -> bool:
        """Whether its label is the title of its whole kind, as in the menus of many versions of a manual."""
        texts = (self._text(each.id) for each in (sample, *sample.kind.fetched[:MAX_PEERS]))
        label = set(words_of(sample.label))
        titles = [{word for word in text.title if not word.isdigit()} for text in texts if text]
        return bool(label and titles) and label <= titles[0] and 2 * titles.count(titles[0]) > len(titles)

    def _leads_to_new_page(self, sample: PossibleView) -> bool:
        found = self._store.views.pages_found_through(sample.id)
        return any(url_id not in self._survey.candidates for url_id in found)

    def _continues_listing(self, sample: PossibleView) -> bool:
        """Whether it differs by one number from the page that led to it, and lists other pages than that."""
        referrer = self._store.views.referrer(sample.id)
        if referrer is None or is_dated(sample.url):
            return False
        before = UrlParts.of(self._store.urls.url_of(referrer))
        added = set(sample.parts.parameters) - set(before.parameters)
        is_next = before.segments == sample.parts.segments and [value.isdigit() for _, value in added] == [
            True
        ]
        if not is_next and not sample.streak:
            return False
        further = set(self._store.links.content_targets(sample.id)) - {
            referrer,
            *self._store.links.targets(referrer)[0],
        }
        pages = (
            each for each in further if self._survey.is_page(each) and self._store.views.holds_page(each)
        )
        return sample.id in {self._first_listed_by.setdefault(each, sample.id) for each in pages}

    def _context(self, sample: PossibleView, text: SampleText) -> Context:
        survey = self._survey
        subjects = survey.subjects(sample)
        peers = [each.id for each in sample.kind.fetched[-MAX_PEERS - 1 :] if each is not sample]
        if len(peers) < MAX_PEERS // 2:  # other queries to the same path have much the same template
            others = survey.fetched_at[sample.parts.segments][-MAX_PEERS:]
            peers += [each.id for each in others if each.kind is not sample.kind]
        referrers = filter(None, [self._store.views.referrer(sample.id)])
        linked = islice(
            filter(None, map(self._page_behind, self._store.links.content_targets(sample.id))), MAX_LINKED
        )
        related = [
            other
            for url_id in dict.fromkeys([*survey.bases(sample), *referrers, *peers, *linked])
            if url_id != sample.id and survey.has_kept_text(url_id) and (other := self._text(url_id))
            if other.size < LISTING_RATIO * text.size or sample.id not in self._store.links.targets(url_id)[0]
        ]
        link_texts = map(self._store.views.link_text, set(self._store.views.links(sample.id)[1]))
        return Context(
            subjects=list(filter(None, map(self._text, filter(survey.is_page, subjects)))),
            related=related,
            peers=list(filter(None, map(self._text, peers))),
            link_texts=SampleText("", "\n".join(link_texts)),
            url_words=set(words_of(unquote_plus(sample.url.split("/", 3)[3]))),
            has_subject=bool(subjects),
            site_names=survey.path_words,
        )

    def _page_behind(self, url_id: int) -> int | None:
        """The URL itself if it is a stored page, or else the one that it seems to be a view of."""
        member = self._survey.candidates.get(url_id)
        options = [url_id, *self._survey.bases(member)] if member else [url_id]
        pages = (
            each for each in options if self._survey.is_page(each) and self._store.views.holds_page(each)
        )
        return next(pages, None)
