"""Decides, each time that a site's queue is empty, which of its deferred URLs are fetched next."""

from collections import defaultdict

from tse_spider.frontier.traps import is_dated
from tse_spider.frontier.views.kinds import MIN_TEMPLATE_SAMPLES, Kind, PossibleView
from tse_spider.frontier.views.novelty import Verdict, words_of
from tse_spider.frontier.views.samples import MAX_PEERS, SampleJudge
from tse_spider.frontier.views.shapes import has_hash
from tse_spider.frontier.views.survey import Survey
from tse_spider.store import Store
from tse_spider.store.visit import State, Visit

MAX_EMPTY_DATES = 24  # samples after which a series of dates that varies a page and brings nothing is left
COMMON_WORD_SHARE = 0.2  # a word in the links to this share of a kind's members names none of them


class SiteLearner:
    def __init__(self, store: Store, pass_id: int) -> None:
        self._store = store
        self._pass = pass_id
        self.survey = Survey(store)
        self._judge = SampleJudge(store, self.survey)

    def next_round(self, visits: list[tuple[Visit, State]]) -> list[int]:
        """Take in the latest visits, and return the ids to fetch. If there are none, the rest are skipped.

        One kind is sampled at a time, the likeliest to hold real pages first, so that a view is judged after
        the page that it repeats.
        """
        self.survey.update(visits)
        kinds = sorted(self.survey.kinds(), key=_precedence)
        for kind in kinds:
            self._judge_samples(kind)
        self._judge.forget_texts()
        _mark_refinements(kinds)
        chosen = next(filter(None, map(Kind.next_samples, kinds)), None) or self._exceptions(kinds)
        for member in chosen:
            member.is_waiting = False
        if not chosen:
            self._drop_views(kinds)
        return [member.id for member in chosen]

    def _judge_samples(self, kind: Kind) -> None:
        samples, kind.unjudged = kind.unjudged, []
        for sample in samples:
            if kind.is_proven:
                break
            sample.is_provisional = False
            kind.set_verdict(sample, self._judge.verdict(sample))
            if sample.is_provisional:
                kind.provisional.append(sample)
            elif sample.verdict is Verdict.NEW:
                self._credit_referrer(sample)

    def _credit_referrer(self, sample: PossibleView) -> None:
        """A URL through which a new page was found has brought something, whatever its own text."""
        referrer = self.survey.candidates.get(self._store.views.referrer(sample.id) or 0)
        if referrer and referrer.is_fetched and self._store.views.holds_page(sample.id):
            referrer.leads_on = True
            referrer.kind.set_verdict(referrer, Verdict.NEW)

    def _exceptions(self, kinds: list[Kind]) -> list[PossibleView]:
        """The members of the first stopped kind that has any which must be fetched all the same."""
        for kind in kinds:
            members, kind.unchecked = dict.fromkeys(kind.unchecked), []
            waiting = [member for member in members if member.is_waiting]
            chosen = [
                each
                for each in waiting
                if each.was_stored or self._may_be_a_page(each) or self._is_next_in_series(each)
            ]
            waiting.sort(key=lambda each: each.url)  # so that every pass takes the same one for a choice
            by_choice = {key: each for each in waiting for key in self.survey.new_choices(each)}
            if chosen or by_choice:
                return list(dict.fromkeys([*chosen, *by_choice.values()]))
        return []

    def _may_be_a_page(self, member: PossibleView) -> bool:
        """Whether its URL or its links show something of its own, for which other samples cannot speak."""
        survey, kind = self.survey, member.kind
        if member.is_required:
            return True
        if survey.subjects(member):
            return False
        is_variant = survey.bases(member) or self._is_noindex_variant(kind) or _is_copied_revision(member)
        is_next_date = member.streak and is_dated(member.url)
        if not is_next_date and (not is_variant or survey.has_new_number(member)):
            return True
        words = survey.link_words(member) - set(words_of(" ".join(member.parts.segment_keys())))
        common = max(2, COMMON_WORD_SHARE * len(kind.members))
        own = [word for word in words if kind.link_words[word] < common]
        return any(not word.isdigit() and word not in survey.path_words for word in own)

    def _is_noindex_variant(self, kind: Kind) -> bool:
        """Whether the kind adds one query to many paths, and the site has marked every sample noindex."""
        statuses = (self._store.views.status(each.id) for each in kind.fetched[-MAX_PEERS:])
        return bool(kind.names) and kind.path.endswith("*") and set(statuses) == {"noindex"}

    def _is_next_in_series(self, member: PossibleView) -> bool:
        """A page that only the one before it links to, as in `?page=7`, cannot be reached by sampling."""
        if not member.streak:
            return False
        if is_dated(member.url):
            is_barren = not member.kind.fruitful and len(member.kind.fetched) >= MAX_EMPTY_DATES
            return not (is_barren and self.survey.bases(member))
        referrer = self.survey.candidates.get(self._store.views.referrer(member.id) or 0)
        return not (referrer and referrer.verdict is Verdict.COPY and self.survey.subjects(member))

    def _drop_views(self, kinds: list[Kind]) -> None:
        """Mark the URLs that are skipped, and remove the samples that add nothing."""
        samples = []
        for kind in kinds:
            if not kind.is_proven:
                evidence = kind.evidence()
                samples += [(each.id, each.was_stored, evidence) for each in self._barren_samples(kind)]
                self._store.views.mark([each.id for each in kind.members if each.is_waiting], evidence)
        self._store.views.remove(self._pass, samples)

    def _barren_samples(self, kind: Kind) -> list[PossibleView]:
        barren = [each for each in kind.fetched if each.verdict in (Verdict.COPY, Verdict.EMPTY)]
        if len(barren) <= kind.fruitful:
            return []
        stays = None if kind.fruitful else self._sole_holder(barren)
        return [each for each in barren if each is not stays and not self._may_be_a_page(each)]

    def _sole_holder(self, samples: list[PossibleView]) -> PossibleView | None:
        """One sample stays if the text that all of them share may be a page, as at `/contact?from=X`."""
        empty = (each for each in samples if each.verdict is Verdict.EMPTY)
        stored = (each for each in empty if self._store.views.holds_page(each.id))
        holder = min(stored, key=lambda each: (not each.was_stored, len(each.url), each.url), default=None)
        return None if holder is None or self._judge.is_tool_of_subject(holder) else holder


def _is_copied_revision(member: PossibleView) -> bool:
    """Whether a hash names the URL, and the latest samples of its kind repeat other pages."""
    samples = [member] if member.is_fetched else member.kind.fetched[-MAX_PEERS:]
    return has_hash(member.url) and 2 * sum(each.verdict is Verdict.COPY for each in samples) > len(samples)


def _mark_refinements(kinds: list[Kind]) -> None:
    barren = defaultdict(list)
    for kind in kinds:
        if len(kind.fetched) >= MIN_TEMPLATE_SAMPLES and not kind.fruitful and kind.names:
            barren[kind.path].append(kind.names)
    for kind in kinds:
        kind.is_refinement = kind.is_refinement or any(names < kind.names for names in barren[kind.path])


def _precedence(kind: Kind) -> tuple[object, ...]:
    return (
        kind.is_derived,
        2 * len(kind.link_words) < len(kind.members),
        len(kind.names),
        len(kind.name),
        kind.name,
    )
