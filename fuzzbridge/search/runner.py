"""Runs inputs one at a time: publishes each, reads its counters, and keeps the accounts."""

import math
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, nullcontext
from marshal import dumps
from random import Random
from typing import Any

from fuzzbridge import limits
from fuzzbridge.bridge import examples, lambdas, reference
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.bridge.symbolic import Explorer
from fuzzbridge.checks.refusals import ON_REFUSAL
from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import MARSHAL_VERSION
from fuzzbridge.choices.dissection import assemble
from fuzzbridge.choices.domains import Binaries
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.clock import clock
from fuzzbridge.instrument.counters import CAPACITY, hits
from fuzzbridge.instrument.instrumenter import Instrumenter
from fuzzbridge.instrument.operands import Trace
from fuzzbridge.mutate.dictionary import Dictionary
from fuzzbridge.search.plan import Link, Plan, Progress, Reach, SliceOver, is_spent
from fuzzbridge.search.size_limit import SizeLimit
from fuzzbridge.search.steering import Steering
from fuzzbridge.search.trial import Execution, Trial

_REPORT_INTERVAL = 0.2
_FIRST_VALID = 1.0
_INPUT_BYTES = limits.INPUT_BYTES
_ALL_BYTES = Binaries(0, limits.INPUT_BYTES)
# What trials are taken to cost where the clock must decide nothing.
_PLAIN_SECONDS, _WATCHED_SECONDS, _HYPOTHESIS_SECONDS = 2e-5, 8e-5, 6e-4


