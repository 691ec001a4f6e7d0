"""Shrinks a failure: our passes and Hypothesis's shrinker take turns until neither gains."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from fuzzbridge.choices import tape
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.clock import clock
from fuzzbridge.shrink.shrinker import shrink, sort_key

# Confirming a gain costs dozens of quick executions, so gains are gathered for a while.
_REPORT_EXECUTIONS = 200
_REPORT_SECONDS = 0.2
# Hypothesis's shrinker takes quadratic time or worse, so beyond these sizes it is left out.
_HYPOTHESIS_CHOICES = 500
_HYPOTHESIS_CHARACTERS = 200


class _Unconfirmed(Exception):
    """Hypothesis's own path did not repeat a gain."""


class Runners(NamedTuple):
    """The ways to run the test. Each tells only of inputs that show the bug."""

    record: Callable[[list[Choice]], Record | None]
    """Through the decoder."""
    confirm: Callable[[list[Choice]], bool]
    """On Hypothesis's own path."""
    shrink: Callable[[list[Choice], Callable[[list[Choice]], None]], object]
    """Hypothesis's shrinker, which tells its second argument of each such input."""


def minimize(
    runners: Runners,
    choices: Sequence[Choice],
    *,
    before: Callable[[list[Choice]], bool],
    on_gain: Callable[[list[Choice]], None],
) -> list[Choice]:
    """The simplest choices found that show the bug.

    `before` sees each candidate before the test runs on it, and may refuse it or raise to end the
    search. `on_gain` hears only of choices that failed on Hypothesis's own path. If `before` raises
    while a gain is waiting, the test runs once more to confirm it, whatever `before` then says.
    """
    return _Minimizer(runners, before, on_gain).run(list(choices))


class _Minimizer:
    def __init__(
        self,
        runners: Runners,
        before: Callable[[list[Choice]], bool],
        on_gain: Callable[[list[Choice]], None],
    ) -> None:
        self._runners = runners
        self._before, self._on_gain = before, on_gain
        self._best = Record()
        self._waiting: Record | None = None
        self._executions = 0
        self._reported_at = clock()
        self._is_wary = False
        """Whether the two paths have disagreed, so that no gain is built on unconfirmed."""

    def run(self, choices: list[Choice]) -> list[Choice]:
        self._best = self._record(choices) or Record.bare(choices)
        if tape.encode(self._best.choices) != tape.encode(choices):
            # Tidier than what was given, but no more to be trusted than any other gain.
            self._waiting, self._best = self._best, Record.bare(choices)
        while True:
            self._run_passes()
            settled = self._best
            if _suits_hypothesis(settled.choices):
                self._runners.shrink(settled.choices, self._consider)
            if self._best is settled:
                return settled.choices

    def _run_passes(self) -> None:
        try:
            shrink(self._waiting or self._best, self._attempt, on_gain=self._hold)
            self._report()
        except _Unconfirmed:
            was_wary, self._is_wary = self._is_wary, True
            if not was_wary:
                self._run_passes()
        except BaseException:
            if record := self._waiting:
                with suppress(BaseException):
                    self._before(record.choices)
                if self._runners.confirm(record.choices):
                    self._accept(record)
            raise

    def _attempt(self, candidate: list[Choice]) -> Record | None:
        self._executions += 1
        if self._waiting and (
            self._executions >= _REPORT_EXECUTIONS or clock() - self._reported_at >= _REPORT_SECONDS
        ):
            self._report()
        record = self._record(candidate)
        if record and self._is_wary:
            is_gain = sort_key(record) < sort_key(self._best)
            return record if is_gain and self._confirm(record) else None
        return record

    def _hold(self, record: Record) -> None:
        if self._is_wary:
            self._accept(record)
        else:
            self._waiting = record

    def _report(self) -> None:
        if record := self._waiting:
            if not self._confirm(record):
                self._waiting = None
                raise _Unconfirmed
            self._accept(record)

    def _consider(self, used: list[Choice]) -> None:
        if len(used) <= len(self._best.choices):
            record = self._record(used)
            if record is None or tape.encode(record.choices) != tape.encode(used):
                record = Record.bare(used)
            is_new = tape.encode(used) != tape.encode(self._best.choices)
            if is_new and sort_key(record) < sort_key(self._best):
                self._accept(record)

    def _accept(self, record: Record) -> None:
        self._best, self._waiting = record, None
        self._on_gain(record.choices)
        self._executions, self._reported_at = 0, clock()

    def _record(self, candidate: list[Choice]) -> Record | None:
        return self._runners.record(candidate) if self._before(candidate) else None

    def _confirm(self, record: Record) -> bool:
        return self._before(record.choices) and self._runners.confirm(record.choices)


def _suits_hypothesis(choices: list[Choice]) -> bool:
    characters = sum(len(choice) for choice in choices if isinstance(choice, str | bytes))
    return len(choices) <= _HYPOTHESIS_CHOICES and characters <= _HYPOTHESIS_CHARACTERS
