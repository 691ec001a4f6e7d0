"""One forked worker, watched from outside for hangs, memory and sudden death."""

import contextlib
import faulthandler
import itertools
import os
import resource
import signal
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NoReturn

import psutil

from fuzzbridge.choices.current_input import CurrentInput, Running
from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.findings import diagnosis
from fuzzbridge.findings.finding import Failure, Kind
from fuzzbridge.search.plan import Progress, SliceOver

POLL_SECONDS = 0.02
# Ignored by default, so it does no harm to a subject that has taken over the usual signals.
_SAMPLE_SIGNAL = signal.SIGURG
_SAMPLES = 24
# A worker that never stops sending must still be watched.
_EVENTS_PER_LOOK = 50


@dataclass(frozen=True)
class Watch:
    root: Path
    timeout: float
    memory: int
    known_hangs: frozenset[str] = frozenset()
    """Identities at which a stuck input is given up early."""
    patience: float = 0.1
    """The seconds after which that is done."""


@dataclass
class Ending:
    """The last event of every worker."""

    value: Any = None
    """What its job returned."""
    error: UsageError | InternalError | None = None
    death: Failure | None = None
    """Why it died, or was killed by its watch."""
    stopped: bool = False
    """Whether it was killed because time ran out."""
    running: Running | None = None
    """The input that it died or was stopped in."""
    stuck: float = 0.0
    """The seconds that it spent in that input, if its watch killed it."""


class WorkerLink:
    """The worker's end of the pipe."""

    def __init__(self, connection: Connection, current: CurrentInput) -> None:
        self._connection, self.current = connection, current

    def send(self, event: object) -> None:
        self._connection.send(event)

    def report(self, progress: Progress) -> list[bytes]:
        """Waits for the answer, which is how a worker is paused."""
        self._connection.send(progress)
        shared: list[bytes] | None = self._connection.recv()
        if shared is None:
            raise SliceOver
        return shared


