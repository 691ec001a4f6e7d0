"""One target's search. A driver runs `tell(runner.execute(ask()))` until SliceOver is raised."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from random import Random
from typing import NoReturn

from fuzzbridge.bridge import examples
from fuzzbridge.choices import tape
from fuzzbridge.choices.dissection import assemble
from fuzzbridge.choices.domains import Integers
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.suggestions import suggested
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.generation import Generation
from fuzzbridge.search.admission import Admission
from fuzzbridge.search.corpus import Corpus
from fuzzbridge.search.crash_filter import CrashFilter
from fuzzbridge.search.feedbacks.branches import Branches
from fuzzbridge.search.objective import FailureSink
from fuzzbridge.search.plan import Plan, Reach
from fuzzbridge.search.population import Population
from fuzzbridge.search.runner import Runner
from fuzzbridge.search.stages import STAGES
from fuzzbridge.search.survey import Survey
from fuzzbridge.search.trial import Execution, Trial, Trials
from fuzzbridge.search.watcher import Watcher

_LARGE_CORPUS = 300
_LONGEST_SWEEP = 4096
_SECONDS_PER_STORE = 5.0


class Fuzzer:
    def __init__(self, runner: Runner, objective: FailureSink, plan: Plan) -> None:
        self.runner, self._objective, self._plan = runner, objective, plan
        generation = Generation(Random(plan.seed), runner.dictionary)
        self.context = MutationContext(generation, runner.executor.generate)
        self.corpus = Corpus(runner.instrumenter, self.context, runner.steering)
        self._filter = CrashFilter(plan, self.context.random, runner)
        self.survey = Survey(self.corpus, runner)
        self._admission = Admission(self.corpus, runner, objective, self.survey)
        self._main = Population(self._admission, self.context, STAGES)
        self.stages = self._main.stages
        """A driver may change them before its first `ask`."""
        self.may_restart = True
        self._runs_bursts = False
        self._watcher: Watcher | None = None
        self._admission.admits_rejected = self._filter.any
        self._next_store = _SECONDS_PER_STORE
        is_blind = plan.engine == "blind" or plan.reach is Reach.HYPOTHESIS
        self._trials = self._try_blindly() if is_blind else self._search()
        self._asked: Trial | None = None

    def show_to(self, watcher: Watcher) -> None:
        self._watcher, self._admission.on_entry = watcher, watcher.note_entry

    def ask(self) -> Trial:
        if self._asked is None:
            self._asked = next(self._trials)
        return self._asked

    def tell(self, execution: Execution) -> None:
        self._asked = self._trials.send(execution)

    def run(self) -> NoReturn:
        """Our own driver. Nobody else need see each input, so dull ones run in bursts."""
        self._runs_bursts = not self._filter.any
        trial, execute, send = self.ask(), self.runner.execute, self._trials.send
        while True:
            trial = send(execute(trial))

    def take_in(self, trial: Trial, *, stored: bool = False) -> Execution:
        """Run an input out of turn, with the repeats that it calls for. Returns the last."""
        execution = self.runner.execute(trial)
        repeats = self._admission.consider(trial, execution, stored=stored)
        with suppress(StopIteration):
            trial = next(repeats)
            while True:
                trial = repeats.send(execution := self.runner.execute(trial))
        return execution

    def summarize(self, *, is_last: bool = False) -> None:
        """Bring the runner's progress up to date, with the inputs to be stored."""
        progress, corpus = self.runner.progress, self.corpus
        branches = corpus.feedback(Branches)
        progress.coverage = len(branches.best) if branches else 0
        progress.singletons, progress.news = corpus.coverage.singletons, corpus.news
        if is_due := self.runner.is_timed and progress.seconds > self._next_store:
            self._next_store = 1.25 * progress.seconds + _SECONDS_PER_STORE
        progress.inputs += map(tape.encode, corpus.take_unstored(all_of_them=is_last or is_due))
        if self._watcher is not None and (is_last or self._watcher.is_due()):
            progress.insight = self._watcher.take(self.survey.counters())
        if is_last and self._plan.tidies and progress.replayed:
            progress.held = list(map(tape.encode, corpus.held()))

    def _search(self) -> Trials:
        yield from self._open()
        runner, corpus, crash_filter, main = self.runner, self.corpus, self._filter, self._main
        if runner.is_timed:
            runner.size_limit.start()
        restarts, owed = self._restarts(), 0.0
        while True:
            while runner.shared:
                yield from self._offer_stored(runner.shared.pop())
            added, effort = corpus.added, main.effort
            yield from self._turn_of(main)
            if crash_filter.any and corpus.added > added:
                # The next input may well kill this process.
                runner.report_soon()
            if self._watcher is not None and main.last and self._watcher.glance(main.last[1]):
                trial, execution = main.last
                yield from self._show(self._watcher, (execution.record or trial).choices)
            if self._wants_restarts():
                owed += main.effort - effort
                while owed > 0:
                    effort = runner.effort()
                    yield from next(restarts)
                    owed -= runner.effort() - effort + 1e-5

    def _turn_of(self, population: Population) -> Trials:
        if self._runs_bursts:
            self.runner.dull = population.corpus.coverage.dull
        return population.take_turn(self._filter)

    def _wants_restarts(self) -> bool:
        """A shallow corpus holds no dead end, and a large one would take long to find again."""
        fits = not self.corpus.is_shallow and len(self.corpus.scheduler.entries) < _LARGE_CORPUS
        return self.may_restart and fits and self._main.is_stalled() and not self._filter.any

    def _restarts(self) -> Iterator[Trials]:
        """Searches from nothing, one after another, a turn at a time.

        The first input to reach a place may be a dead end, and no later one is new there.
        """
        for count in itertools.count(1):
            context = MutationContext(self.context.fresh, self.context.generate)
            corpus = Corpus(self.runner.instrumenter, context, self.runner.steering)
            admission = Admission(corpus, self.runner, self._objective, self.survey)
            admission.has_seen_test = True
            kinds = (type(stage) for stage in self.stages if stage.is_repeatable)
            side, arrivals = Population(admission, context, kinds), corpus.queue()
            # Most are short, and now and then one is twice as patient as any before.
            while not side.is_stalled(patience=count & -count):
                yield self._turn_of(side)
                while arrivals:
                    yield self._offer(Trial(arrivals.pop()[2].choices, traced=True))

    def _show(self, watcher: Watcher, choices: list[Choice]) -> Trials:
        if (trial := self._filter.vet(Trial(choices, recorded=True))) is not None:
            execution = yield trial
            self._admission.passes(trial, execution)
            record = execution.record if execution.outcome is None else None
            if record is not None and (error := watcher.describe(record)) is not None:
                self._objective.consider(assemble(record.choices), error, watched=True)

    def _trace_failure(self, choices: list[Choice]) -> Trials:
        trial, is_new = Trial(choices, recorded=True, discovers=True), True
        while is_new:
            self._admission.passes(trial, (yield trial))
            is_new = self.runner.instrument()

    def _open(self) -> Trials:
        """Run what is known before searching: urgent inputs, examples, then the corpus."""
        plan, runner = self._plan, self.runner
        own = self._start()
        for value in (*plan.words, *suggested()):
            runner.dictionary.add(value)
        yield from self._offer_all(map(tape.decode, plan.urgent))
        if plan.opening:
            runner.progress.remarks += own.remarks
            yield from self._offer_all(own.inputs)
        # The first run imports and fills caches; only then can code be discovered.
        yield from self._offer(Trial([]), stored=bool(plan.inputs))
        yield from self._offer(Trial([], recorded=True, discovers=True), stored=bool(plan.inputs))
        for saved in plan.inputs:
            yield from self._offer_stored(saved)
        if plan.opening:
            if (record := runner.executor.outline([])) is None and b"" not in plan.fatal:
                execution = yield (trial := Trial([], recorded=True))
                record = execution.record if self._admission.passes(trial, execution) else None
            yield from self._offer_all(_sweep(record) if record else ())
        for choices in plan.failing:
            yield from self._trace_failure(choices)
        runner.progress.replayed = True
        runner.end = min(runner.end, runner.seconds + plan.seconds)
        runner.report_soon()

    def _start(self) -> examples.Examples:
        plan = self._plan
        own = examples.gather(self.runner.executor.state, plan.samples if plan.opening else [])
        self._objective.excused = {tape.encode(choices) for choices in own.excused}
        self.runner.start_clock()
        return own

    def _offer(self, trial: Trial, *, stored: bool = False) -> Trials:
        if (vetted := self._filter.vet(trial)) is not None:
            yield from self._admission.consider(vetted, (yield vetted), stored=stored)

    def _offer_all(self, inputs: Iterable[list[Choice]]) -> Trials:
        for choices in inputs:
            yield from self._offer(Trial(choices))

    def _offer_stored(self, saved: bytes) -> Trials:
        """Tracing gives it back the features for which it was stored."""
        # Recording takes another worker's input past the limit of size.
        trial = Trial(tape.decode(saved), traced=True, recorded=self.runner.progress.replayed)
        return self._offer(trial, stored=True)

    def _try_blindly(self) -> Trials:
        self._start()
        runner, fresh = self.runner, self.context.fresh
        runner.end = min(runner.end, self._plan.seconds)
        is_plain = self._plan.reach is Reach.HYPOTHESIS
        while True:
            trial = Trial([], invent=fresh.generator if is_plain else fresh.inventor(1000))
            self._admission.passes(trial, (yield trial))


def _sweep(record: Record) -> Iterator[list[Choice]]:
    """Each element of each sample in the simplest input, such as a covering array's rows."""
    for at, domain in enumerate(record.domains):
        if isinstance(domain, Integers) and domain.role == "index":
            assert domain.low is not None and domain.high is not None
            for index in range(domain.low + 1, domain.high + 1)[:_LONGEST_SWEEP]:
                yield [*record.choices[:at], index, *record.choices[at + 1 :]]
