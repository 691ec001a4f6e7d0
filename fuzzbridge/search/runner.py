"""Runs inputs one at a time: publishes each, reads its counters, and keeps the accounts."""

import math
from collections.abc import Callable
from marshal import dumps
from random import Random

from fuzzbridge import limits
from fuzzbridge.bridge import examples, reference
from fuzzbridge.bridge.executor import Executor, Invent
from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import MARSHAL_VERSION
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.clock import clock
from fuzzbridge.instrument import operands
from fuzzbridge.instrument.instrumenter import Instrumenter
from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.search.plan import Link, Plan, Progress, SliceOver, is_spent

_REPORT_INTERVAL = 0.2


class Runner:
    def __init__(
        self, executor: Executor, instrumenter: Instrumenter, plan: Plan, link: Link
    ) -> None:
        self.executor, self.instrumenter, self._link = executor, instrumenter, link
        self._counters, self._current = instrumenter.counters, link.current
        self._memory = link.current.memory
        self._runs = math.inf if plan.runs is None else plan.runs
        self.is_timed = plan.runs is None
        """Otherwise the clock must decide nothing, so that a seed repeats the run."""
        self.progress = Progress()
        self.shared: list[bytes] = []
        """Tapes from other workers, waiting to be run."""
        self.before_report: Callable[[], None] = lambda: None
        self._clock = clock
        self._started = self._next_report = self._clock()
        self.end = math.inf
        """The value of `seconds` at which the slice is over."""

    @property
    def seconds(self) -> float:
        return self._clock() - self._started

    def start_clock(self) -> None:
        self._started = self._clock()
        self._next_report = self._started + _REPORT_INTERVAL

    def run(self, choices: list[Choice]) -> BaseException | None:
        """The quick way. This is the hot path, so it repeats a little of `_begin`."""
        executor, progress, counters = self.executor, self.progress, self._counters
        if self._clock() > self._next_report or executor.executions >= self._runs:
            self.report()
        progress.attempts += 1
        published = dumps((progress.attempts, executor.executions, choices), MARSHAL_VERSION)
        if len(published) > limits.INPUT_BYTES and is_oversized(choices):
            progress.rejected += 1
            return REJECTED
        self._memory[: len(published)] = published
        try:
            self._current.log(published)
        except ValueError:
            self._current.turn_page(published)
        progress.choices += len(choices)
        counters.live[:] = counters.zeros
        outcome = executor.run(choices)
        if outcome is REJECTED:
            progress.rejected += 1
        return outcome

    def record(
        self, choices: list[Choice], invent: Invent | None = None
    ) -> tuple[Record, BaseException | None]:
        self._begin(None if invent else choices)
        journal = self._current.journal if invent else None
        return self._end(*self.executor.record(choices, invent=invent, journal=journal))

    def trace(self, choices: list[Choice]) -> tuple[Record, BaseException | None, list[Comparison]]:
        self._begin(choices)
        with self.instrumenter.tracing():
            record, outcome = self.executor.record(choices)
        return *self._end(record, outcome), operands.take_comparisons()

    def probe(
        self, choices: list[Choice], site: int
    ) -> tuple[BaseException | None, list[Comparison]]:
        """A quicker trace, of one site. Call it inside `instrumenter.tracing()`."""
        operands.log.clear()
        return self.run(choices), operands.take_comparisons(site)

    def discover(self, choices: list[Choice]) -> BaseException | None:
        """Run an input, and look out for files that it uses."""
        self._begin(choices)
        with self.instrumenter.discovering():
            record, outcome = self.executor.record(choices)
        return self._end(record, outcome)[1]

    def generate_plainly(self, generator: Random) -> tuple[Record, BaseException | None]:
        """Leave it all to Hypothesis."""
        self._begin(None)
        self.executor.executions += 1
        data = examples.random_data(generator, self._current.journal)
        choices, outcome = reference.execute_on(self.executor.state, data)
        return self._end(Record(choices), outcome)

    def finish_soon(self) -> None:
        """End the time slice before the next input."""
        self.end = self._next_report = 0.0

    def keep(self, choices: list[Choice]) -> None:
        """Add an input to the corpus before the next one runs, which may kill this process."""
        self.progress.inputs.append(tape.encode(choices))
        self._next_report = 0.0

    def running(self) -> list[Choice]:
        """Call it during an execution."""
        running = self._current.read()
        return running.choices if running else []

    def counts(self) -> bytes:
        return self._counters.live.tobytes()

    def is_tripped(self) -> bool:
        return self._counters.is_tripped()

    def instrument(self) -> bool:
        """Instrument what has newly run. Says whether there was any."""
        # The time that this takes must not be held against the input.
        self._current.clear()
        return self.instrumenter.update()

    def report(self) -> None:
        """Tell the coordinator how things stand. Raises SliceOver when the slice is over."""
        progress = self.flush()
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
            progress.inputs, progress.remarks = [], []
        return progress

    def _begin(self, choices: list[Choice] | None) -> None:
        if self._clock() > self._next_report or self.executor.executions >= self._runs:
            self.report()
        self.progress.attempts += 1
        self._current.publish(choices, self.executor.executions)
        self._counters.live[:] = self._counters.zeros

    def _end(
        self, record: Record, outcome: BaseException | None
    ) -> tuple[Record, BaseException | None]:
        self.progress.choices += len(record.choices)
        self.progress.rejected += outcome is REJECTED
        return record, outcome


def is_oversized(choices: list[Choice]) -> bool:
    return len(tape.encode(choices)) > limits.INPUT_BYTES
