"""Runs given choices through Hypothesis's own executor, in the place of its engine."""

from contextlib import nullcontext
from functools import cached_property

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.handover import State
from fuzzbridge.bridge.outcomes import REJECTED, fails
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.clock import clock
from fuzzbridge.errors import InternalError
from fuzzbridge.findings import diagnosis
from fuzzbridge.findings.finding import Failure
from fuzzbridge.replay import viewing
from fuzzbridge.replay.jobs import Link, Replay, Replayed, Values

_MOST_DESCRIBED = 20
_SECONDS_ONCE_FAILED = 0.25


class Replayer:
    def __init__(self, job: Replay, state: State, link: Link, *, compiled: bool) -> None:
        self._job, self._state, self._link, self._compiled = job, state, link, compiled
        self._identify = diagnosis.Identifier(link.root)
        self._described: set[bytes] = set()
        self.result = Replayed()

    @cached_property
    def _executor(self) -> Executor:
        executor = Executor(self._state, compiled=self._compiled)
        executor.uses_random = True
        return executor

    def run(self) -> BaseException | None:
        """Returns the failure that must travel up through the test to pytest."""
        job, result = self._job, self.result
        if job.view.debug is not None:
            return self._debug(job.view.debug)
        if not job.inputs:
            self._link.current.publish([])
            with viewing.writing_to(job.view.output):
                outcome = reference.execute_examples(self._state)
            result.inputs, result.outcomes = [[]], [fails(outcome)]
        elif job.mode == "decoded":
            with self._executor.active():
                outcome = self._run_all()
        else:
            with viewing.writing_to(job.view.output):
                outcome = self._run_all()
            if outcome is not None and fails(outcome) and job.view.variables is not None:
                viewing.write_variables(outcome, job.view.variables, self._link.root)
            outcome = self._repeat(outcome)
            self._describe_all(outcome)
        result.rejected = outcome is REJECTED
        if outcome is None or result.rejected:
            return None
        result.raised = self._identify(outcome)
        return outcome

    def _debug(self, failure: Failure) -> BaseException | None:
        """Nothing is published, so no limit applies. The fixtures are still set up."""
        *earlier, last = self.result.inputs = list(self._job.inputs) or [[]]
        for choices in earlier:
            reference.execute(self._state, choices)
        outcome = None
        for _ in range(self._job.tries.most):
            with (
                viewing.stopping_before(failure, self._link.root)
                if failure.is_fatal
                else nullcontext()
            ):
                if not self._job.inputs:
                    outcome = reference.execute_examples(self._state)
                else:
                    outcome = reference.execute(self._state, last)[1]
            if outcome is not None:
                if fails(outcome) and (failure.kind == "timeout" or not failure.is_fatal):
                    viewing.post_mortem(outcome)
                break
        return None

    def _run_all(self) -> BaseException | None:
        job, result = self._job, self.result
        for at, given in enumerate(job.inputs):
            started = clock()
            choices, outcome = self._execute(at, given)
            result.inputs.append(choices)
            result.seconds, result.outcomes = clock() - started, [fails(outcome)]
            if outcome is not None and fails(outcome) and at + 1 < len(job.inputs):
                if not job.until.isdisjoint(self._identify(outcome)):
                    break
                result.spoilers.append(at)
        return outcome

    def _execute(self, at: int, choices: list[Choice]) -> tuple[list[Choice], BaseException | None]:
        current, mode = self._link.current, self._job.mode
        current.publish(choices, at)
        if mode == "decoded":
            is_last = at + 1 == len(self._job.inputs)
            if is_last and (outline := self._executor.outline(choices)):
                self._link.send(outline.without_closures())
            current.publish(None, at)
            record, outcome = self._executor.record(choices, journal=current.journal)
            if is_last:
                self._link.send(record.without_closures())
            return record.choices, outcome
        if mode == "watched":
            # A dead worker's input is as the mutator left it.
            with self._executor.active():
                choices = (
                    outline.choices if (outline := self._executor.outline(choices)) else choices
                )
        used, outcome, is_in_step = self._execute_exactly(at, choices)
        # Out of step, they came from outside, or a fixed test wants more.
        mended = choices if is_in_step else self._mended(at, choices)
        if tape.encode(mended) != tape.encode(choices):
            used, outcome, _ = self._execute_exactly(at, mended)
        return used, outcome

    def _execute_exactly(
        self, at: int, choices: list[Choice]
    ) -> tuple[list[Choice], BaseException | None, bool]:
        data, link = reference.data_for(choices), self._link
        link.current.publish(choices, at)
        is_last = at + 1 == len(self._job.inputs)
        if self._job.mode == "watched" and (is_last or self._wants_values(choices)):
            used, outcome, *_ = reference.describe(
                self._state, data, lambda c: link.send(Values(at, c))
            )
        else:
            used, outcome = reference.execute_on(self._state, data)
        self.result.skip = reference.skip_reason(data)
        return used, outcome, reference.is_in_step(data)

    def _mended(self, at: int, choices: list[Choice]) -> list[Choice]:
        with self._executor.active():
            if (record := self._executor.outline(choices)) is None:
                self._link.send(Values(at, None))
                self._link.current.publish(None, at)
                record = self._executor.record(choices, journal=self._link.current.journal)[0]
        return record.choices

    def _repeat(self, outcome: BaseException | None) -> BaseException | None:
        """Try the deciding input again, and return its first failure."""
        tries, result = self._job.tries, self.result
        at, outcomes, end = len(result.inputs) - 1, result.outcomes, clock() + tries.seconds
        while outcome is not REJECTED:
            if outcome is not None:
                if outcomes.count(True) == 1 and outcomes[-1]:
                    self._link.send(Values(at, None, has_failed=True))
                    end = clock() + _SECONDS_ONCE_FAILED
                if len(outcomes) >= tries.once_failed or clock() > end:
                    break
            elif len(outcomes) >= tries.most or (len(outcomes) >= tries.fewest and clock() > end):
                break
            self._link.current.publish(result.inputs[-1], at + len(outcomes))
            again = reference.execute(self._state, result.inputs[-1])[1]
            outcomes.append(fails(again))
            outcome = outcome if outcome is not None or not fails(again) else again
        return outcome

    def _describe_all(self, outcome: BaseException | None) -> None:
        """In executions of their own, because recording the values patches strategies."""
        inputs, link = self.result.inputs, self._link
        for at, choices in reversed(list(enumerate(inputs))) if self._job.mode == "plain" else ():
            if self._wants_values(choices):
                link.current.publish(choices, len(inputs) + len(self.result.outcomes))
                _, watched, call, _ = reference.describe(self._state, choices)
                is_other = (
                    watched is not None and fails(watched) and type(watched) is not type(outcome)
                )
                if watched is not None and is_other and diagnosis.is_ours(watched):
                    raise InternalError("recording the values made the test fail") from watched
                link.send(Values(at, call))

    def _wants_values(self, choices: list[Choice]) -> bool:
        saved = tape.encode(choices)
        if saved in self._described or len(self._described) >= _MOST_DESCRIBED:
            return False
        self._described.add(saved)
        return True
