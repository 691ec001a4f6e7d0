"""What a worker can be asked to do with one target. Each job runs in a fresh fork."""

import contextlib
import subprocess
import sys
import time
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, Protocol

from fuzzbridge.bridge import examples, reference
from fuzzbridge.bridge.executor import REJECTED, Executor
from fuzzbridge.bridge.reencoding import reencode
from fuzzbridge.choices import tape
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.findings import diagnosis
from fuzzbridge.findings.finding import Call, Failure
from fuzzbridge.search.plan import Plan
from fuzzbridge.search.shrinking import minimize
from fuzzbridge.shrink.shrinker import shrink
from fuzzbridge.store.given import Reading
from fuzzbridge.targets.target import TargetSkipped, forget_captured_output
from fuzzbridge.workers.fuzzing import run_slice
from fuzzbridge.workers.process import POLL_SECONDS, Ending, Watch, Worker, WorkerLink


class Job(Protocol):
    def run(self, executor: Executor, link: WorkerLink) -> Any: ...


@dataclass
class Fuzz:
    """Sends `Progress` and `Found`."""

    plan: Plan

    def run(self, executor: Executor, link: WorkerLink) -> None:
        run_slice(executor, self.plan, link, forget_captured_output)
        if self.plan.opening and executor.skips >= executor.executions > 0:
            raise TargetSkipped(f"it skipped every input: {executor.skip_reason}")


@dataclass
class Checked:
    choices: list[Choice]
    call: Call
    failures: list[Failure] = field(default_factory=list)
    rejected: bool = False
    seconds: float = 0.0


class Mending:
    """An event: the test runs unwatched, to complete its choices."""


@dataclass
class Check:
    """Runs one input through Hypothesis's own path. Sends each `Call` so far, returns `Checked`."""

    root: Path
    choices: list[Choice]

    def run(self, executor: Executor, link: WorkerLink) -> Checked:
        choices = self.choices
        link.current.publish(choices)
        started = time.perf_counter()
        verdict = reference.describe(executor.state, choices, link.send)
        if verdict.outcome is REJECTED or tape.encode(verdict.choices) != tape.encode(choices):
            # Not quite Hypothesis's choices: they came from outside, or a fixed test wants more.
            with executor.active():
                if (record := executor.outline(choices)) is None:
                    link.send(Mending())
                    link.current.publish(None)
                    record = executor.record(choices, journal=link.current.journal)[0]
            mended = record.choices
            if tape.encode(mended) != tape.encode(verdict.choices):
                link.current.publish(mended)
                verdict = reference.describe(executor.state, mended, link.send)
        seconds = time.perf_counter() - started
        choices, outcome, call, _ = verdict
        if outcome is None or outcome is REJECTED:
            return Checked(choices, call, [], rejected=outcome is REJECTED, seconds=seconds)
        if diagnosis.is_ours(outcome):
            unwatched = reference.execute(executor.state, choices)[1]
            if type(unwatched) is not type(outcome):
                raise InternalError("recording the values made the test fail") from outcome
        return Checked(choices, call, diagnosis.diagnose(outcome, self.root), seconds=seconds)


@dataclass
class Reencode:
    """Returns the choices that make the saved values today, or None."""

    saved: Call

    def run(self, executor: Executor, link: WorkerLink) -> list[Choice] | None:
        link.current.publish(None)
        return reencode(executor.state, self.saved, link.current.journal)


@dataclass
class ReplayApart:
    """Returns the exit status of `fuzzbridge replay`, which takes up the file's own hash seed."""

    root: Path
    file: Path

    def run(self, executor: Executor, link: WorkerLink) -> int:
        replay = [sys.executable, "-m", "fuzzbridge", "replay", str(self.file)]
        return subprocess.run(replay, cwd=self.root, capture_output=True, check=False).returncode


@dataclass
class Convert:
    """Returns the choices for the content of a foreign file, mostly without running the test."""

    content: bytes
    reading: Reading | None

    def run(self, executor: Executor, link: WorkerLink) -> list[Choice]:
        if self.reading == "tape":
            return tape.decode(self.content)
        if self.reading == "fuzz-one-input":
            link.current.publish(None)
            data = examples.fuzz_one_input_data(self.content, link.current.journal)
            return reference.execute_on(executor.state, data)[0]
        try:
            return examples.encode_sample(executor.state, self.content)
        except examples.CannotEncode as refusal:
            raise UsageError(f"the test cannot take it: {refusal}") from None


@dataclass
class Gain:
    choices: list[Choice]
    call: Call | None = None
    """Given when the gain is fit to be saved as it is."""


class _TimeUp(BaseException):
    pass


@dataclass
class Shrink:
    """Sends each `Gain`. Returns whether it came to its end in time."""

    root: Path
    choices: list[Choice]
    identity: str
    seconds: float
    fatal: set[bytes]
    """Candidates that hung or killed an earlier attempt."""

    def run(self, executor: Executor, link: WorkerLink) -> bool:
        clock = time.perf_counter
        deadline = clock() + self.seconds
        state = executor.state
        vetoed = self.fatal | {tape.encode(c) for c in examples.gather(state, []).excused}

        def before(candidate: list[Choice]) -> bool:
            link.current.publish(candidate)
            if clock() > deadline:
                raise _TimeUp
            return not vetoed or tape.encode(candidate) not in vetoed

        def same_bug(error: BaseException) -> bool:
            return self.identity in diagnosis.identities(error, self.root)

        def on_gain(choices: list[Choice]) -> None:
            forget_captured_output()
            link.current.publish(choices)
            link.send(Gain(choices, reference.describe(state, choices).call))

        with executor.active(), contextlib.suppress(_TimeUp):
            minimize(executor, self.choices, same_bug, before=before, on_gain=on_gain)
            return True
        return False


@dataclass
class ShrinkFatal:
    """As `Shrink`, for an input that hangs or kills its process: each candidate gets a fork."""

    choices: list[Choice]
    identity: str
    seconds: float
    watch: Watch

    def run(self, executor: Executor, link: WorkerLink) -> bool:
        deadline = time.monotonic() + self.seconds

        def attempt(candidate: list[Choice]) -> Record | None:
            ending = self._try(executor, candidate, deadline)
            if ending.running is None or ending.death is None:
                return None
            if ending.death.identity != self.identity:
                return None
            drawn = ending.running.choices
            return executor.outline(drawn) or Record(drawn, [None] * len(drawn))

        with executor.active(), contextlib.suppress(_TimeUp):
            executor.uses_random = True
            if start := attempt(self.choices):
                shrink(start, attempt, on_gain=lambda record: link.send(Gain(record.choices)))
            return True
        return False

    def _try(self, executor: Executor, candidate: list[Choice], deadline: float) -> Ending:
        def body(link: WorkerLink) -> None:
            link.current.publish(None)
            executor.record(candidate, journal=link.current.journal)

        worker = Worker(body, self.watch)
        while time.monotonic() < deadline:
            wait([worker.connection], POLL_SECONDS / 2)
            for event in worker.events():
                assert isinstance(event, Ending)
                return event
        worker.stop()
        raise _TimeUp
