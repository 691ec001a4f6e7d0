"""Why a failure that a worker saw does, or does not, show in a clean process."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import History, Input
from fuzzbridge.findings.finding import Failure
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.results import FirstSeen
from fuzzbridge.search.plan import Found
from fuzzbridge.triage.history import Retracer
from fuzzbridge.triage.leaks import find_leak
from fuzzbridge.triage.triage import Triage
from fuzzbridge.triage.verdicts import OUTSIDE_SIGNALS, Case, Judge, Verdict
from fuzzbridge.workers.jobs import JobResult
from fuzzbridge.workers.pool import Routine

_MOST_LEAKING_TARGETS = 3
_COSTLY_SHARE, _LARGE_SHARE = 0.25, 0.6
_FEW_INPUTS = 200
_CROSS_TARGET_SECONDS = 30.0


class Cause(Enum):
    SETTLED = auto()
    """It is a finding, or pytest does not count it."""
    WRECKAGE = auto()
    """Another input's failure had spoilt the process."""
    OTHER_TARGETS = auto()
    """It needs an order of tests that pytest would not run."""
    COSTLY = auto()
    """The input is slow or large anywhere, but passes the limit only under the search."""
    UNKNOWN = auto()


@dataclass
class Inquiry:
    judge: Judge
    triages: Mapping[str, Triage]
    """By target, in pytest's order."""
    passes: int = 0
    """How often the input passed in a clean process."""
    others: tuple[str, ...] = ()

    def into_input(
        self, triage: Triage, found: Found, seen: FirstSeen, job: JobResult[int]
    ) -> Routine[Cause]:
        failure, judge, history = found.failure, self.judge, job.history
        verdict = yield from triage.confirm(judge, found)
        if not verdict.has_run:
            if failure.type not in OUTSIDE_SIGNALS:
                remark = (
                    ""
                    if verdict.outcome == "cut"
                    else f"No clean process could run it: {verdict.reason}"
                )
                triage.save_unconfirmed(judge, found, seen, remark)
                triage.store.remove_pending(tape.encode(found.choices))
            return Cause.SETTLED
        self.passes, repeat = verdict.tries.count(False), verdict.repeat_of(failure)
        verdict = yield from self._as_sequence(verdict)
        if repeat is not None and repeat.identity != failure.identity:
            triage.findings.aliases[failure.identity] = repeat.identity
        yield from triage.take_up(judge, verdict, seen)
        triage.store.remove_pending(tape.encode(found.choices))
        if repeat is not None or failure.identity in verdict.raised:
            return Cause.SETTLED
        if failure.type in OUTSIDE_SIGNALS:
            return Cause.UNKNOWN
        if failure.kind == "timeout" and verdict.seconds > judge.limits.timeout * _COSTLY_SHARE:
            return Cause.COSTLY
        if failure.kind == "memory":
            inputs = history.inputs()
            if job.grown > judge.limits.memory * _COSTLY_SHARE or (
                len(inputs) < _FEW_INPUTS and (yield from self._is_large(verdict))
            ):
                return Cause.COSTLY
            return (yield from self._into_leak(inputs, seen))
        return (yield from self._into_history(failure, history.inputs(), seen))

    def into_late_failure(self, failure: Failure, history: History, last: str) -> Routine[Cause]:
        """For what pytest reported although no input raised it. `last` ran just before."""
        inputs = history.inputs()
        while inputs and inputs[-1].target != last:
            inputs.pop()
        suspects = [self.triages[t] for t in {each.target for each in inputs} if t in self.triages]
        if any(triage.findings.live(failure.identity) for triage in suspects):
            return Cause.SETTLED
        # Any input will do for a tear-down that always fails, and each needs only one run.
        distinct = list({each.key: each for each in inputs}.values())
        cause = yield from self._into_history(failure, distinct, None)
        if cause is Cause.UNKNOWN and len(distinct) < len(inputs):
            cause = yield from self._into_history(failure, inputs, None)
        return cause

    def _is_large(self, passed: Verdict) -> Routine[bool]:
        """The worker's growth hides this if the input before it was large too."""
        limits = replace(self.judge.limits, memory=int(self.judge.limits.memory * _LARGE_SHARE))
        verdict = yield from self.judge.verdict(Case(passed.inputs, is_fatal=True), limits=limits)
        return any(failure.kind == "memory" for failure in verdict.failures)

    def _as_sequence(self, verdict: Verdict) -> Routine[Verdict]:
        """An input that fails only once it has passed a few times may be its own history."""
        if not verdict.failures or True not in verdict.tries or verdict.tries[0]:
            return verdict
        failure, count = verdict.failures[0], verdict.tries.index(True) + 1
        if count < 5 and not all(verdict.tries[count:]):
            return verdict
        case = Case(verdict.inputs * count, is_fatal=failure.is_fatal)
        limits = replace(self.judge.limits, warms_up=failure.kind != "timeout")
        again = yield from self.judge.verdict(case, until=[failure.identity], limits=limits)
        return again if again.repeat_of(failure) and len(again.inputs) == count else verdict

    def _into_history(
        self, failure: Failure, inputs: list[Input], seen: FirstSeen | None
    ) -> Routine[Cause]:
        retracer = Retracer(self.judge, failure)
        inputs = [each for each in inputs if each.target in self.triages]
        needed, tried = (yield from Retracer(self.judge, failure).reproduce(self._guess(inputs))), 0
        for suspects in _widening(inputs):
            if needed is None and len(suspects) > tried and not retracer.is_wreckage:
                needed, tried = (yield from retracer.reproduce(suspects)), len(suspects)
        if needed and len({each.target for each in needed}) > 1:
            needed, _ = yield from retracer.fewest(needed, _CROSS_TARGET_SECONDS)
        if needed is None:
            return Cause.WRECKAGE if retracer.is_wreckage else Cause.UNKNOWN
        owner, order = needed[-1].target, list(self.triages)
        if any(
            order.index(a.target) > order.index(b.target) for a, b in itertools.pairwise(needed)
        ):
            self.others = tuple(dict.fromkeys(e.target for e in needed if e.target != owner))
            return Cause.OTHER_TARGETS
        limits = replace(self.judge.limits, warms_up=failure.kind != "timeout")
        verdict = yield from self.judge.verdict(
            retracer.case(needed), until=[failure.identity], limits=limits
        )
        if (repeat := verdict.repeat_of(failure)) is None:
            return Cause.UNKNOWN
        triage = self.triages[verdict.inputs[-1].target]
        if repeat.identity != failure.identity:
            triage.findings.aliases[failure.identity] = repeat.identity
        yield from triage.take_up(
            self.judge, replace(verdict, failures=[repeat]), seen or triage.now()
        )
        return Cause.SETTLED

    def _into_leak(self, inputs: list[Input], seen: FirstSeen) -> Routine[Cause]:
        busiest = Counter(each.target for each in inputs if each.target in self.triages)
        targets = [target for target, _ in busiest.most_common(_MOST_LEAKING_TARGETS)]
        if any(e.finding.failure.is_leak for t in targets for e in self.triages[t].findings.live()):
            return Cause.SETTLED
        suspects = [each for target in targets for each in inputs[::-1] if each.target == target]
        verdict = yield from find_leak(self.judge, Case(suspects), self.judge.limits.memory)
        if not verdict.failures:
            return Cause.UNKNOWN
        yield from self.triages[verdict.inputs[-1].target].take_up(self.judge, verdict, seen)
        return Cause.SETTLED

    def _guess(self, inputs: list[Input]) -> list[Input]:
        """Halving costs a process a step, and the inputs to blame mostly take a branch of their
        own. So they are in the corpus."""
        stored = self.triages[inputs[-1].target].store.inputs() if inputs else []
        if 4 * len(stored) >= len(inputs):
            return []
        return [*(Input(inputs[-1].target, tape.decode(saved)) for saved in stored), inputs[-1]]


def _widening(inputs: list[Input]) -> Iterator[list[Input]]:
    """Those of the last target, those of its file, and all."""
    for last in inputs[-1:]:
        file = f"{TargetId.parse(last.target).path}::"
        yield [each for each in inputs if each.target == last.target]
        yield [each for each in inputs if each.target.startswith(file)]
        yield inputs
