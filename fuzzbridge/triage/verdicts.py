"""Verdicts: what a process that has never searched makes of some inputs."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from fuzzbridge.changes.checkout import Checkout
from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import Input
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.finding import Call, Earlier, Failure, Finding, Launch
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.replay.jobs import Job, Replay, Replayed, Tries, Values, View
from fuzzbridge.workers.jobs import JobResult
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.pool import LONGEST_SET_UP, Pool, Request, Routine, ask
from fuzzbridge.workers.process import Worker

Result = TypeVar("Result")

# These come from outside as often as from the test, so only a repeat makes them a finding.
OUTSIDE_SIGNALS = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")
ONCE = Tries()


@dataclass(frozen=True)
class Case:
    """What to run: the last input decides."""

    inputs: Sequence[Input]
    explicit: bool = False
    """Whether the test's `@example`s run in the place of the one input."""
    late: bool = False
    """Whether the session must end before the verdict is in."""
    is_fatal: bool = False
    launch: Launch | None = None
    may_fork: bool = True
    """Otherwise its process shares not even its addresses with another."""

    @classmethod
    def of(cls, finding: Finding) -> "Case":
        earlier = [Input(e.target, e.choices) for e in finding.history for _ in range(e.times)]
        failure = finding.failure
        return cls(
            [*earlier, Input(finding.target, finding.choices)],
            finding.explicit,
            failure.late,
            failure.is_fatal,
            finding.launch,
        )

    @property
    def files(self) -> list[str]:
        return [TargetId.parse(target).path for target in {each.target: 0 for each in self.inputs}]


@dataclass
class Verdict:
    outcome: Literal["fails", "passes", "rejected", "skipped", "stale", "cut", "broken"]
    inputs: list[Input]
    """As they were used, up to the one that decides."""
    failures: list[Failure] = field(default_factory=list)
    calls: dict[int, Call] = field(default_factory=dict)
    raised: list[str] = field(default_factory=list)
    """The identities of what that input raised, before the test's decorators saw it."""
    spoilers: list[int] = field(default_factory=list)
    """Which of the inputs before it failed."""
    tries: list[bool] = field(default_factory=list)
    seconds: float = 0.0
    reason: str = ""
    record: Record | None = None
    needs_watching: bool = False
    """Whether its process died before the values were recorded."""

    @property
    def choices(self) -> list[Choice]:
        return self.inputs[-1].choices

    @property
    def call(self) -> Call:
        return self.calls.get(len(self.inputs) - 1, Call())

    @property
    def has_run(self) -> bool:
        return self.outcome not in ("cut", "broken")

    @property
    def rate(self) -> tuple[int, int] | None:
        failures = self.tries.count(True)
        return (failures, len(self.tries)) if 0 < failures < len(self.tries) else None

    def showing(self, identity: str) -> Failure | None:
        return next((f for f in self.failures if f.identity == identity), None)

    def repeat_of(self, failure: Failure) -> Failure | None:
        """The stack of a stuck or dying process is not exact, so less must agree there."""
        if failure.identity in self.raised and self.failures:
            return self.showing(failure.identity) or self.failures[0]
        alike = (f for f in self.failures if f.kind == failure.kind != "exception")
        return self.showing(failure.identity) or next(alike, None)

    def applied_to(self, finding: Finding, failure: Failure) -> Finding:
        """The finding, as this verdict shows it."""
        return replace(
            finding,
            target=self.inputs[-1].target,
            failure=failure,
            choices=self.choices,
            call=self.call,
            history=list(self._history()),
            confirmed=True,
        )

    def _history(self) -> Iterable[Earlier]:
        keys = [each.key for each in self.inputs]
        calls = {keys[at][1]: call for at, call in self.calls.items() if at < len(keys)}
        for (target, saved), repeats in itertools.groupby(keys[:-1]):
            yield Earlier(target, tape.decode(saved), calls.get(saved, Call()), len(list(repeats)))


