"""Runs stored inputs in workers, under an observer. One that hangs or crashes costs only itself."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from fuzzbridge.campaign.lane import Lane
from fuzzbridge.campaign.options import usable_cores
from fuzzbridge.errors import UsageError
from fuzzbridge.store.settings import Settings
from fuzzbridge.targets.collection import DRAFT_ADVICE, Collection, Selection, Target
from fuzzbridge.workers.jobs import Batch, Measure, Observer, Reading
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.pool import Pool, Request, Routine, ask


@dataclass
class Observed:
    done: list[bytes] = field(default_factory=list)
    """The inputs that ran to their end, and whose readings arrived."""
    readings: list[Reading] = field(default_factory=list)
    coverage: list[bytes] = field(default_factory=list)
    fatal: list[bytes] = field(default_factory=list)
    problem: str = ""
    """Why the target could not be run."""
    skipped: bool = False


@dataclass
class Visit:
    target: Target
    lane: Lane
    limits: Limits
    share: float
    """Its part of the time that is left."""

    def observe(
        self, tapes: Sequence[bytes], observer: Observer, deadline: float = math.inf
    ) -> Routine[Observed]:
        observed, left = Observed(), list(tapes)
        while left:
            batches: list[Batch] = []
            worker = yield from self.lane.worker_for(self.target)
            job, limits = Measure(self.target.id, left, observer), self.limits
            result = yield from ask(Request(worker, job, limits, batches.append, deadline))
            count = sum(batch.inputs for batch in batches)
            observed.done += left[:count]
            observed.readings += [reading for batch in batches for reading in batch.readings]
            observed.coverage += [batch.coverage for batch in batches[-1:] if batch.coverage]
            if result.death is not None and result.running is not None:
                observed.fatal.append(left.pop(result.running.executions))
                del left[:count]
                continue
            if result.skip or result.error or result.death:
                observed.problem = self.lane.pool.redactor.text(result.trouble)
                observed.skipped = bool(result.skip)
            break
        return observed


def for_each_target(
    paths: tuple[str, ...],
    settings: Settings,
    visit: Callable[[Visit], Routine[None]],
    coverage_sources: tuple[str, ...] | None = None,
) -> Collection:
    """Collects, and visits the targets side by side."""
    jobs = settings.jobs or usable_cores()
    with Pool(settings, Selection(paths), jobs) as pool:
        pool.setup = replace(pool.setup, coverage_sources=coverage_sources)
        first = pool.start()
        collection = pool.collect(first)
        wanted = [t for t in collection.targets if not settings.for_target(t.id).exclude]
        if not wanted:
            reasons = [f"{e.id}: {e.reason}" for e in collection.left_out if e.kind != "plain"]
            raise UsageError("\n".join(["no target was found", *(reasons[:5] or [DRAFT_ADVICE])]))
        serial = [target for target in wanted if settings.for_target(target.id).serial]
        queue, left = iter([target for target in wanted if target not in serial]), len(wanted)

        def work(lane: Lane, targets: Iterator[Target]) -> Routine[None]:
            nonlocal left
            for target in targets:
                limits = Limits(*target.limits(settings))
                left -= 1
                yield from visit(Visit(target, lane, limits, min(1, jobs / (left + 1))))

        own = work(Lane(pool, pool.start, first), itertools.chain(serial, queue))
        pool.run([own, *(work(Lane(pool, pool.start), queue) for _ in range(jobs - 1))])
    return collection


def import_problems(collection: Collection) -> list[str]:
    return [f"{left.id}: {left.reason}" for left in collection.left_out if left.kind == "broken"]
