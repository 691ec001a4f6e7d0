"""Runs candidates, and keeps those that show something new."""

from collections.abc import Hashable, Sequence
from typing import Any

from fuzzbridge.bridge.executor import Invent
from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.counters import Coverage, reached
from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.mutate.trimming import smaller
from fuzzbridge.search.comparison_feedback import ComparisonFeedback
from fuzzbridge.search.crash_filter import CrashFilter
from fuzzbridge.search.objective import Objective
from fuzzbridge.search.runner import Runner, is_oversized
from fuzzbridge.search.scheduler import CorpusEntry, Scheduler

_MOST_EVENTS = 1024
_MOST_DONORS = 512
_TRIMS = 6
_SLOW_SECONDS = 0.03
_COUNTS_PER_SECOND = 1e6


class Feedback:
    def __init__(
        self,
        runner: Runner,
        objective: Objective,
        crash_filter: CrashFilter,
        context: MutationContext,
    ) -> None:
        self._runner, self._objective, self._crash_filter, self._context = (
            runner,
            objective,
            crash_filter,
            context,
        )
        self._counters = runner.instrumenter.counters
        self.coverage, self.nearness, self.scheduler = (
            Coverage(),
            ComparisonFeedback(),
            Scheduler(context.random),
        )
        self.unstudied: list[CorpusEntry] = []
        """New entries whose comparisons have not yet been followed."""
        self.lesser: list[CorpusEntry] = []
        """As `unstudied`, for those that reached no new branch."""
        self.newest: list[Choice] | None = None
        self._last_trace = 0.0
        self._events: set[Hashable] = set()
        self._scores: dict[str, float] = {}
        self._best_scoring: dict[str, list[Choice]] = {}
        self._observed: list[Hashable] = []
        runner.executor.observe = self._observe

    def offer(self, choices: list[Choice], *, stored: bool = False) -> bool:
        """Run an input, and say whether it was new. A `stored` one is in the corpus already."""
        if self._crash_filter.any and self._crash_filter.holds_back(choices):
            return False
        outcome, counters = self._runner.run(choices), self._counters
        # Nearly every input ends here, so this much of `_judge` is worth its repetition.
        is_dull = outcome is None and not (self._observed or counters.is_tripped())
        if is_dull and self.scheduler.entries and not self.coverage.is_new(counters.live.tobytes()):
            return False
        return self._judge(choices, outcome, stored)

    def offer_invented(self, invent: Invent, prefix: Sequence[Choice] = ()) -> Record | None:
        """Returns the record, unless the input failed."""
        if self._crash_filter.any:
            if (start := self._crash_filter.vetted_start(invent)) is None:
                return None
            prefix = start or prefix
        record, outcome = self._runner.record(list(prefix), invent)
        self._judge(record.choices, outcome, False)
        return record if outcome is None or outcome is REJECTED else None

    def offer_discovering(self, choices: list[Choice]) -> None:
        if not self._crash_filter.holds_back(choices):
            self._passes(choices, self._runner.discover(choices), watched=True)
            if self._runner.instrument():
                self.offer(choices)

    def offer_traced(self, choices: list[Choice]) -> Parent | None:
        """Run an input with its operands noted, and keep it if those alone are new."""
        if self._crash_filter.holds_back(choices) or (parent := self._traced(choices)) is None:
            return None
        counts = self._runner.counts()
        has_woken = self._runner.is_tripped() and self._runner.instrument()
        if has_woken or self.coverage.is_new(counts):
            self._admit(parent.choices, False, discover=has_woken)
        elif gains := self.nearness.absorb(parent.comparisons):
            self._add(parent.choices, parent, counts, gains, permanent=False)
        return parent

    def probe(self, candidates: list[list[Choice]], site: int) -> list[list[Comparison]]:
        """What each input compares at one site. Those that fail or are new get their due too."""
        runner, notable = self._runner, []
        shown: list[list[Comparison]] = []
        with runner.instrumenter.tracing():
            for choices in candidates:
                if self._crash_filter.holds_back(choices):
                    shown.append([])
                    continue
                outcome, comparisons = runner.probe(choices, site)
                shown.append(comparisons)
                fails = outcome is not None and outcome is not REJECTED
                if fails or self.coverage.is_new(runner.counts()):
                    notable.append((choices, outcome))
        for choices, outcome in notable:
            if self._passes(choices, outcome, watched=True):
                self.offer(choices)
        return shown

    def store_best_scores(self) -> None:
        """Only the last holder of each is worth a file, so call it as the time slice ends."""
        for choices in self._best_scoring.values():
            self._runner.keep(choices)

    def parent_of(self, entry: CorpusEntry) -> Parent | None:
        if entry.parent is None and (parent := self._traced(entry.choices)):
            self.nearness.absorb(parent.comparisons)
            entry.parent = parent
            self._add_donor(parent)
        return entry.parent

    def _judge(self, choices: list[Choice], outcome: BaseException | None, stored: bool) -> bool:
        runner = self._runner
        if outcome is not None and not self._passes(choices, outcome):
            if runner.is_tripped():
                runner.instrument()
            return False
        is_new = self.coverage.is_new(runner.counts()) or bool(self._observed)
        if runner.is_tripped() and runner.instrument():
            return self._admit(choices, stored, discover=True)
        # Nothing is instrumented yet if the simplest input is held back, or never reaches the test.
        is_first = not self.scheduler.entries and (outcome is None or self._crash_filter.any)
        return (is_new or is_first) and self._admit(choices, stored)

    def _passes(
        self, choices: list[Choice], outcome: BaseException | None, *, watched: bool = False
    ) -> bool:
        """A rejected input passes, since it may be on the way to one that `assume` lets by."""
        if outcome is None or outcome is REJECTED:
            return True
        self._objective.consider(choices, outcome, watched=watched)
        self._best_scoring = {
            label: best
            for label, best in self._best_scoring.items()
            if ("score", label) not in self._observed
        }
        self._observed.clear()
        return False

    def _traced(self, choices: list[Choice]) -> Parent | None:
        started = self._runner.seconds
        record, outcome, comparisons = self._runner.trace(choices)
        self._last_trace = self._runner.seconds - started
        if not self._passes(choices, outcome, watched=True):
            return None
        return Parent(record, comparisons)

    def _admit(self, choices: list[Choice], stored: bool, *, discover: bool = False) -> bool:
        runner, coverage = self._runner, self.coverage
        first = runner.counts()
        if discover or coverage.new_branches(first) or not self.scheduler.entries:
            # New code may call code that is not yet instrumented, and that in turn more.
            runner.executor.notice_random()
            while self._passes(choices, runner.discover(choices), watched=True):
                first = runner.counts()
                if not runner.instrument():
                    break
        parent = None
        if not stored:
            if coverage.new_branches(first) and not self._crash_filter.is_wary:
                choices, first = self._trimmed(choices, first)
            if (parent := self._traced(choices)) is None or is_oversized(parent.choices):
                coverage.absorb(first)
                return False
            choices = parent.choices
        # What only one of two runs shows comes from a cache or from chance, not from the input.
        second = first if stored else runner.counts()
        counts = first if first == second else bytes(map(min, first, second))
        gain = coverage.absorb(counts)
        if counts is not first:
            coverage.absorb(first)
        records: list[Hashable] = [*gain.maxima, *self._observed]
        permanent = bool(gain.features) or not self.scheduler.entries or self._has_new_event()
        self._observed.clear()
        if not (permanent or records):
            return False
        if parent is not None:
            records += self.nearness.absorb(parent.comparisons)
        self._add(choices, parent, counts, records, permanent=permanent, urgent=bool(gain.branches))
        if permanent and not stored:
            runner.keep(choices)
            self.newest = choices
        return True

    def _trimmed(self, choices: list[Choice], counts: bytes) -> tuple[list[Choice], bytes]:
        """A smaller input that reaches the same new branches is quicker, and a better target."""
        runner, wanted = self._runner, self.coverage.new_branches(counts)
        record, outcome = runner.record(choices)
        if not self._passes(choices, outcome):
            return choices, counts
        misses = 0
        while misses < _TRIMS and (candidate := smaller(self._context, record)) is not None:
            misses += 1
            if self._crash_filter.holds_back(candidate):
                continue
            trial, outcome = runner.record(candidate)
            shown = runner.counts()
            holds = self._passes(candidate, outcome) and all(shown[branch] for branch in wanted)
            if holds and _size(trial.choices) < _size(record.choices):
                record, choices, counts, misses = trial, trial.choices, shown, 0
        return choices, counts

    def _add(
        self,
        choices: list[Choice],
        parent: Parent | None,
        counts: bytes,
        records: list[Hashable],
        *,
        permanent: bool,
        urgent: bool = False,
    ) -> None:
        cost: float = 60 + sum(counts) + 2 * _size(choices)
        if parent is not None and self._last_trace > _SLOW_SECONDS and self._runner.is_timed:
            # Counters do not show the time spent in C or asleep.
            cost = max(cost, self._last_trace * _COUNTS_PER_SECOND)
        entry = CorpusEntry(choices, cost, permanent, parent)
        # A comparison that few inputs get to marks the frontier as a rare branch does.
        sites = {comparison.site for comparison in parent.comparisons} if parent else ()
        self.scheduler.add(entry, [*reached(counts), *sites], records)
        if parent is not None:
            self._add_donor(parent)
            (self.unstudied if urgent else self.lesser).append(entry)

    def _add_donor(self, parent: Parent) -> None:
        donors = self._context.donors
        if len(donors) < _MOST_DONORS:
            donors.append(parent)
        else:
            donors[int(self._context.random() * _MOST_DONORS)] = parent

    def _observe(self, events: dict[str, Any], scores: dict[str, float]) -> None:
        for event in events.items():
            if event not in self._events and len(self._events) < _MOST_EVENTS:
                self._events.add(event)
                self._observed.append(("event", event))
        for label, score in scores.items():
            is_first = label not in self._scores and len(self._scores) < _MOST_EVENTS
            if is_first or score > self._scores.get(label, score):
                self._scores[label], self._best_scoring[label] = score, self._runner.running()
                self._observed.append(("score", label))

    def _has_new_event(self) -> bool:
        return any(name[0] == "event" for name in self._observed)  # type: ignore[index]


def _size(choices: list[Choice]) -> int:
    return len(choices) + sum(len(c) for c in choices if type(c) is str or type(c) is bytes) // 2