class Judge:
    """Holds one replay process at a time. Call `rest` when there is no more to ask."""

    def __init__(
        self,
        pool: Pool,
        limits: Limits,
        deadline: float = math.inf,
        make_room: Callable[[], Routine[None]] | None = None,
        *,
        serial: bool = False,
        checkout: Checkout | None = None,
    ) -> None:
        """`make_room` retires the caller's own worker."""
        self.pool, self.limits, self.deadline = pool, limits, deadline
        self._make_room, self._serial = make_room, serial
        self._checkout = checkout
        self.root = checkout.moved(pool.setup.root) if checkout else pool.setup.root
        self.view = View()
        self._worker: Worker | None = None
        self._whole = False

    def at(self, checkout: Checkout) -> "Judge":
        """One like it, for the merge base."""
        return Judge(
            self.pool,
            self.limits,
            self.deadline,
            self._make_room,
            serial=self._serial,
            checkout=checkout,
        )

    def rest(self) -> None:
        if self._worker is not None:
            self.pool.dismiss(self._worker)
            self._worker = None

    def leave(self) -> Routine[None]:
        """As `rest`, before a worker that needs the same port or database starts."""
        self.rest()
        if self._serial:
            yield from self.pool.settle()

    def expect(self, case: Case) -> None:
        """Start now the process that the next verdict on this case will need."""
        if not self._serial:
            self.pool.keep_spare(None if self._whole else case.files, case.launch)

    def clean(self, case: Case) -> Routine[Worker]:
        """A process that has run nothing."""
        self.rest()
        if self._serial:
            if self._make_room is not None:
                yield from self._make_room()
            yield from self.pool.settle()
        files = None if self._whole else case.files
        self._worker = self.pool.start(files, case.launch, self._checkout, may_fork=case.may_fork)
        return self._worker

    def used(self, case: Case) -> Routine[Worker]:
        """The last process if it will do, although it has run inputs."""
        if (worker := self._worker) is not None and worker.is_alive:
            files, launch = worker.setup.files, case.launch or self.pool.launch
            if worker.setup.launch == launch and set(case.files) <= set(files or case.files):
                return worker
        return (yield from self.clean(case))

    def verdict(
        self,
        case: Case,
        tries: Tries = ONCE,
        *,
        until: Iterable[str] = (),
        limits: Limits | None = None,
        alone: bool = True,
    ) -> Routine[Verdict]:
        def attempt(mode: Any, tries: Tries) -> Routine[Verdict]:
            worker = yield from self.clean(case)
            replay = Replay("", (), mode, frozenset(until), tries)
            return (yield from self.replay(worker, case, replay, limits, alone=alone))

        mode = "watched" if case.is_fatal else "plain"
        verdict = yield from attempt(mode, tries)
        if verdict.outcome == "broken" and self._try_otherwise():
            verdict = yield from attempt(mode, tries)
        if any(failure.type in OUTSIDE_SIGNALS for failure in verdict.failures):
            verdict = yield from attempt(mode, tries)
        if verdict.needs_watching:
            case = replace(case, inputs=verdict.inputs)
            again = yield from attempt("watched", ONCE if verdict.raised else tries)
            if verdict.raised or any(map(again.repeat_of, verdict.failures)):
                return again
        return verdict

    def _try_otherwise(self) -> bool:
        """The caller's worker may hold a port, or the test may need another file's imports."""
        if self._make_room is None or self._whole:
            return False
        self._serial = self._whole = True
        return True

    def ask(
        self,
        worker: Worker,
        job: Job[Result],
        limits: Limits | None = None,
        on_event: Callable[[Any], None] = lambda event: None,
        *,
        deadline: float = math.inf,
        alone: bool = False,
    ) -> Routine[JobResult[Result]]:
        limits = limits or replace(self.limits, warms_up=True)
        deadline = min(deadline, self.deadline)
        if deadline == math.inf and self.view.debug is None:
            deadline = time.monotonic() + LONGEST_SET_UP + 100 * limits.timeout
        return ask(Request(worker, job, limits, on_event, deadline, alone))

    def replay(
        self,
        worker: Worker,
        case: Case,
        how: Replay,
        limits: Limits | None = None,
        *,
        deadline: float = math.inf,
        alone: bool = False,
    ) -> Routine[Verdict]:
        """`how` gives all of the job but its target and inputs."""
        redactor, verdict = self.pool.redactor, Verdict("passes", [])
        if missing := [name for each in case.inputs for name in redactor.missing(each.choices)]:
            return Verdict("broken", list(case.inputs), reason=f"it needs ${missing[0]} to be set")
        groups = [(t, list(g)) for t, g in itertools.groupby(case.inputs, lambda each: each.target)]
        for number, (target, group) in enumerate(groups, 1):
            inputs = [] if case.explicit else [redactor.revealed(each.choices) for each in group]
            tries, view = (how.tries, self.view) if number == len(groups) else (ONCE, View())
            job, events = (
                replace(how, target=target, inputs=inputs, tries=tries, view=view),
                list[Any](),
            )
            result = yield from self.ask(
                worker, job, limits, events.append, deadline=deadline, alone=alone
            )
            late = [f for f in result.late if f.identity in how.until or not how.until]
            if case.late and verdict.inputs and late:
                verdict.outcome, verdict.failures = "fails", late
                break
            verdict = _extended(verdict, job, result, events)
            if not (verdict.has_run and worker.is_alive) or _shows_any(verdict, how.until):
                break
        else:
            if case.late:
                late = (yield from self.pool.retire(worker, limits or self.limits)).late
                verdict.failures += late
                verdict.outcome = "fails" if late else verdict.outcome
        return replace(
            verdict,
            inputs=[Input(each.target, redactor.value(each.choices)) for each in verdict.inputs],
            failures=list(map(redactor.failure, verdict.failures)),
            calls={at: redactor.call(call) for at, call in verdict.calls.items()},
            reason=redactor.text(verdict.reason),
        )


