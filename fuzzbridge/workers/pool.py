"""Starts and retires workers, and runs routines side by side on them.

A routine is a generator that yields a `Request`, and is resumed with its `JobResult`.
"""

import itertools
import math
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any, Generic, Self, TypeAlias, TypeVar

from fuzzbridge.changes.checkout import Checkout
from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.findings.finding import Launch
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.secrets import Redactor
from fuzzbridge.replay.jobs import Job
from fuzzbridge.search.plan import Progress
from fuzzbridge.store.settings import Settings
from fuzzbridge.targets.collection import Collection, Selection
from fuzzbridge.targets.syntax import is_script
from fuzzbridge.workers.jobs import Collect, Finish, JobResult, Setup
from fuzzbridge.workers.launcher import Launcher
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.process import Process, Worker

Result = TypeVar("Result")

_POLL_SECONDS = 0.02
_NUMBERS_APART = 1000
_LONGEST_WAIT_FOR_PAUSE = 1.0
LONGEST_SET_UP = 600.0
"""For collecting and for fixtures, where no budget says otherwise."""


@dataclass
class Request(Generic[Result]):
    worker: Worker
    job: Job[Result]
    limits: Limits
    on_event: Callable[[Any], list[bytes] | None] = lambda event: None
    """What it returns for a `Progress` is the worker's answer."""
    deadline: float = math.inf
    """On the monotonic clock. The worker is killed then, unless it is tearing down."""
    alone: bool = False
    """Whether the searches pause while this runs."""


Routine: TypeAlias = Generator[Request[Any] | None, Any, Result]
"""Yielding None waits for a moment."""


def ask(request: Request[Result]) -> Routine[JobResult[Result]]:
    result: JobResult[Result] = yield request
    return result


def hash_seed() -> str:
    """Without a fixed one, no seed repeats a run."""
    given = os.environ.get("PYTHONHASHSEED", "")
    return given if given.isdecimal() else "0"


@dataclass(eq=False)
class _Task:
    routine: Routine[Any]
    is_awaited: bool = True
    request: Request[Any] | None = None
    is_submitted: bool = False
    ready_since: float | None = None
    held: tuple[list[bytes] | None] | None = None
    """The answer that a paused worker is waiting for."""