class Runner:
    def __init__(self, executor: Executor, plan: Plan, link: Link) -> None:
        self.executor, self._link, self.dictionary = executor, link, Dictionary()
        self.instrumenter = Instrumenter(
            self.dictionary.learn,
            enabled=plan.reach is Reach.INSTRUMENTED,
            aims=plan.aims,
            test_file=executor.test_file,
        )
        self._counters, self._current = self.instrumenter.counters, link.current
        self._memory = link.current.memory
        self._runs = math.inf if plan.runs is None else plan.runs
        self.is_timed = plan.runs is None
        """Otherwise the clock must decide nothing, so that a seed repeats the run."""
        self.plan = plan
        self.progress = Progress()
        self.shared: list[bytes] = []
        """Tapes from other workers, waiting to be run."""
        self.before_report: Callable[[], None] = lambda: None
        self._clock = clock
        self._started = self._next_report = self._clock()
        self.end = math.inf
        """The value of `seconds` at which the slice is over."""
        self.spent = 0.0
        """The `effort` as the last trial began."""
        self.dull: Container[bytes] = ()
        """Counts that are known to show nothing. Without any, each trial is one execution."""
        self.size_limit, self.steering = SizeLimit(), Steering(link.root)
        self.until = 0.0
        """The `effort` at which a burst is interrupted."""
        self._trace: Trace | None = None
        self._observed: Any = None
        executor.observe = self._observe
        listeners = getattr(executor.state.test, ON_REFUSAL, None)
        if listeners is not None and plan.reach is Reach.INSTRUMENTED:
            listeners[:] = [self.instrumenter.refusal_counter()]

    @contextmanager
    def instrumenting(self) -> Iterator[None]:
        """Enter it inside `executor.active()`."""
        with self.instrumenter, lambdas.described_by(self.instrumenter.plain_code):
            yield

    @property
    def seconds(self) -> float:
        return self._clock() - self._started

    def effort(self) -> float:
        """Seconds from some moment, or an estimate of them."""
        if self.is_timed:
            self.spent = self._clock()
        return self.spent

    def start_clock(self) -> None:
        self._started = self._clock()
        self._next_report = self._started + _REPORT_INTERVAL

    def execute(self, trial: Trial) -> Execution:
        executor = self.executor
        if (now := self._clock()) > self._next_report or executor.executions >= self._runs:
            self.report()
        self._observed = None
        self.spent = now if self.is_timed else self.spent + _PLAIN_SECONDS
        if trial.traced or self._trace is not None:
            self._set_tracing(trial.traced)
        is_plain = not trial.recorded and trial.invent is None
        execution = self._run(trial) if is_plain else self._record(trial)
        if execution is None:
            return Execution(REJECTED, self._counters.zeros)
        if execution.outcome is REJECTED:
            self.progress.rejected += 1
        if trial.traced:
            execution.trace = self._trace = Trace(self.instrumenter.constants)
        if self._observed is not None:
            execution.observed = self._observed
        return execution

    def _run(self, trial: Trial) -> Execution | None:
        """The hot path. While a burst's inputs show nothing, it goes on without a word.

        None is for an input that is too large as yet.
        """
        executor, progress, current, choices = (
            self.executor,
            self.progress,
            self._current,
            trial.choices,
        )
        memory, live, zeros = self._memory, self._counters.live, self._counters.zeros
        limit, is_harness = self.size_limit, executor.harness is not None
        while True:
            if is_harness:
                choices = assemble(choices)
            progress.attempts += 1
            published = dumps((progress.attempts, executor.executions, choices), MARSHAL_VERSION)
            if (size := len(published)) > _INPUT_BYTES and is_oversized(choices):
                return Execution(REJECTED, zeros)
            if (is_large := size > limit.proven) and not limit.allows(size):
                progress.attempts -= 1
                return None
            memory[:size] = published
            try:
                current.log(published)
            except ValueError:
                current.turn_page(published)
            progress.choices += len(choices)
            live[:] = zeros
            outcome, counts = executor.run(choices), live.tobytes()
            if is_large:
                limit.note(size, self._clock() - self.spent, self.seconds, progress.attempts)
            if (
                not trial.left
                or counts not in self.dull
                or outcome is not None
                or self._observed is not None
                or not hits.startswith(self._counters.quiet, CAPACITY)
                or (now := self._clock()) > self._next_report
                or executor.executions >= self._runs
            ):
                return Execution(outcome, counts)
            self.spent = now if self.is_timed else self.spent + _PLAIN_SECONDS
            if self.spent > self.until:
                return Execution(outcome, counts)
            trial.left -= 1
            choices = trial.choices = trial.another()

    def _set_tracing(self, on: bool) -> None:
        if self._trace is not None:
            self._trace.release()
            self._trace = None
        self.instrumenter.trace(on)
        self.spent += _WATCHED_SECONDS * (on and not self.is_timed)

    def _record(self, trial: Trial) -> Execution:
        executor, current, invent = self.executor, self._current, trial.invent
        self.progress.attempts += 1
        self._counters.live[:] = self._counters.zeros
        if isinstance(invent, Explorer):
            current.begin_stage()
            invent.run(executor.state)
            return Execution(REJECTED, self._counters.zeros)
        choices = assemble(trial.choices)
        if executor.harness is not None and callable(invent):
            # Its bytes must all be there before it consumes any.
            more = executor.generate(None, invent) or []
            choices, invent = [b"".join(map(_ALL_BYTES.bend, choices + more))], None
        current.publish(None if invent else choices, executor.executions)
        if isinstance(invent, Random):
            executor.executions += 1
            data = examples.random_data(invent, current.journal)
            choices, outcome = reference.execute_on(executor.state, data)
            record, seconds = Record.bare(choices), _HYPOTHESIS_SECONDS
        else:
            journal, seconds = invent and current.journal, _WATCHED_SECONDS
            with self.instrumenter.discovering() if trial.discovers else nullcontext():
                if executor.harness is None:
                    record, outcome = executor.record(choices, invent=invent, journal=journal)
                else:
                    record, outcome = executor.dissect(choices, self.progress.attempts)
        self.spent += seconds * (not self.is_timed)
        self.progress.choices += len(record.choices)
        execution = Execution(outcome, self._counters.live.tobytes())
        execution.record = record
        return execution

    @contextmanager
    def off_input(self) -> Iterator[None]:
        """For the user's code when it runs on no input."""
        self._set_tracing(False)
        self._current.begin_stage()
        try:
            yield
        finally:
            self._current.clear()

    def _observe(self, events: dict[str, Any], scores: dict[str, float]) -> None:
        self._observed = events.copy(), scores.copy()

    def finish_soon(self) -> None:
        """End the time slice before the next input."""
        self.end = self._next_report = 0.0

    def report_soon(self) -> None:
        self._next_report = 0.0

    def is_tripped(self) -> bool:
        return self._counters.is_tripped()

    def instrument(self) -> bool:
        """Instrument what has newly run. Says whether there was any."""
        # The time that this takes must not be held against the input.
        self._current.clear()
        if has_woken := self.instrumenter.update():
            self.steering.follow(self.instrumenter)
        return has_woken

    def report(self) -> None:
        """Tell the coordinator how things stand. Raises SliceOver when the slice is over."""
        progress = self.flush()
        if self.plan.opening and progress.attempts == progress.rejected and self.is_timed:
            # In a large suite, this may be the target's only turn.
            self.end = max(self.end, min(progress.seconds + _FIRST_VALID / 20, _FIRST_VALID))
        if (
            progress.seconds >= self.end
            or progress.exhausted
            or is_spent(self._runs, progress.executions, progress.attempts)
        ):
            raise SliceOver
        self._next_report = min(self._clock() + _REPORT_INTERVAL, self._started + self.end)

    def flush(self) -> Progress:
        self._current.clear()
        progress = self.progress
        progress.seconds = self.seconds
        progress.executions, progress.steps = self.executor.executions, self.executor.steps
        self.before_report()
        try:
            self.shared += self._link.report(progress)
        finally:
            vars(progress).update(vars(progress.totals()))
        return progress


def is_oversized(choices: list[Choice]) -> bool:
    return len(tape.encode(assemble(choices))) > limits.INPUT_BYTES
