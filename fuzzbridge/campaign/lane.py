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
    _targets: list[Target] = field(default_factory=list)

    def worker_for(self, target: Target, *, unshared: bool = False) -> Routine[Worker]:
        """An `unshared` one has run no other target."""
        if self.must_restart or (unshared and set(self._targets) - {target}):
            yield from self.retire()
        if self.worker is None or not self.worker.is_alive:
            self.worker, self._targets = self.start(), []
        self.path = target.path
        return self.worker

    def has_left(self, target: Target) -> bool:
        """Whether its worker has torn down the target's module before, as pytest never would."""
        paths = [each.path for each in self._targets]
        return target.path in paths and set(paths[paths.index(target.path) :]) != {target.path}

    def note(self, target: Target, result: JobResult[Any]) -> None:
        """Call it after each job."""
        before = self._targets[-1:] or [target]
        self.late += [
            (f, result.history, (before[0] if f.late else target).id) for f in result.late
        ]
        self._targets += [target] * (self._targets[-1:] != [target])
        self.must_restart |= result.is_last

    def retire(self) -> Routine[None]:
        worker, self.worker, self.path, self.must_restart = self.worker, None, "", False
        if worker is not None:
            result = yield from self.pool.retire(worker)
            self.late += [
                (f, result.history, t.id) for f in result.late for t in self._targets[-1:]
            ]
        self._targets = []