class Worker:
    def __init__(
        self,
        body: Callable[[WorkerLink], Any],
        watch: Watch,
        enlist: Callable[[], None] = lambda: None,
    ) -> None:
        self._watch, self._current = watch, CurrentInput()
        self._dump = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.connection, theirs = Pipe()
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._pid = os.fork()
        if self._pid == 0:
            self._work(body, theirs, enlist)
        theirs.close()
        self._process = psutil.Process(self._pid)
        self._stamp: bytes | None = None
        self._since = self._looked = time.monotonic()
        self._sampled = False

    def answer(self, shared: list[bytes] | None) -> None:
        """Let the worker go on after a `Progress`, or with None, end its slice."""
        with contextlib.suppress(OSError):
            self.connection.send(shared)

    def events(self) -> Iterator[Any]:
        """What has happened since the last call. Nothing follows an `Ending`."""
        pid, status = os.waitpid(self._pid, os.WNOHANG)
        with contextlib.suppress(EOFError, OSError):
            for _ in itertools.count() if pid else range(_EVENTS_PER_LOOK):
                if not self.connection.poll():
                    break
                event = self.connection.recv()
                if isinstance(event, Ending):
                    self._close(kill=not pid)
                    yield event
                    return
                yield event
        if pid:
            ending = Ending(death=self._crash(status), running=self._current.read())
            self._close(kill=False)
            yield ending
        elif overrun := self._overrun():
            self._kill_descendants()
            self._close(kill=True)
            yield overrun

    def stop(self) -> Ending:
        self._kill_descendants()
        self._close(kill=True)
        return Ending(stopped=True, running=self._current.read())

    def _work(
        self, body: Callable[[WorkerLink], Any], connection: Connection, enlist: Callable[[], None]
    ) -> NoReturn:
        try:
            enlist()
            self.connection.close()
            _leave_a_stack_at_death(self._dump.fileno())
            try:
                ending = Ending(value=body(WorkerLink(connection, self._current)))
            except UsageError as error:
                ending = Ending(error=UsageError(str(error)))
            except BaseException:
                ending = Ending(error=InternalError(traceback.format_exc()))
            self._current.clear()
            connection.send(ending)
        finally:
            _exit(0)

    def _overrun(self) -> Ending | None:
        now, stamp, watch = time.monotonic(), self._current.stamp(), self._watch
        if stamp != self._stamp:
            self._stamp, self._since, self._sampled = stamp, now, False
        elif now - self._looked > 1:
            # We were not running ourselves, as when a laptop sleeps, so that time proves nothing.
            self._since += now - self._looked
        self._looked = now
        if stamp is None:
            return None
        with contextlib.suppress(psutil.Error):
            if self._process.memory_info().rss > watch.memory:
                message = f"the process used more than {watch.memory / 2**20:,.0f} MiB"
                return self._verdict("memory", "OutOfMemory", message, 3)
        is_late = now - self._since > watch.timeout
        if is_late or (
            watch.known_hangs and not self._sampled and now - self._since > watch.patience
        ):
            self._sampled = True
            message = f"the input ran for more than {watch.timeout:g} s"
            ending = self._verdict("timeout", "Timeout", message, _SAMPLES)
            if ending and ending.death and (is_late or ending.death.identity in watch.known_hangs):
                return ending
        return None

    def _verdict(self, kind: Kind, type_: str, message: str, samples: int) -> Ending | None:
        # The signal wakes a sleeping C call, so the input may be gone after the first sample.
        running = self._current.read()
        if running is None or self._current.stamp() != self._stamp:
            return None
        dumps = [self._sample()]
        while dumps[-1] and len(dumps) < samples:
            dump = self._sample()
            if self._current.stamp() != self._stamp:
                break
            dumps.append(dump)
        failure = diagnosis.diagnose_death(kind, type_, message, "".join(dumps), self._watch.root)
        return Ending(death=failure, running=running, stuck=time.monotonic() - self._since)

    def _sample(self) -> str:
        """The worker's stack as faulthandler writes it, or nothing if it does not answer."""
        descriptor, size = self._dump.fileno(), 0
        self._empty_dump()
        os.kill(self._pid, _SAMPLE_SIGNAL)
        # Wait until the dump has begun, and has stopped growing.
        for _ in range(200):
            time.sleep(0.001)
            size, last = os.fstat(descriptor).st_size, size
            if size == last > 0:
                break
        dump = os.pread(descriptor, size, 0).decode("ascii", "replace")
        self._empty_dump()
        return dump

    def _empty_dump(self) -> None:
        self._dump.seek(0)
        self._dump.truncate()

    def _crash(self, status: int) -> Failure:
        if (code := os.waitstatus_to_exitcode(status)) < 0:
            type_ = signal.Signals(-code).name if -code in set(signal.Signals) else f"Signal{-code}"
            message = f"the process was killed by {type_} ({signal.strsignal(-code)})"
        else:
            type_, message = "Exit", f"the process exited with status {code}"
        self._dump.seek(0)
        dump = self._dump.readall().decode("ascii", "replace")
        return diagnosis.diagnose_death("crash", type_, message, dump, self._watch.root)

    def _kill_descendants(self) -> None:
        """What a stuck input has started would otherwise run on until the command ends."""
        with contextlib.suppress(psutil.Error):
            os.kill(self._pid, signal.SIGSTOP)
            for descendant in self._process.children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    descendant.kill()

    def _close(self, *, kill: bool) -> None:
        if kill:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
        self.connection.close()
        self._dump.close()


_exit = os._exit


def _leave_a_stack_at_death(descriptor: int) -> None:
    pid = os.getpid()

    def exit_with_stack(status: int) -> NoReturn:
        if os.getpid() == pid:
            faulthandler.dump_traceback(descriptor, all_threads=False)
        _exit(status)

    os._exit = exit_with_stack
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable(descriptor, all_threads=False)
    faulthandler.register(_SAMPLE_SIGNAL, descriptor, all_threads=False)
