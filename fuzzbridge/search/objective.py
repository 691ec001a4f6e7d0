"""Decides which failures of a search are worth a report: new bugs, and new variants of one."""

import contextlib
from dataclasses import replace
from typing import Protocol

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.outcomes import REJECTED, fails
from fuzzbridge.choices import tape
from fuzzbridge.choices.dissection import assemble, is_dissected
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import InternalError
from fuzzbridge.findings import diagnosis
from fuzzbridge.findings.finding import Call
from fuzzbridge.findings.values.shape import shape
from fuzzbridge.search.plan import Found, Link, Plan, SliceOver
from fuzzbridge.search.runner import Runner, is_oversized
from fuzzbridge.search.trial import Trial
from fuzzbridge.shrink.shrinker import shrink

_ATTEMPTS_PER_VARIANT = 400
_FIRST_PAUSE, _LONGEST_PAUSE = 8, 60
"""The executions of search between two looks for a variant, for each that a look took."""


class _Enough(Exception):
    pass


class FailureSink(Protocol):
    excused: set[bytes]
    """The tapes of examples that are marked as expected to fail."""

    def consider(self, choices: list[Choice], error: BaseException, *, watched: bool) -> None: ...


class Objective:
    def __init__(self, runner: Runner, plan: Plan, link: Link) -> None:
        self._runner, self._plan, self._link = runner, plan, link
        self._state = runner.executor.state
        self.excused: set[bytes] = set()
        self._identify = diagnosis.Identifier(link.root)
        self._next_look: dict[str, int] = {}
        self._pause = _FIRST_PAUSE

    def consider(
        self, choices: list[Choice], error: BaseException, *, watched: bool = False
    ) -> None:
        """Raises SliceOver after a report, so that the bug is confirmed and shrunk at once.

        A `watched` execution ran under tracing, which may itself be why it failed.
        """
        plan, attempts, seconds = self._plan, self._runner.progress.attempts, self._runner.seconds
        follows_failure, self._link.has_failed = self._link.has_failed, True
        identities = self._identify(error)
        if any(identity not in plan.shapes for identity in identities):
            failure = diagnosis.diagnose(error, self._link.root)[0]
            execution = self._runner.executor.executions
            found = Found(failure, choices, Call(), seconds, execution, follows_failure)
            self._report_new(found, error, watched)
            return
        for identity in identities if not plan.wary else ():
            if identity not in plan.settled and attempts >= self._next_look.get(identity, 0):
                self._look_for_variant(choices, identity)
                spent = self._runner.progress.attempts - attempts
                self._next_look[identity] = attempts + spent * self._pause * len(plan.shapes)
                self._pause = min(self._pause + 1, _LONGEST_PAUSE)
                return

    def _report_new(self, found: Found, error: BaseException, watched: bool) -> None:
        executor, choices, root = self._runner.executor, found.choices, self._link.root
        if not self._plan.wreckage.issuperset(self._identify(error)):
            unseeded = executor.notice_random()
            self._link.current.publish(choices, found.execution - 1)
            record, again = executor.record(choices)
            if not fails(again):
                if unseeded or (watched and self._is_due_to_watching(choices, error)):
                    return
            elif is_oversized(record.choices) or tape.encode(record.choices) in self.excused:
                return
            self._link.current.publish(record.choices, found.execution - 1)
            _, outcome, found.call, in_step = reference.describe(self._state, record.choices)
            executor.executions = found.execution
            if outcome is REJECTED and in_step and fails(again):
                # Nested more deeply than Hypothesis would go, so not an input of this test.
                return
            found.is_repeated = fails(outcome)
            if outcome is not None and fails(outcome):
                if type(outcome) is not type(error) and diagnosis.is_ours(outcome):
                    raise InternalError("recording the values made the test fail") from outcome
                error = outcome if diagnosis.is_ours(error) else error
            elif diagnosis.is_ours(error):
                raise InternalError("the decoder failed where Hypothesis does not") from error
            # In a process that the failure has spoilt, the repeat may have drawn less.
            if type(again) is type(error):
                found.choices = record.choices
        new = [f for f in diagnosis.diagnose(error, root) if f.identity not in self._plan.shapes]
        for failure in new:
            self._link.send(replace(found, failure=failure))
        if new:
            raise SliceOver

    def _is_due_to_watching(self, choices: list[Choice], error: BaseException) -> bool:
        """For a failure that a plain run does not repeat. Otherwise it is flaky."""
        instrumenter = self._runner.instrumenter
        instrumenter.trace(True)
        with instrumenter.discovering():
            outcome = self._runner.executor.run(choices)
        instrumenter.trace(False)
        return isinstance(error, RecursionError) or outcome not in (None, REJECTED)

    def _look_for_variant(self, choices: list[Choice], identity: str) -> None:
        runner = self._runner
        seconds, execution = runner.seconds, runner.executor.executions
        last_attempt = runner.progress.attempts + _ATTEMPTS_PER_VARIANT

        def attempt(candidate: list[Choice]) -> Record | None:
            if runner.progress.attempts > last_attempt:
                raise _Enough
            if self._plan.fatal and tape.encode(candidate) in self._plan.fatal:
                return None
            attempted = runner.execute(Trial(candidate, recorded=True))
            record, outcome = attempted.record, attempted.outcome
            if record is not None and is_dissected(record.choices):
                record = runner.executor.outline(assemble(record.choices))
            return (
                record
                if outcome is not None and fails(outcome) and identity in self._identify(outcome)
                else None
            )

        if (start := attempt(choices)) is None:
            return
        gains = [start]
        with contextlib.suppress(_Enough):
            shrink(start, attempt, on_gain=gains.append, thorough=False)
        smallest = gains[-1].choices
        if tape.encode(smallest) in self.excused:
            return
        self._link.current.publish(smallest, execution)
        verdict = reference.describe(self._state, smallest)
        if verdict.outcome is None or not self._is_new_shape(identity, verdict.call):
            return
        for failure in diagnosis.diagnose(verdict.outcome, self._link.root):
            if failure.identity == identity:
                self._link.send(Found(failure, smallest, verdict.call, seconds, execution))
                raise SliceOver

    def _is_new_shape(self, identity: str, call: Call) -> bool:
        return shape(call) not in self._plan.shapes[identity]
