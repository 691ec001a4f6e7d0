"""Failures that need earlier inputs: repeats them in clean processes, and finds the fewest."""

import time
from collections.abc import Sequence
from dataclasses import replace

from fuzzbridge.choices.current_input import Input
from fuzzbridge.findings.finding import Failure, Launch
from fuzzbridge.replay.jobs import Replay
from fuzzbridge.triage.verdicts import Case, Judge, Verdict
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.pool import Routine

_ENDS = 1000
"""The inputs from each end of a history with which to try first."""
_ROUNDS_WITHOUT_SPOILERS = 3
_MOST_REPEATS = 20_000
_CANDIDATE_HANG_SECONDS = 0.5


class Retracer:
    """Each attempt costs a process, so the boldest guesses come first."""

    def __init__(self, judge: Judge, failure: Failure, launch: Launch | None = None) -> None:
        self._judge, self._failure, self._launch = judge, failure, launch
        self._limits = replace(judge.limits, warms_up=failure.kind != "timeout")
        self.is_wreckage = False
        """Whether it shows only after another input has failed."""
        self.was_cut = False

    def case(self, inputs: Sequence[Input]) -> Case:
        failure = self._failure
        return Case(inputs, False, failure.late, failure.is_fatal, self._launch)

    def reproduce(self, history: list[Input]) -> Routine[list[Input] | None]:
        """A part of the history that shows the failure, and in which nothing else fails."""
        ends = [history[:_ENDS] + history[-_ENDS:]] * (len(history) > 2 * _ENDS)
        for inputs in (*ends, history):
            if (verdict := (yield from self._attempt(inputs))) is not None:
                break
        else:
            return None
        for _ in range(_ROUNDS_WITHOUT_SPOILERS):
            if not (spoilers := set(verdict.spoilers)):
                break
            # The failure may have cut the history short, and need what came after.
            inputs = [each for at, each in enumerate(inputs) if at not in spoilers]
            if (verdict := (yield from self._attempt(inputs))) is None:
                self.is_wreckage = not self.was_cut
                return None
        return verdict.inputs

    def fewest(self, inputs: list[Input], seconds: float) -> Routine[tuple[list[Input], bool]]:
        """Also says whether it came to its end in time."""
        end, limits = time.monotonic() + seconds, self._limits
        if self._failure.kind == "timeout" and not self._failure.late:
            limits = replace(limits, timeout=min(limits.timeout, _CANDIDATE_HANG_SECONDS))

        def attempt(candidate: list[Input]) -> Routine[list[Input] | None]:
            if time.monotonic() > end:
                self.was_cut = True
                return None
            verdict = yield from self._attempt(candidate, limits)
            return verdict.inputs if verdict and not verdict.spoilers else None

        self.was_cut, last = False, inputs[-1]
        # What pytest reports afterwards need not come from the input that ran last.
        needs_last = self._failure.stage == "input"
        guesses = [[last], inputs[-2:], [inputs[0], last]] if len(inputs) > 2 else []
        for guess in guesses:
            if shorter := (yield from attempt(guess)):
                inputs = shorter
                break
        if len(inputs) > 2 and len({each.key for each in inputs}) > 1:
            # A count may be all that matters. The replay stops where it is reached.
            repeated = yield from attempt([last] * min(len(inputs), _MOST_REPEATS))
            inputs = repeated or inputs
        if len({each.key for each in inputs}) == 1 and needs_last:
            return inputs, not self.was_cut
        size = len(inputs) // 2
        while size and len(inputs) > 1 and not self.was_cut:
            at = 0
            while at < len(inputs) - needs_last and not self.was_cut:
                rest = inputs[at + size :] or inputs[-1:] * needs_last
                if len(inputs) > at + len(rest) > 0 and (
                    shorter := (yield from attempt(inputs[:at] + rest))
                ):
                    inputs = shorter
                    if (half := max(len(inputs) // 2, 1)) < size:
                        size, at = half, 0
                else:
                    at += size
            size //= 2
        return inputs, not self.was_cut

    def _attempt(
        self, inputs: list[Input], limits: Limits | None = None
    ) -> Routine[Verdict | None]:
        judge, case, failure = self._judge, self.case(inputs), self._failure
        if not inputs:
            return None
        worker = yield from judge.clean(case)
        judge.expect(case)
        how = Replay("", (), "decoded", frozenset([failure.identity]))
        verdict = yield from judge.replay(worker, case, how, limits or self._limits, alone=True)
        self.was_cut |= verdict.outcome == "cut"
        return verdict if verdict.repeat_of(failure) else None
