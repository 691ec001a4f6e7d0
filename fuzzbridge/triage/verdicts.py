"""Checks and shrinks one finding, in fresh processes without instrumentation."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.finding import Call, Failure, Finding
from fuzzbridge.findings.values.comparison import continues
from fuzzbridge.targets.target import Target
from fuzzbridge.workers.jobs import (
    Check,
    Checked,
    Gain,
    Job,
    Mending,
    Reencode,
    ReplayApart,
    Shrink,
    ShrinkFatal,
)
from fuzzbridge.workers.pool import Request, Routine, Skipped
from fuzzbridge.workers.process import Watch

# These come from outside as often as from the subject, so only a repeat makes them a finding.
OUTSIDE_SIGNALS = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")
_HANG_CANDIDATE_SECONDS = 0.15
_SHRINK_GRACE = 1.0
# A shrink that ends sooner than this writes its file once.
_QUICK_SHRINK_SECONDS = 0.25


@dataclass
class Examined:
    outcome: Literal["fails", "passes", "stale", "cut", "skipped", "broken"]
    choices: list[Choice]
    call: Call
    failures: list[Failure]
    seconds: float = 0.0
    reason: str = ""
    """Why it was skipped, is broken, or passes without being a valid input."""
    is_described: bool = True
    """False if it died while its choices were being mended, which records no values."""

    def showing(self, identity: str) -> Failure | None:
        return next((f for f in self.failures if f.identity == identity), None)

    def repeat_of(self, failure: Failure) -> Failure | None:
        """The stack of a stuck process is not exact, so the same verdict is enough there."""
        alike = (f for f in self.failures if f.kind == failure.kind in ("timeout", "memory"))
        return self.showing(failure.identity) or next(alike, None)

    def applied_to(self, finding: Finding, failure: Failure) -> Finding:
        return replace(
            finding,
            failure=failure,
            choices=self.choices,
            call=self.call,
            confirmed=True,
            hash_seed=hash_seed(),
        )


def hash_seed() -> str:
    return os.environ.get("PYTHONHASHSEED", "0")


def is_fatal(failure: Failure) -> bool:
    """Whether it takes its process with it."""
    return failure.kind != "exception" and failure.type != "MemoryError"


@dataclass
class Examiner:
    target: Target
    watch: Watch
    deadline: float
    """On the monotonic clock."""
    usual_seconds: float = 0.0
    """How long the last check took."""

    def suiting(self, finding: Finding) -> "Examiner":
        """One with the limits that the finding needs."""
        timeout, memory = finding.limits(self.watch.timeout, self.watch.memory)
        return replace(self, watch=replace(self.watch, timeout=timeout, memory=memory))

    def check(self, choices: list[Choice], *, alone: bool = False) -> Routine[Examined]:
        examined = yield from self._check_once(choices, alone)
        if any(failure.type in OUTSIDE_SIGNALS for failure in examined.failures):
            examined = yield from self._check_once(choices, alone)
        if not examined.is_described:
            again = yield from self._check_once(examined.choices, alone)
            return again if any(map(again.repeat_of, examined.failures)) else examined
        return examined

    def _check_once(self, choices: list[Choice], alone: bool) -> Routine[Examined]:
        call, is_described = Call(), True

        def on_event(event: Any) -> None:
            nonlocal call, is_described
            if isinstance(event, Call):
                call, is_described = event, True
            elif isinstance(event, Mending):
                is_described = False

        job, started = Check(self.watch.root, choices), time.monotonic()
        ending = yield Request(self.target, job, self.watch, on_event, self.deadline, alone)
        if isinstance(checked := ending.value, Checked):
            self.usual_seconds = checked.seconds
            return Examined(
                "fails" if checked.failures else "passes",
                checked.choices,
                checked.call,
                checked.failures,
                checked.seconds,
                "a filter or assume() rejects it" * checked.rejected,
            )
        if isinstance(checked, Skipped):
            return Examined("skipped", choices, call, [], reason=checked.reason)
        if ending.death is not None and ending.running is not None:
            seconds = time.monotonic() - started
            used, failures = ending.running.choices, [ending.death]
            return Examined("fails", used, call, failures, seconds, is_described=is_described)
        if ending.stopped:
            return Examined("cut", choices, call, [])
        reason = ending.death.message if ending.death else str(ending.error)
        return Examined("broken", choices, call, [], reason=reason)

    def check_saved(self, finding: Finding) -> Routine[Examined]:
        """As `check`, but the saved values count for more than the saved choices."""
        saved = finding.call

        def has_other_values(examined: Examined) -> bool:
            is_same = continues(saved, examined.call, cut_short=bool(examined.failures))
            return examined.outcome in ("passes", "fails") and not is_same

        examined = yield from self.check(finding.choices)
        # A crash is saved before its values are known.
        if saved == Call() or not has_other_values(examined):
            return examined
        ending = yield Request(self.target, Reencode(saved), self.watch, deadline=self.deadline)
        if ending.stopped:
            return replace(examined, outcome="cut", failures=[])
        choices = ending.running.choices if ending.running else ending.value
        if isinstance(choices, list):
            again = yield from self.check(choices)
            if not has_other_values(again):
                return again
        return replace(examined, outcome="stale")

    def replay_apart(self, file: Path) -> Routine[int | None]:
        """The exit status of `fuzzbridge replay FILE`, if it came to an end."""
        job = ReplayApart(self.watch.root, file)
        ending = yield Request(self.target, job, self.watch, deadline=self.deadline)
        return ending.value if isinstance(ending.value, int) else None

    def shrink(
        self,
        finding: Finding,
        seconds: float,
        save: Callable[[Finding], None],
        show: Callable[[int], None],
    ) -> Routine[Finding]:
        """`save` is given each confirmed gain, and `show` each count of choices on the way."""
        started, identity = time.monotonic(), finding.failure.identity
        end = min(started + seconds, self.deadline)
        best = saved = finding
        latest = finding.choices
        fatal: set[bytes] = set()
        patience = self._first_patience(finding.failure)

        def on_event(event: Any) -> None:
            nonlocal latest, best, saved
            if isinstance(event, Gain):
                latest = event.choices
                show(len(latest))
                if event.call is not None:
                    best = replace(finding, choices=latest, call=event.call)
                    if time.monotonic() - started > _QUICK_SHRINK_SECONDS:
                        save(saved := best)

        finished = False
        while (left := end - time.monotonic()) > 0:
            candidates = replace(self.watch, timeout=min(patience, self.watch.timeout))
            job: Job = Shrink(self.watch.root, latest, identity, left, fatal)
            if is_fatal(finding.failure):
                job = ShrinkFatal(latest, identity, left, candidates)
            ending = yield Request(self.target, job, candidates, on_event, end + _SHRINK_GRACE)
            if ending.death and ending.running and time.monotonic() < end:
                fatal.add(tape.encode(ending.running.choices))
                continue
            finished = ending.value is True
            if tape.encode(latest) == tape.encode(finding.choices):
                break
            examined = yield from self.check(latest)
            if failure := examined.showing(identity):
                best = examined.applied_to(finding, failure)
            elif examined.outcome == "cut":
                finished = False
            elif finding.failure.kind == "timeout" and patience < self.watch.timeout:
                # It was only slow.
                latest, patience, finished = best.choices, patience * 8, False
                continue
            break
        if (best := replace(best, shrunk=finished)) != saved:
            save(best)
        return best

    def _first_patience(self, failure: Failure) -> float:
        """The timeout of a candidate. To wait for the real one each time would take too long."""
        if failure.kind == "timeout":
            return _HANG_CANDIDATE_SECONDS
        return 2.0 if is_fatal(failure) else 0.25 + 20 * self.usual_seconds
