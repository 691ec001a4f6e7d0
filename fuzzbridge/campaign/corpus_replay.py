"""Runs stored inputs in workers, under a meter. One that hangs or crashes costs only itself."""

import inspect
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from fuzzbridge.bridge.executor import Executor
from fuzzbridge.campaign.options import usable_cores
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import UsageError
from fuzzbridge.store.settings import Settings
from fuzzbridge.targets.collector import Collection, Selection, with_targets
from fuzzbridge.targets.silence import silenced
from fuzzbridge.targets.target import Target, forget_captured_output
from fuzzbridge.workers.pool import Driver, Request, Routine, Skipped
from fuzzbridge.workers.process import Watch, WorkerLink
from fuzzbridge.workers.reaper import Reaper

_BATCH_SECONDS = 0.25
# Out of the reach of tests that patch the time module.
_clock = time.perf_counter


class Meter(Protocol):
    """Lives in the worker."""

    def run(self, saved: bytes, choices: list[Choice]) -> None: ...

    def take(self) -> Any:
        """What it has learned since the last call."""


@dataclass
class Swept:
    done: list[bytes] = field(default_factory=list)
    """The inputs that ran to their end, and whose readings arrived."""
    readings: list[Any] = field(default_factory=list)
    fatal: list[bytes] = field(default_factory=list)
    problem: str = ""
    """Why the target could not be run."""
    skipped: bool = False


@dataclass
class _Batch:
    count: int
    reading: Any


@dataclass
class _Sweep:
    tapes: list[bytes]
    meter: Callable[[Executor, WorkerLink], Meter]

    def run(self, executor: Executor, link: WorkerLink) -> None:
        meter, count, due = self.meter(executor, link), 0, _clock() + _BATCH_SECONDS
        executor.uses_random = True
        with executor.active():
            for index, saved in enumerate(self.tapes):
                choices = tape.decode(saved)
                link.current.publish(choices, index)
                meter.run(saved, choices)
                link.current.clear()
                count += 1
                if _clock() > due or index + 1 == len(self.tapes):
                    link.send(_Batch(count, meter.take()))
                    forget_captured_output()
                    count, due = 0, _clock() + _BATCH_SECONDS


def sweep(
    target: Target,
    watch: Watch,
    tapes: Sequence[bytes],
    meter: Callable[[Executor, WorkerLink], Meter],
    deadline: float = math.inf,
) -> Routine[Swept]:
    swept, left = Swept(), list(tapes)
    while left:
        events: list[Any] = []
        ending = yield Request(target, _Sweep(left, meter), watch, events.append, deadline)
        batches = [event for event in events if isinstance(event, _Batch)]
        count = sum(batch.count for batch in batches)
        swept.done += left[:count]
        swept.readings += [batch.reading for batch in batches]
        if ending.death is not None and ending.running is not None:
            swept.fatal.append(left.pop(ending.running.executions))
            del left[:count]
            continue
        if isinstance(ending.value, Skipped):
            swept.problem, swept.skipped = ending.value.reason, True
        elif ending.error is not None or ending.death is not None:
            swept.problem = ending.death.message if ending.death else str(ending.error)
        break
    return swept


def for_each_target(
    paths: tuple[str, ...],
    settings: Settings,
    visit: Callable[[Target, Watch, float], Routine[None]],
) -> Collection:
    """Collects, and visits the targets side by side.

    `visit` is also told what share of the time that is left is its own.
    """

    def act(collection: Collection) -> Collection:
        wanted = [t for t in collection.targets if not settings.for_target(t.id).exclude]
        if not wanted:
            reasons = [f"{left.id}: {left.reason}" for left in collection.left_out]
            raise UsageError("\n".join(["no target was found", *reasons[:5]]))
        jobs = settings.jobs or usable_cores()

        def lane(queue: Iterator[tuple[int, Target]]) -> Routine[None]:
            for index, target in queue:
                timeout = settings.for_target(target.id).timeout
                watch = Watch(settings.root, timeout, settings.memory)
                yield from visit(target, watch, min(1, jobs / (len(wanted) - index)))

        # coverage.py calls this as it starts, and the first call in a process scans every module.
        inspect.stack()
        queue = enumerate(wanted)
        with Reaper() as reaper:
            Driver(reaper).run([lane(queue) for _ in range(jobs)])
        return collection

    with silenced():
        return with_targets(Selection(paths), act)


def import_problems(collection: Collection) -> list[str]:
    return [f"{left.id}: {left.reason}" for left in collection.left_out if left.kind == "broken"]
