"""Shrinks one finding. Whatever is saved has failed in a clean process."""

import queue
import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import Any

from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import Input
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.finding import Finding
from fuzzbridge.replay.jobs import Replay, Tries
from fuzzbridge.shrink.shrinker import shrink as shrink_record
from fuzzbridge.triage.history import Retracer
from fuzzbridge.triage.saved import can_share_a_process, limits_for
from fuzzbridge.triage.verdicts import Case, Judge, Verdict
from fuzzbridge.workers.jobs import Explain, Gain, Shrink
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.pool import Routine

_HANG_CANDIDATE_SECONDS = 0.15
_CRASH_CANDIDATE_SECONDS = 2.0
_GRACE = 1.0
_EXPLAINING_SECONDS = 1.0
_RECURSION_MARGIN = 200
"""Frames. Another Python or another runner must not make a saved RecursionError pass."""
_MOST_TRIES = 50
_MOST_PROCESSES = 8
"""For the values of a finding whose every candidate needs a process of its own."""


@dataclass
class Shrinker:
    judge: Judge
    save: Callable[[Finding], None] = lambda finding: None
    show: Callable[[str], None] = lambda activity: None

    def shrink(self, finding: Finding, verdict: Verdict, seconds: float) -> Routine[Finding]:
        """`verdict` is the last on the finding."""
        best, end = finding, time.monotonic() + seconds
        if finding.explicit or finding.failure.is_leak:
            best = replace(finding, shrunk=True)
        elif finding.history or finding.failure.late:
            best = yield from self._sequence(finding, end)
        else:
            best = yield from self._single(finding, verdict, end)
        if best != finding:
            self.save(best := replace(best, explanation=[]))
        if best.shrunk and (explanation := (yield from self._explain(best, verdict, end))):
            self.save(best := replace(best, explanation=explanation))
        return best

    def _explain(self, finding: Finding, verdict: Verdict, end: float) -> Routine[list[str]]:
        """Only what fails each time, alone and harmlessly, can be experimented on."""
        judge, failure, sentences = self.judge, finding.failure, list[str]()
        is_steady = can_share_a_process(finding) and not (finding.rate or finding.explicit)
        seconds = min(_EXPLAINING_SECONDS, end + _GRACE - time.monotonic())
        if is_steady and verdict.raised and seconds > 0:
            identity = failure.identity if failure.identity in verdict.raised else verdict.raised[0]
            job = Explain(
                finding.target, judge.pool.redactor.revealed(finding.choices), identity, seconds
            )
            limits = replace(
                judge.limits, timeout=min(0.5 + 20 * verdict.seconds, judge.limits.timeout)
            )
            worker = yield from judge.used(Case.of(finding))
            yield from judge.ask(worker, job, limits, sentences.append, deadline=end + 2 * _GRACE)
        return list(map(judge.pool.redactor.text, sentences))

    def _limits(self, finding: Finding) -> Limits:
        """A saved limit on memory has a margin, which the shrunk input must keep."""
        limits = limits_for(finding, self.judge.limits)
        return replace(limits, memory=max(limits.memory, self.judge.limits.memory))

    def _single(self, finding: Finding, verdict: Verdict, end: float) -> Routine[Finding]:
        limits, failure = self._limits(finding), finding.failure
        patience = 0.25 + 20 * verdict.seconds
        if failure.is_fatal:
            patience = (
                _HANG_CANDIDATE_SECONDS if failure.kind == "timeout" else _CRASH_CANDIDATE_SECONDS
            )
        while True:
            case, hurried = Case.of(finding), replace(limits, timeout=min(patience, limits.timeout))
            if verdict.raised and not failure.is_fatal:
                identity = (
                    failure.identity if failure.identity in verdict.raised else verdict.raised[0]
                )
                choices, finished = yield from self._inside(finding, identity, hurried, end)
            else:
                choices, finished = yield from self._outside(finding, case, 0, hurried, end)
            checked = yield from self._checked(finding, [Input(finding.target, choices)], finished)
            if checked is not None:
                return checked
            if failure.kind != "timeout" or patience >= limits.timeout:
                return replace(finding, shrunk=finished)
            # It was only slow.
            patience *= 8

    def _sequence(self, finding: Finding, end: float) -> Routine[Finding]:
        case = Case.of(finding)
        self.show(f"shrinking: {len(case.inputs)} inputs")
        retracer = Retracer(self.judge, finding.failure, finding.launch)
        inputs, finished = yield from retracer.fewest(list(case.inputs), end - time.monotonic())
        limits = self._limits(finding)
        if finding.failure.kind == "timeout" and not finding.failure.late:
            limits = replace(limits, timeout=min(limits.timeout, 4 * _HANG_CANDIDATE_SECONDS))
        distinct = {tape.encode(each.choices): at for at, each in enumerate(inputs)}
        for at in distinct.values() if finished and len(distinct) <= 3 else ():
            old = inputs[at]
            choices, _ = yield from self._outside(
                finding, replace(case, inputs=inputs), at, limits, end
            )
            inputs = _replaced(inputs, old, choices)
        return (yield from self._checked(finding, inputs, finished)) or finding

    def _checked(
        self, finding: Finding, inputs: list[Input], finished: bool
    ) -> Routine[Finding | None]:
        """None if these inputs do not fail in that way after all."""
        case = Case.of(finding)
        if [each.key for each in inputs] == [each.key for each in case.inputs]:
            return replace(finding, shrunk=finished)
        limits, tries = self._limits(finding), Tries()
        if finding.rate is not None:
            tries = Tries(_tries(finding), 10 * _tries(finding), 1.0, once_failed=20)
        verdict = yield from self.judge.verdict(replace(case, inputs=inputs), tries, limits=limits)
        if failure := verdict.showing(finding.failure.identity):
            shrunk = verdict.applied_to(finding, failure)
            return replace(shrunk, shrunk=finished, rate=verdict.rate or finding.rate)
        return finding if verdict.outcome == "cut" else None

    def _inside(
        self, finding: Finding, identity: str, limits: Limits, end: float
    ) -> Routine[tuple[list[Choice], bool]]:
        """In the worker, which is quick. It goes on in another if a candidate kills that."""
        judge, case = self.judge, Case.of(finding)
        latest = judge.pool.redactor.revealed(finding.choices)
        fatal: set[bytes] = set()
        margin = _RECURSION_MARGIN * (finding.failure.type == "RecursionError")

        def on_event(gain: Gain) -> None:
            nonlocal latest
            if latest is start:
                judge.expect(case)
            latest = gain.choices
            self.show(f"shrinking: {len(latest)} choices")

        start = latest
        while (left := end - time.monotonic()) > 0:
            worker = yield from judge.used(case)
            job = Shrink(
                finding.target, latest, identity, left, frozenset(fatal), _tries(finding), margin
            )
            result = yield from judge.ask(worker, job, limits, on_event, deadline=end + _GRACE)
            if result.death is None or result.running is None:
                return latest, result.value is True
            if (saved := tape.encode(result.running.choices)) == tape.encode(latest):
                # Once it has failed, its process is no use for another try.
                return latest, True
            fatal.add(saved)
        return latest, False

    def _outside(
        self, finding: Finding, case: Case, at: int, limits: Limits, end: float
    ) -> Routine[tuple[list[Choice], bool]]:
        """Here, with a job for each candidate: for what only pytest or a death reveals."""
        judge, old = self.judge, case.inputs[at]
        needs_clean = bool(finding.history or finding.failure.late)
        how = Replay("", (), "decoded", frozenset([finding.failure.identity]))
        alone = Case([old], launch=case.launch)

        def attempt(choices: list[Choice]) -> Routine[Record | None]:
            tried = replace(case, inputs=_replaced(list(case.inputs), old, choices))
            worker = yield from (judge.clean if needs_clean else judge.used)(tried)
            if needs_clean or case.is_fatal:
                judge.expect(tried)
            verdict = yield from judge.replay(worker, tried, how, limits, deadline=end + _GRACE)
            shown = verdict.showing(finding.failure.identity)
            if shown is None or verdict.spoilers or len(verdict.inputs) <= at:
                return None
            used = verdict.inputs[at].choices
            if at + 1 < len(verdict.inputs):
                worker = yield from judge.used(alone)
                single = replace(alone, inputs=[Input(old.target, used)])
                verdict = yield from judge.replay(
                    worker, single, how, limits, deadline=end + _GRACE
                )
            record = verdict.record
            return record if record and len(record.choices) >= len(used) else Record.bare(used)

        if (start := (yield from attempt(old.choices))) is None:
            return old.choices, time.monotonic() < end
        gains, attempts = [start], 0
        candidates = _candidates(start, gains.append)
        try:
            candidate = next(candidates)
            while time.monotonic() < end:
                if needs_clean and (attempts := attempts + 1) > _MOST_PROCESSES:
                    break
                self.show(f"shrinking: {len(gains[-1].choices)} choices")
                candidate = candidates.send((yield from attempt(candidate)))
        except StopIteration:
            return gains[-1].choices, True
        finally:
            candidates.close()
        return gains[-1].choices, time.monotonic() < end


def _tries(finding: Finding) -> int:
    failures, tries = finding.rate or (1, 0)
    return min(max(4 * tries // failures, 1), _MOST_TRIES)


def _replaced(inputs: list[Input], old: Input, choices: list[Choice]) -> list[Input]:
    return [Input(old.target, choices) if each.key == old.key else each for each in inputs]


class _Abandoned(BaseException):
    pass


def _candidates(
    start: Record, on_gain: Callable[[Record], None]
) -> Generator[list[Choice], Record | None, None]:
    """The shrinker turned inside out. Its thread runs only while this one waits."""
    asked: queue.SimpleQueue[Any] = queue.SimpleQueue()
    answered: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def attempt(candidate: list[Choice]) -> Record | None:
        asked.put(candidate)
        answer: Record | _Abandoned | None = answered.get()
        if isinstance(answer, _Abandoned):
            raise answer
        return answer

    def run() -> None:
        try:
            shrink_record(start, attempt, on_gain=on_gain)
            asked.put(None)
        except BaseException as error:
            asked.put(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        while isinstance(question := asked.get(), list):
            answered.put((yield question))
    finally:
        answered.put(_Abandoned())
    if question is not None:
        raise question
