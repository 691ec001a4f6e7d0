"""The inputs that a search has kept, each for the features that it shows best."""

import heapq
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias, TypeVar, cast

from fuzzbridge.choices.dissection import assemble
from fuzzbridge.choices.domains import as_text
from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.counters import Coverage, reached
from fuzzbridge.instrument.instrumenter import Instrumenter
from fuzzbridge.instrument.operands import Trace
from fuzzbridge.instrument.sites import Test
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.feedback import Feedback, Gain
from fuzzbridge.search.feedbacks import FEEDBACKS
from fuzzbridge.search.feedbacks.branches import Branches
from fuzzbridge.search.scheduler import CorpusEntry, Scheduler
from fuzzbridge.search.steering import Steering
from fuzzbridge.search.trial import Execution, size_of

Queue: TypeAlias = list[tuple[float, int, CorpusEntry]]
"""A heap of the entries that one stage has not yet visited: the worthiest, then the newest."""
Kind = TypeVar("Kind", bound=Feedback)

_MOST_DONORS = 512
_MOST_QUEUED = 2048
_MOST_FINGERPRINTS = 50_000
_MOST_FLUKES = 3
_LARGE_PROGRAM = 150
_SURE_LOOKS = 4
_MOST_TOKENS = 16
_WEIGHTY, _FEWEST_LANDMARKS = 0.6, 5
_SECONDS_PER_COUNT = 1e-7


