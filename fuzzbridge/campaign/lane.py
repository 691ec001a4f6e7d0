"""One of the `--jobs`: a worker, and those that take its place when it must go."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from fuzzbridge.choices.current_input import History
from fuzzbridge.findings.finding import Failure
from fuzzbridge.targets.collection import Target
from fuzzbridge.workers.jobs import JobResult
from fuzzbridge.workers.pool import Pool, Routine
from fuzzbridge.workers.process import Worker


@dataclass(eq=False)
class Lane:
    pool: Pool
    start: Callable[[], Worker]
    worker: Worker | None = None
    is_local: bool = True
    path: str = ""
    """The file whose fixtures its worker has set up."""
    late: list[tuple[Failure, History, str]] = field(default_factory=list)
    """What pytest has reported that no input raised, each with the last target to have run."""
    must_restart: bool = False
    _last: Target | None = None
    _targets: set[Target] = field(default_factory=set)
    _left_paths: set[str] = field(default_factory=set)

    def worker_for(self, target: Target, *, unshared: bool = False) -> Routine[Worker]:
        """An `unshared` one has run no other target."""
        if self.must_restart or (unshared and self._targets - {target}):
            yield from self.retire()
        if self.worker is None or not self.worker.is_alive:
            self.worker = self.start()
            self._forget()
        self.path = target.path
        return self.worker

    def has_left(self, target: Target) -> bool:
        """Whether its worker has torn down the target's module before, as pytest never would."""
        return target.path in self._left_paths

    def note(self, target: Target, result: JobResult[Any]) -> None:
        """Call it after each job."""
        before = self._last or target
        self.late += [(f, result.history, (before if f.late else target).id) for f in result.late]
        self._left_paths |= {before.path} - {target.path}
        self._last = target
        self._targets.add(target)
        self.must_restart |= result.is_last

    def retire(self) -> Routine[None]:
        worker, self.worker, self.path, self.must_restart = self.worker, None, "", False
        if worker is not None:
            result = yield from self.pool.retire(worker)
            if self._last is not None:
                self.late += [(failure, result.history, self._last.id) for failure in result.late]
        self._forget()

    def _forget(self) -> None:
        self._last, self._targets, self._left_paths = None, set(), set()
