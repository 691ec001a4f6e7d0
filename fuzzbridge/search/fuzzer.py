"""Decides what to try next. An engine calls `step` until SliceOver is raised."""

from collections.abc import Iterator
from random import Random

from fuzzbridge.bridge import examples
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.choices import tape
from fuzzbridge.choices.domains import Integers
from fuzzbridge.choices.suggestions import suggested
from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.instrumenter import Instrumenter
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.dictionary import Dictionary
from fuzzbridge.mutate.generation import Generation
from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.comparison_stage import ComparisonStage
from fuzzbridge.search.crash_filter import CrashFilter
from fuzzbridge.search.exhaustion import Enumeration
from fuzzbridge.search.feedback import Feedback
from fuzzbridge.search.hill_climbing import HillClimbingStage
from fuzzbridge.search.objective import Objective
from fuzzbridge.search.plan import Link, Plan, Reach
from fuzzbridge.search.runner import Runner
from fuzzbridge.search.scheduler import CorpusEntry

_BURST = 32
_WANDERS = 3
_OPENING_STEPS = 100
_HINTS_PER_STUDY = 24
_LONGEST_SWEEP = 4096
_STEPS_PER_DISCOVERY = 64
_MOST_ADOPTED = 4096


class Fuzzer:
    def __init__(self, executor: Executor, plan: Plan, link: Link) -> None:
        self._executor, self._plan = executor, plan
        self._dictionary = Dictionary()
        self._fresh = Generation(Random(plan.seed), self._dictionary)
        self.context = MutationContext(self._fresh, executor.generate)
        instrumenter = Instrumenter(
            self._dictionary.learn, enabled=plan.reach is Reach.INSTRUMENTED
        )
        self.runner = Runner(executor, instrumenter, plan, link)
        self._objective = Objective(self.runner, plan, link)
        crash_filter = CrashFilter(plan, self.context.random, self.runner)
        self.feedback = Feedback(self.runner, self._objective, crash_filter, self.context)
        self._comparison_stage = ComparisonStage(self.context, self.feedback)
        self._hill_climbing = HillClimbingStage(self.context, self.feedback, self._comparison_stage)
        self._enumeration = Enumeration()
        self._enumeration.abandoned = bool(plan.fatal)
        self._steps = 0
        self._is_blind = plan.engine == "blind" or plan.reach is Reach.HYPOTHESIS
        self._adopted: dict[bytes, Parent | None] = {}

    def start(self) -> None:
        """Run what is known before searching: urgent inputs, examples, then the corpus."""
        plan, feedback, runner = self._plan, self.feedback, self.runner
        own = examples.gather(self._executor.state, plan.samples if plan.opening else [])
        self._objective.excused = {tape.encode(choices) for choices in own.excused}
        runner.start_clock()
        if not self._is_blind:
            for value in (*plan.words, *suggested()):
                self._dictionary.add(value)
            for urgent in plan.urgent:
                feedback.offer(tape.decode(urgent))
            if plan.opening:
                runner.progress.remarks += own.remarks
                for choices in own.inputs:
                    feedback.offer(choices)
            # The first run imports and fills caches; only then can code be discovered.
            feedback.offer([], stored=bool(plan.inputs))
            feedback.offer_discovering([])
            for stored in plan.inputs:
                feedback.offer(tape.decode(stored), stored=True)
            if plan.opening:
                for choices in self._sweep():
                    feedback.offer(choices)
        runner.progress.replayed = not self._is_blind
        runner.end = min(runner.end, runner.seconds + plan.seconds)

    def summarize(self) -> None:
        progress, coverage = self.runner.progress, self.feedback.coverage
        progress.coverage, progress.singletons = coverage.branches, coverage.singletons

    def step(self) -> None:
        """Try a few dozen inputs."""
        self._steps += 1
        feedback, roll = self.feedback, self.context.random()
        if self._is_blind:
            self._try_blindly()
            return
        while self.runner.shared:
            feedback.offer(tape.decode(self.runner.shared.pop()), stored=True)
        if not self._enumeration.abandoned and self._steps % 2:
            self._enumerate()
        elif feedback.unstudied and roll < 0.5:
            self._study_entry(feedback.unstudied.pop())
        elif feedback.lesser and roll < 0.2:
            self._study_entry(feedback.lesser.pop())
        elif roll < 0.35 and self._hill_climbing.climb():
            pass
        elif roll > 1 - self._share_of_fresh() or not feedback.scheduler.entries:
            self._start_afresh()
        elif parent := feedback.parent_of(feedback.scheduler.pick()):
            if self._steps % _STEPS_PER_DISCOVERY == 0:
                feedback.offer_discovering(mutate(self.context, parent))
            if self.context.random() < self._share_of_fresh():
                self._wander(parent)
            else:
                self._burst(parent, _BURST)

    def mutant_of(self, data: bytes, *, keep: bool) -> list[Choice]:
        """For libFuzzer, which chooses the parent. With `keep`, its reasons count as a gain."""
        if data not in self._adopted:
            if len(self._adopted) > _MOST_ADOPTED:
                self._adopted.clear()
            parent = self._adopted[data] = self.feedback.offer_traced(tape.decode(data))
            if keep and parent is not None:
                self.runner.keep(parent.choices)
        parent = self._adopted[data]
        return tape.decode(data)[:-1] if parent is None else mutate(self.context, parent)

    def _share_of_fresh(self) -> float:
        return 0.3 if self._steps < _OPENING_STEPS else 0.12

    def _burst(self, parent: Parent, count: int) -> None:
        context, offer = self.context, self.feedback.offer
        for _ in range(count):
            offer(mutate(context, parent))

    def _start_afresh(self) -> None:
        """Coverage gives no reward for large numbers or odd text, so new ones must keep coming."""
        context, feedback = self.context, self.feedback
        prefix: list[Choice] = []
        if feedback.scheduler.entries and context.random() < 0.3:
            choices = feedback.scheduler.pick().choices
            prefix = choices[: int(context.random() * len(choices))]
        if self._steps < _OPENING_STEPS or context.random() < 0.4:
            feedback.offer_invented(
                self._fresh.long_inventor(int(32 * 8 ** context.random())), prefix
            )
        invent = self._fresh.inventor(int(8 * 16 ** (context.random() ** 2)))
        if (record := feedback.offer_invented(invent, prefix)) is not None:
            self._burst(Parent(record), _BURST // 2)

    def _wander(self, parent: Parent) -> None:
        """Go on from mutants that showed nothing new: some goals take two steps at once."""
        for _ in range(_WANDERS):
            mutant = self._comparison_stage.offer_repaired(parent, mutate(self.context, parent))
        if mutant is not None:
            self._comparison_stage.study(mutant, _HINTS_PER_STUDY // 3)
            self._burst(mutant, _BURST // 2)

    def _study_entry(self, entry: CorpusEntry) -> None:
        if not entry.is_retired and entry.parent is not None:
            share = min(1, 2 * self.feedback.scheduler.usual_cost / entry.cost)
            self._comparison_stage.study(entry.parent, 1 + int(share * _HINTS_PER_STUDY))
            self._burst(entry.parent, 1 + int(share * _BURST / 2))

    def _enumerate(self) -> None:
        enumeration = self._enumeration
        for _ in range(_BURST):
            self.feedback.offer_invented(enumeration.invent)
            enumeration.advance()
            if enumeration.complete:
                self.runner.progress.exhausted = True
                self.runner.report()
            if enumeration.abandoned:
                return

    def _sweep(self) -> Iterator[list[Choice]]:
        """Each element of each sample in the simplest input, such as a covering array's rows."""
        if (record := self._executor.outline([])) is None:
            if b"" in self._plan.fatal:
                return
            record = self.runner.record([])[0]
        for at, domain in enumerate(record.domains):
            if isinstance(domain, Integers) and domain.role == "index":
                assert domain.low is not None and domain.high is not None
                for index in range(domain.low + 1, domain.high + 1)[:_LONGEST_SWEEP]:
                    yield [*record.choices[:at], index, *record.choices[at + 1 :]]

    def _try_blindly(self) -> None:
        if self._plan.reach is Reach.HYPOTHESIS:
            record, outcome = self.runner.generate_plainly(self._fresh.generator)
        else:
            record, outcome = self.runner.record([], self._fresh.inventor(1000))
        if outcome is not None and outcome is not REJECTED:
            self._objective.consider(record.choices, outcome)