class Corpus:
    def __init__(
        self, instrumenter: Instrumenter, context: MutationContext, steering: Steering
    ) -> None:
        self.constants, self._context, self.steering = instrumenter.constants, context, steering
        self.feedbacks = feedbacks = [kind(self.constants) for kind in FEEDBACKS]
        self._reading = {
            source: [feedback for feedback in feedbacks if feedback.reads == source]
            for source in ("counts", "observed", "trace")
        }
        self.scheduler = Scheduler(context.random)
        self.coverage = Coverage(instrumenter.counters.is_accepted)
        self.rejected_coverage = Coverage()
        self.newest: list[Choice] | None = None
        self.added = self.news = self._landmarks = 0
        self.last_branch = 0
        """The trials that had been run when the last new branch was found."""
        self._queues: list[Queue] = []
        self._fingerprints: set[int] = set()
        self._flukes: Counter[Hashable] = Counter()
        self._unstable: set[Hashable] = set()
        self._looks: Counter[Hashable] = Counter()
        """For each site, the traces that have had it since it showed anything of weight."""
        self._counters = instrumenter.counters

    @property
    def is_large(self) -> bool:
        """Whether the code in use has so many branches that operands take most of the time."""
        return self._counters.count >= _LARGE_PROGRAM

    @property
    def is_shallow(self) -> bool:
        """Whether it holds so little of weight that directed work is soon done."""
        return self._landmarks < _FEWEST_LANDMARKS

    def feedback(self, kind: type[Kind]) -> Kind | None:
        return next((each for each in self.feedbacks if isinstance(each, kind)), None)

    def queue(self) -> Queue:
        self._queues.append([])
        return self._queues[-1]

    def gains(self, execution: Execution, *, stored: bool) -> list[Gain]:
        """Each execution can be asked about once, since its counts and operands are then known."""
        coverage = self.coverage if execution.outcome is None else self.rejected_coverage
        is_large = self.is_large
        self._annotate(execution)
        gains: list[Gain] = []
        feedbacks = self._reading["observed"] if execution.observed else []
        if coverage.is_new(execution.counts):
            execution.counters = coverage.absorb(execution.counts)
            feedbacks = self._reading["counts"] + feedbacks
        if (trace := execution.trace) is not None:
            # A stored input may have been kept for any one site.
            sites = filter(self._is_due, trace.sites) if is_large and not stored else trace.sites
            execution.operands = list(
                filter(None, map(trace.operands, self._changed(trace, sites)))
            )
            feedbacks = feedbacks + self._reading["trace"]
        for feedback in feedbacks:
            gains += () if is_large and feedback.is_costly else feedback.gains(execution)
        return gains

    def shown_by(self, execution: Execution, gains: Sequence[Gain]) -> list[Gain]:
        self._annotate(execution.focus({gain.feature[0] for gain in gains}))
        scores = {each: dict(each.scores(execution)) for each in {gain.feedback for gain in gains}}
        return [g for g in gains if scores[g.feedback].get(g.feature, g.score - 1e9) >= g.score]

    def mask(self, flukes: Iterable[Gain]) -> None:
        """What only one of two runs shows comes from a cache, a clock or chance."""
        for feedback, feature, score in flukes:
            feedback.award(feature, score, None)
            if feedback.reads == "trace":
                self._flukes[feature[0]] += 1
                if self._flukes[feature[0]] >= _MOST_FLUKES:
                    self._unstable.add(feature[0])

    def add(
        self, choices: list[Choice], execution: Execution, gains: list[Gain], born: int
    ) -> CorpusEntry:
        entry = CorpusEntry(choices, record=execution.record, born=born)
        self.measure(entry, execution)
        worths = [feedback.award(feature, score, entry) for feedback, feature, score in gains]
        execution.worth = max(worths, default=0.0)
        for feedback, feature, _ in gains:
            if feedback.reads == "trace" and feedback.worth >= _WEIGHTY:
                del self._looks[feature[0]]
        if branches := [gain.feature[0] for gain in gains if type(gain.feedback) is Branches]:
            self.last_branch = born
            self.coverage.note_rare(cast(int, branches[-1]))
        elif all(gain.feedback.worth < _WEIGHTY for gain in gains):
            # A long input shows many things by its length alone.
            execution.worth *= min(1, 2 * self.scheduler.usual_cost / entry.cost)
        self.enter(entry, execution.worth)
        if any(gain.feedback.worth >= _WEIGHTY for gain in gains):
            self.news, self._landmarks = self.news + bool(born), self._landmarks + 1
        if any(gain.feedback.is_lasting for gain in gains):
            self.newest = choices
        return entry

    def enter(self, entry: CorpusEntry, worth: float) -> None:
        self.added, entry.worth = self.added + 1, worth
        self.scheduler.add(entry)
        for queue in self._queues:
            heapq.heappush(queue, (-round(worth * 8) / 8, -self.added, entry))
            if len(queue) > _MOST_QUEUED:
                queue[:] = sorted(queue)[: _MOST_QUEUED // 2]

    def measure(self, entry: CorpusEntry, execution: Execution) -> None:
        counts, marks = execution.counts, list[Hashable]()
        if (trace := execution.trace) is not None and entry.parent is not None:
            execution.operands = list(filter(None, map(trace.operands, trace.sites)))
            for feedback in self.feedbacks:
                marks += (each for each, _ in feedback.scores(execution)) if feedback.marks else ()
        entry.cost = _SECONDS_PER_COUNT * (60 + sum(counts) + 2 * size_of(entry.choices))
        self.scheduler.place(entry, branches := reached(counts), marks)
        entry.favour = self.steering.favour(branches)

    def donate(self, parent: Parent) -> None:
        constants, dictionary = self.constants.values, self._context.fresh.dictionary
        for _, test, left, right, _, _ in parent.comparisons:
            members = right[:_MOST_TOKENS] if test is Test.IN and type(right) is tuple else (right,)
            for token in (left, *members):
                if type(token) in (str, bytes) and token in constants:
                    dictionary.learn_token(token)
            if test is Test.CONTAINS and type(right) in (str, bytes) and right in constants:
                dictionary.learn_separator(as_text(right))
        donors = self._context.donors
        if len(donors) < _MOST_DONORS:
            donors.append(parent)
        else:
            donors[int(self._context.random() * _MOST_DONORS)] = parent

    def take_unstored(self, *, all_of_them: bool) -> Iterator[list[Choice]]:
        for entry in self.scheduler.entries:
            if entry.is_stored or entry.is_retired:
                continue
            if all_of_them or any(feedback.is_lasting for feedback in entry.features):
                entry.is_stored = True
                yield assemble(entry.choices)

    def held(self) -> list[list[Choice]]:
        return [assemble(each.choices) for each in self.scheduler.entries if not each.is_retired]

    def _annotate(self, execution: Execution) -> None:
        is_valid, execution.rare = execution.outcome is None, self.coverage.rare
        execution.is_accepted = is_valid and self.coverage.is_accepted(execution.counts)

    def _is_due(self, site: int) -> bool:
        """A site that shows nothing is looked at less and less often."""
        looks = self._looks[site] = self._looks.get(site, 0) + 1
        return self._context.random() * looks < _SURE_LOOKS

    def _changed(self, trace: Trace, sites: Iterable[int]) -> Iterator[int]:
        known = self._fingerprints
        if len(known) > _MOST_FINGERPRINTS:
            known.clear()
        for site in sites:
            if (mark := trace.fingerprint(site)) not in known and site not in self._unstable:
                if mark is not None:
                    known.add(mark)
                yield site
