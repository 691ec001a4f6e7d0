"""One worker, as the coordinator sees it."""

import contextlib
import itertools
import shutil
import signal
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Protocol

from fuzzbridge.choices.current_input import CurrentInput
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.finding import Failure
from fuzzbridge.replay.jobs import Job
from fuzzbridge.search.plan import Found
from fuzzbridge.store.files import explained
from fuzzbridge.workers.connections import Connection
from fuzzbridge.workers.jobs import Finish, JobResult, Setup
from fuzzbridge.workers.launcher import Launcher
from fuzzbridge.workers.monitor import Limits, Monitor

CURRENT_INPUT, ERRORS = "input", "errors"
# A worker that never stops sending must still be watched.
_EVENTS_PER_LOOK = 50


class Worker(Protocol):
    """Here, or on another machine."""

    setup: Setup
    connection: Connection
    """To wait on."""
    is_alive: bool

    def is_ready(self) -> bool:
        """Whether it has collected, or never will."""

    def submit(self, job: Job[Any], limits: Limits) -> None: ...

    def events(self) -> Iterator[Any]:
        """What has happened since the last call. Nothing follows a `JobResult`."""

    def answer(self, shared: list[bytes] | None) -> None:
        """Let it go on after a `Progress`, or with None, end its time slice."""

    def is_tearing_down(self) -> bool: ...
    def kill(self) -> JobResult[Any]: ...


class Process:
    def __init__(self, setup: Setup, number: int, scratch: Path, launcher: Launcher) -> None:
        """No other live worker has its `number`."""
        self.setup, self.number, self._launcher = setup, number, launcher
        with explained(f"cannot write in {scratch}"):
            self._scratch = Path(tempfile.mkdtemp(dir=scratch))
            self._current = CurrentInput.create(self._scratch / CURRENT_INPUT)
        self.connection, theirs = Pipe()
        self._samples, sampler = Pipe(duplex=False)
        environment = {
            "PYTEST_XDIST_WORKER": f"gw{number}",
            "PYTEST_XDIST_WORKER_COUNT": str(max(setup.jobs, number + 1)),
            "PYTEST_XDIST_TESTRUNUID": setup.run_id,
        }
        with (self._scratch / ERRORS).open("wb") as errors:
            ends = [theirs, sampler]
            self._process = launcher.launch(setup, environment, self._scratch, errors, ends)
        self._started = time.monotonic()
        self.start_seconds: float | None = None
        self.is_alive = True
        self._end: JobResult[Any] | None = None
        self._has_found = self._is_finishing = False
        self._send(setup)

    @cached_property
    def _monitor(self) -> Monitor:
        """A fork server may take a while to say what the process is."""
        return Monitor(
            self._process.pid, self._current, self._samples, self._scratch, self.setup.root
        )

    def is_ready(self) -> bool:
        if self.start_seconds is None and self.is_alive:
            has_exited = self._process.poll() is not None
            message = None
            with contextlib.suppress(EOFError, OSError):
                if self.connection.poll():
                    message = self.connection.recv()
            if message is True:
                self.start_seconds = time.monotonic() - self._started
                self._launcher.tell_reaper(self._process.pid)
            elif isinstance(message, JobResult):
                self._close(message)
            elif has_exited:
                self._close(JobResult(error=UsageError(self._why_it_did_not_start())))
        return self.start_seconds is not None or not self.is_alive

    def submit(self, job: Job[Any], limits: Limits) -> None:
        self._limits, self._has_found, self._is_finishing = limits, False, isinstance(job, Finish)
        self._send((job, limits.memory))

    def answer(self, shared: list[bytes] | None) -> None:
        self._send(shared)

    def events(self) -> Iterator[Any]:
        if self._end is not None:
            yield self._end
            return
        has_exited = self._process.poll() is not None
        with contextlib.suppress(EOFError, OSError):
            for _ in itertools.count() if has_exited else range(_EVENTS_PER_LOOK):
                if not self.connection.poll():
                    break
                event = self.connection.recv()
                self._has_found |= isinstance(event, Found)
                if isinstance(event, JobResult):
                    if self._has_found or event.late:
                        event.history = self._current.history()
                    yield self._close(event) if self._is_finishing else event
                    return
                yield event
        if has_exited:
            yield self._died(JobResult(death=self._crash(), running=self._current.read()))
        elif overrun := self._monitor.look(self._limits):
            yield self._died(overrun)

    def is_tearing_down(self) -> bool:
        return self.is_alive and self._current.is_tearing_down()

    def kill(self) -> JobResult[Any]:
        if not self.is_alive:
            return JobResult(stopped=True)
        running, stuck = self._current.read(), self._monitor.stuck
        history = self._current.history() if self._has_found else JobResult.history
        return self._close(JobResult(stopped=True, running=running, stuck=stuck, history=history))

    def _died(self, result: JobResult[Any]) -> JobResult[Any]:
        result.history = self._current.history()
        if result.death is not None and self._current.is_tearing_down():
            result.late, result.death = [replace(result.death, stage="session")], None
            result.error = UsageError(f"in its tear-down, {result.late[0].message}")
        return self._close(result)

    def _crash(self) -> Failure:
        if (code := self._process.returncode or 0) >= 0:
            return self._monitor.crash("Exit", f"the process exited with status {code}")
        name = signal.Signals(-code).name if -code in set(signal.Signals) else f"Signal{-code}"
        message = f"the process was killed by {name} ({signal.strsignal(-code)})"
        return self._monitor.crash(name, message)

    def _why_it_did_not_start(self) -> str:
        output = (self._scratch / ERRORS).read_text(errors="replace")[-2000:].strip()
        return f"while pytest collected the tests, {self._crash().message}\n{output}".strip()

    def _send(self, message: object) -> None:
        # A death is noticed by `events`.
        with contextlib.suppress(OSError):
            self.connection.send(message)

    def _close(self, result: JobResult[Any]) -> JobResult[Any]:
        self._launcher.end(self._process)
        for resource in (self.connection, self._samples, self._current):
            resource.close()
        shutil.rmtree(self._scratch, ignore_errors=True)
        self.is_alive = False
        self._end = JobResult(error=result.error or UsageError("its worker has ended"))
        return result