def _shows_any(verdict: Verdict, identities: frozenset[str]) -> bool:
    return not identities.isdisjoint([*verdict.raised, *(f.identity for f in verdict.failures)])


def _extended(
    before: Verdict, job: Replay, result: JobResult[Replayed], events: list[Any]
) -> Verdict:
    """The verdict on the inputs so far, and on this job's."""
    offset, used = len(before.inputs), list(job.inputs) or [[]]
    values = [event for event in events if isinstance(event, Values)]
    verdict = Verdict("passes", [], spoilers=before.spoilers + [offset - 1] * bool(before.raised))
    verdict.calls = before.calls | {offset + v.at: v.call for v in values if v.call is not None}
    verdict.record = next((event for event in events[::-1] if isinstance(event, Record)), None)
    if (replayed := result.value) is not None:
        used, verdict.failures, verdict.raised = replayed.inputs, replayed.failures, replayed.raised
        verdict.spoilers += [offset + at for at in replayed.spoilers]
        verdict.tries, verdict.seconds = replayed.outcomes, replayed.seconds
        if replayed.failures:
            verdict.outcome = "fails"
        elif replayed.skip:
            verdict.outcome, verdict.reason = "skipped", replayed.skip
        elif replayed.rejected:
            verdict.outcome, verdict.reason = "rejected", "a filter or assume() rejects it"
    elif result.death is not None and result.running is not None:
        at, last = result.running.executions, len(used) - 1
        earlier = used[: min(at, last)]
        if job.mode == "decoded" and earlier:
            logged = result.history.inputs()[:-1]
            earlier = [each.choices for each in logged[-len(earlier) :]] if logged else earlier
        used = [*earlier, result.running.choices]
        verdict.outcome, verdict.failures, verdict.seconds = "fails", [result.death], result.stuck
        verdict.tries = [False] * max(at - last, 0) + [True]
        if any(each.has_failed for each in values):
            # The death is the wreckage of that failure.
            verdict.raised = [""]
        is_watched = job.mode == "watched" and (not values or values[-1].call is not None)
        verdict.needs_watching = bool(job.inputs) and (bool(verdict.raised) or not is_watched)
    elif result.late:
        verdict.outcome, verdict.failures = "fails", result.late
    elif result.skip:
        verdict.outcome, verdict.reason = "skipped", result.skip
    else:
        verdict.outcome, verdict.reason = "cut" if result.stopped else "broken", result.trouble
    verdict.inputs = [*before.inputs, *(Input(job.target, choices) for choices in used)]
    return verdict