class Pool:
    """Leaving it as a context manager gives each worker's fixtures their tear-down."""

    def __init__(self, settings: Settings, selection: Selection, jobs: int = 1) -> None:
        for path in selection.paths:
            if not os.path.exists(file := TargetId.parse(path).path):
                raise UsageError(f"{file}: no such file or folder")
        words = settings.pytest_arguments
        are_own = bool(words) and _is_one_script(selection)
        self.setup = Setup(
            settings.root,
            settings.corpus,
            selection,
            () if are_own else words,
            Path.cwd(),
            Launch(hash_seed(), words if are_own else ()),
            jobs,
            run_id=os.urandom(16).hex(),
        )
        self.limits = Limits(settings.timeout, settings.memory)
        self.redactor = Redactor(settings.root)
        self.deadline = self.tear_down_deadline = math.inf
        """These override every request's own."""
        self.on_poll: Callable[[], None] = lambda: None
        # Started from one of xdist's workers, ours must not take the databases of the others.
        outer = os.environ.get("PYTEST_XDIST_WORKER", "").removeprefix("gw")
        self.first_number = _NUMBERS_APART * (1 + int(outer)) if outer.isdecimal() else 0
        self.start_seconds = 0.0
        """What starting a worker takes."""
        self._processes: list[Process] = []
        self._retiring: set[Worker] = set()
        self._spare: Process | None = None
        self._tasks: list[_Task] = []
        self._files: set[str] = set()

    @property
    def launch(self) -> Launch:
        """That of its workers, fit to be saved."""
        launch = self.setup.launch
        return launch._replace(arguments=self.redactor.value(launch.arguments))

    def __enter__(self) -> Self:
        self.scratch = Path(tempfile.mkdtemp(prefix="fuzzbridge-"))
        self._launcher = Launcher(self.scratch)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self.on_poll = lambda: None
            self._tasks = [task for task in self._tasks if not task.is_awaited]
            if kind is None or issubclass(kind, UsageError):
                for process in self._processes:
                    self.dismiss(process)
                while self._tasks:
                    self._step()
        finally:
            for process in self._processes:
                process.kill()
            self._launcher.close()
            shutil.rmtree(self.scratch, ignore_errors=True)

    def start(
        self,
        files: Iterable[str] | None = None,
        launch: Launch | None = None,
        checkout: Checkout | None = None,
        *,
        may_fork: bool = True,
    ) -> Process:
        """A process that has run nothing. Without `files`, it collects all and can search."""
        setup = replace(self._setup_for(files, launch), may_fork=may_fork)
        if checkout is not None:
            # The base may lack other files of the selection.
            setup = replace(setup, files=None if files is None else tuple(files)).moved_to(checkout)
        if (spare := self._spare) and spare.is_alive and _covers(spare.setup, setup):
            self._spare = None
            return spare
        self._processes = [process for process in self._processes if process.is_alive]
        taken = {process.number for process in self._processes}
        number = next(
            number for number in itertools.count(self.first_number) if number not in taken
        )
        self._processes.append(Process(setup, number, self.scratch, self._launcher))
        return self._processes[-1]

    def keep_spare(
        self, files: Iterable[str] | None = None, launch: Launch | None = None
    ) -> Process:
        """Have the next such process start now."""
        spare = self.start(files, launch)
        self.drop_spare()
        self._spare = spare
        return spare

    def drop_spare(self) -> None:
        if self._spare is not None:
            self.dismiss(self._spare)
            self._spare = None

    def collect(self, worker: Worker, seconds: float = LONGEST_SET_UP) -> Collection:
        deadline = time.monotonic() + seconds
        result = self.finish(ask(Request(worker, Collect(), self.limits, deadline=deadline)))
        if result.stopped:
            raise UsageError(f"pytest had not collected the tests after {seconds:.0f} s")
        if result.value is None:
            raise UsageError(self.redactor.text(result.trouble))
        self.setup = replace(self.setup, compiles=result.value.compiles)
        if worker.setup.files is None:
            self._files = result.value.files | result.value.modules
        return result.value

    def retire(
        self, worker: Worker, limits: Limits | None = None, *, is_judged: bool = True
    ) -> Routine[JobResult[None]]:
        """Have it end its session. The result holds what fails only then."""
        self._retiring.add(worker)
        try:
            if not (worker.is_ready() and worker.is_alive):
                worker.kill()
                return JobResult()
            return (
                yield from ask(Request(worker, Finish(is_judged=is_judged), limits or self.limits))
            )
        finally:
            self._retiring.discard(worker)

    def dismiss(self, worker: Worker) -> None:
        """Retire it in the background."""
        if worker.is_alive and worker not in self._retiring:
            self._retiring.add(worker)
            self._tasks.append(_Task(self.retire(worker, is_judged=False), is_awaited=False))

    def settle(self) -> Routine[None]:
        """Wait until those that were dismissed hold no port or database."""
        self.drop_spare()
        while self._retiring:
            yield None

    def add(self, routine: Routine[None]) -> None:
        """One more routine for the `run` that is under way."""
        self._tasks.append(_Task(routine))

    def finish(self, routine: Routine[Result]) -> Result:
        results = []

        def keeping() -> Routine[None]:
            results.append((yield from routine))

        self.run([keeping()])
        return results[0]

    def run(self, routines: Sequence[Routine[None]]) -> None:
        self._tasks += map(_Task, routines)
        try:
            while any(task.is_awaited for task in self._tasks):
                self._step()
        finally:
            for task in [task for task in self._tasks if task.is_awaited]:
                self._tasks.remove(task)
                if task.request is not None and task.is_submitted:
                    task.request.worker.kill()

    def _setup_for(self, files: Iterable[str] | None, launch: Launch | None) -> Setup:
        only = None if files is None else tuple(dict.fromkeys(files))
        if only is not None and self._files and self._files.issubset(only):
            only = None
        if launch is not None:
            launch = launch._replace(arguments=tuple(self.redactor.revealed([*launch.arguments])))  # type: ignore[arg-type]
        launch = launch or self.setup.launch
        return replace(self.setup, files=only, launch=launch, searches=files is None)

    def _step(self) -> None:
        has_moved = [self._advance(task) for task in self._tasks.copy()]
        self.on_poll()
        if not any(has_moved):
            workers = [task.request.worker for task in self._tasks if task.request]
            if connections := [worker.connection for worker in workers if worker.is_alive]:
                wait(connections, _POLL_SECONDS)
            else:
                time.sleep(_POLL_SECONDS / 4)

    def _advance(self, task: _Task) -> bool:
        """Says whether there may be more to do at once."""
        if (request := task.request) is None:
            return self._resume(task, None)
        worker, now = request.worker, time.monotonic()
        deadline = min(request.deadline, self.deadline)
        if now > deadline and (isinstance(request.job, Finish) or worker.is_tearing_down()):
            deadline = self.tear_down_deadline
        if now > deadline:
            return self._resume(
                task, worker.kill() if task.is_submitted else JobResult(stopped=True)
            )
        if not task.is_submitted:
            if not (worker.is_ready() and self._may_start(task, request)):
                return False
            worker.submit(request.job, request.limits)
            task.is_submitted = True
            self.start_seconds = getattr(worker, "start_seconds", None) or self.start_seconds
        for event in worker.events():
            if isinstance(event, JobResult):
                return self._resume(task, event)
            answer = request.on_event(event)
            if isinstance(event, Progress):
                task.held = (answer,)
        if task.held is not None and (task.held[0] is None or not self._is_paused(task)):
            worker.answer(*task.held)
            task.held = None
        return False

    def _resume(self, task: _Task, result: JobResult[Any] | None) -> bool:
        task.is_submitted, task.held, task.ready_since = False, None, None
        if result is not None:
            self.redactor.learn(result.secrets)
            if isinstance(result.error, InternalError) and task.is_awaited:
                raise result.error
        try:
            task.request = task.routine.send(result)
        except StopIteration:
            self._tasks.remove(task)
            return True
        return task.request is not None

    def _is_paused(self, task: _Task) -> bool:
        if task.request is not None and task.request.alone:
            return False
        return any(t.request and t.request.alone and t.ready_since for t in self._tasks)

    def _may_start(self, task: _Task, request: Request[Any]) -> bool:
        task.ready_since = task.ready_since or time.monotonic()
        if not request.alone:
            return isinstance(request.job, Finish) or not self._is_paused(task)
        busy = [t.request for t in self._tasks if t.is_submitted and t.held is None and t.request]
        busy = [other for other in busy if not isinstance(other.job, Finish)]
        if any(other.alone for other in busy):
            return False
        # A worker that is stuck in one input would never pause.
        return not busy or time.monotonic() - task.ready_since > _LONGEST_WAIT_FOR_PAUSE


def _is_one_script(selection: Selection) -> bool:
    """Whether the paths hold one atheris script, and nothing that pytest takes for tests."""
    paths = [Path(TargetId.parse(path).path) for path in selection.paths]
    files = {file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])}
    scripts = {file for file in files if is_script(file)}
    is_test = (f in paths or f.match("test_*.py") or f.match("*_test.py") for f in files - scripts)
    return len(scripts) == 1 and not any(is_test)


def _covers(has: Setup, wanted: Setup) -> bool:
    is_alike = (has.files, has.launch, has.root) == (wanted.files, wanted.launch, wanted.root)
    return is_alike and has.searches >= wanted.searches and wanted.may_fork
