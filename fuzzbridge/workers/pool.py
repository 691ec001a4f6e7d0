"""Runs routines side by side. A routine yields a request, and is resumed with its `Ending`."""

import math
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from typing import Any, Protocol, TypeAlias, TypeVar

import psutil

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.compatibility import can_compile
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.instrument.functions import index_new_functions
from fuzzbridge.search.plan import Progress
from fuzzbridge.targets.target import Target, TargetBroken, TargetSkipped
from fuzzbridge.workers.jobs import Job
from fuzzbridge.workers.process import POLL_SECONDS, Ending, Watch, Worker, WorkerLink
from fuzzbridge.workers.reaper import Reaper

Result = TypeVar("Result")

_LONGEST_WAIT_FOR_PAUSE = 1.0


@dataclass
class Request:
    target: Target
    job: Job
    watch: Watch
    on_event: Callable[[Any], list[bytes] | None] = lambda event: None
    """What it returns for a `Progress` is the worker's answer."""
    deadline: float = math.inf
    """On the monotonic clock. The worker is stopped then."""
    alone: bool = False
    """Whether the searches pause while this runs."""


@dataclass
class Skipped:
    """What a job returns when the test's set-up skips it."""

    reason: str


@dataclass
class Remark:
    """An event for the reader of the report."""

    text: str


Routine: TypeAlias = Generator[Request | None, Ending, Result]
"""Yielding None waits for a moment."""


class Running(Protocol):
    """A request that is being served, here or on another machine."""

    connection: Connection

    def events(self) -> Iterator[Any]: ...
    def answer(self, shared: list[bytes] | None) -> None: ...
    def stop(self) -> Ending: ...


@dataclass(eq=False)
class _Lane:
    routine: Routine[Any]
    request: Request | None = None
    worker: Running | None = None
    asked: float = 0.0
    held: tuple[list[bytes] | None] | None = None
    """The answer that a paused worker is waiting for."""


class Driver:
    def __init__(self, reaper: Reaper) -> None:
        self._reaper = reaper
        self.deadline = math.inf
        """Overrides every request's own."""
        self.on_poll: Callable[[], None] = lambda: None
        self.start: Callable[[Request], Running] = self.start_locally
        self._lanes: list[_Lane] = []
        can_compile()
        index_new_functions()

    def start_locally(self, request: Request) -> Running:
        return Worker(lambda link: _serve(request, link), request.watch, self._reaper.enlist)

    def add(self, routine: Routine[None]) -> None:
        """One more routine for the `run` that is under way."""
        self._lanes.append(_Lane(routine))

    def serve(self, request: Request) -> Ending:
        def asking() -> Routine[Ending]:
            return (yield request)

        return self.finish(asking())

    def finish(self, routine: Routine[Result]) -> Result:
        results = []

        def keeping() -> Routine[None]:
            results.append((yield from routine))

        self.run([keeping()])
        return results[0]

    def run(self, routines: Sequence[Routine[None]]) -> None:
        self._lanes = [_Lane(routine) for routine in routines]
        try:
            while self._lanes:
                for lane in self._lanes.copy():
                    self._advance(lane)
                self.on_poll()
                if self._lanes and not any(self._may_start(lane) for lane in self._lanes):
                    wait(
                        [lane.worker.connection for lane in self._lanes if lane.worker],
                        POLL_SECONDS,
                    )
        finally:
            for lane in self._lanes:
                if lane.worker is not None:
                    lane.worker.stop()

    def _advance(self, lane: _Lane) -> None:
        request, worker = lane.request, lane.worker
        if request is None:
            self._resume(lane, None)
        elif time.monotonic() > min(request.deadline, self.deadline):
            self._resume(lane, worker.stop() if worker else Ending(stopped=True))
        elif worker is None:
            if self._may_start(lane):
                lane.worker = self.start(request)
        else:
            for event in worker.events():
                if isinstance(event, Ending):
                    self._resume(lane, event)
                    return
                answer = request.on_event(event)
                if isinstance(event, Progress):
                    lane.held = (answer,)
            if lane.held is not None and (lane.held[0] is None or not self._is_pausing()):
                worker.answer(*lane.held)
                lane.held = None

    def _resume(self, lane: _Lane, ending: Ending | None) -> None:
        lane.worker, lane.held, lane.asked = None, None, time.monotonic()
        if ending is not None and isinstance(ending.error, InternalError):
            raise ending.error
        try:
            lane.request = next(lane.routine) if ending is None else lane.routine.send(ending)
        except StopIteration:
            self._lanes.remove(lane)

    def _is_pausing(self) -> bool:
        return any(lane.request is not None and lane.request.alone for lane in self._lanes)

    def _may_start(self, lane: _Lane) -> bool:
        if lane.request is None or lane.worker is not None:
            return False
        if not lane.request.alone:
            return not self._is_pausing()
        busy = [other.request for other in self._lanes if other.worker and other.held is None]
        if any(request is not None and request.alone for request in busy):
            return False
        # A worker that is stuck in one input would never pause.
        return not busy or time.monotonic() - lane.asked > _LONGEST_WAIT_FOR_PAUSE


def _check_room(limit: int) -> None:
    """Under so low a limit, every input would be a memory finding."""
    if (used := psutil.Process().memory_info().rss) > limit:
        raise UsageError(
            f"it needs {used / 2**20:,.0f} MiB before its first input, which is more than --memory"
        )


def _serve(request: Request, link: WorkerLink) -> Any:
    results = []

    def work(state: Any) -> None:
        _check_room(request.watch.memory)
        reference.prepare(state)
        try:
            results.append(request.job.run(Executor(state, compiled=can_compile()), link))
        finally:
            link.current.clear()

    try:
        complaint = request.target.run(work)
    except TargetSkipped as skip:
        return Skipped(str(skip))
    except TargetBroken as breakage:
        raise UsageError(str(breakage)) from None
    if complaint is not None:
        link.send(Remark(f"tear-down failed: {complaint}"))
    return results[0]
