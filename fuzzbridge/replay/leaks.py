"""Finds an input that leaves memory behind each time it runs, and where that is allocated."""

import contextlib
import gc
import tracemalloc
from collections.abc import Callable
from functools import partial

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.choices.tape import Choice
from fuzzbridge.clock import clock
from fuzzbridge.findings import diagnosis
from fuzzbridge.findings.sites import Spot
from fuzzbridge.findings.stacks import Place, user_places
from fuzzbridge.replay.jobs import FindLeak, Leak, Link
from fuzzbridge.replay.memory import owned_memory
from fuzzbridge.targets.protocol import forget_captured_output

_FRAMES = 12
_TRIAL_RUNS = 8
_LEAST_BYTES_A_RUN = 16
_SCREENING_SECONDS, _PROOF_SECONDS = 1.0, 1.5
# The allocator takes memory from the system in steps, so less than this says nothing.
_LEAST_UNTRACED = 8 * 2**20


class LeakFinder:
    """Call `run` in the test, and `result` after its own fixtures have been torn down."""

    def __init__(self, job: FindLeak, link: Link) -> None:
        self._job, self._link = job, link
        self._leak: Leak | None = None
        self._before = (0, 0)
        self._grown = 0

    def run(self, executor: Executor) -> None:
        executor.uses_random = True
        gc.collect()
        # Collecting is then quick enough to do for each measurement.
        gc.freeze()
        tracemalloc.start(_FRAMES)
        with executor.active():
            choices = self._likeliest(executor)
            leaks = choices is not None and self._is_steady(
                partial(self._repeat, executor, choices)
            )
        if choices is not None and leaks:
            self._link.current.clear()
            stack = _largest_allocation()
            message = "each run of this input leaves more memory behind"
            failure = diagnosis.diagnose_death(
                "memory", "MemoryLeak", message, [stack], self._link.root
            )
            self._leak = Leak(choices, reference.describe(executor.state, choices).call, failure)

    def result(self) -> Leak | None:
        """What a fixture of the test itself collects, as a mock does, is no leak."""
        gc.unfreeze()
        kept = _growth(self._before)
        tracemalloc.stop()
        return self._leak if kept > self._grown / 2 else None

    def _likeliest(self, executor: Executor) -> list[Choice] | None:
        """The first that leaks about as much as any."""
        growths, end = [], clock() + _SCREENING_SECONDS
        for given in self._job.inputs:
            self._link.current.publish(given)
            record, outcome = executor.record(given)
            if outcome is None:
                self._repeat(executor, record.choices, 2)
                before = _usage()
                self._repeat(executor, record.choices, _TRIAL_RUNS)
                after = _usage()
                growths.append((max(after[0] - before[0], after[1] - before[1]), record.choices))
            if clock() > end + _SCREENING_SECONDS * all(growth <= 0 for growth, _ in growths):
                break
        most = max((growth for growth, _ in growths), default=0)
        return next((choices for growth, choices in growths if growth >= most / 4), None)

    def _is_steady(self, repeat: Callable[[int], None]) -> bool:
        """A cache that is bounded stops growing, so go on for as long as can be afforded."""
        repeat(_TRIAL_RUNS)
        self._before, runs, end = _usage(), _TRIAL_RUNS, clock() + _PROOF_SECONDS
        while True:
            before = _usage()
            repeat(runs)
            self._grown = _growth(self._before)
            is_growing = _growth(before) >= max(runs * _LEAST_BYTES_A_RUN, self._grown / 4)
            if runs >= 4 * _TRIAL_RUNS and (clock() > end or self._grown > self._job.enough):
                return is_growing
            runs *= 2

    def _repeat(self, executor: Executor, choices: list[Choice], times: int) -> None:
        for _ in range(times):
            self._link.current.publish(choices)
            executor.run(choices)
        self._link.current.clear()


def _usage() -> tuple[int, int]:
    """What Python has allocated, and what the process owns beside tracemalloc's own tables."""
    forget_captured_output()
    gc.collect()
    owned = 0
    # The test may have a fake file system.
    with contextlib.suppress(Exception):
        owned = owned_memory() - tracemalloc.get_tracemalloc_memory()
    return tracemalloc.get_traced_memory()[0], owned


def _growth(before: tuple[int, int]) -> int:
    traced, owned = (now - then for now, then in zip(_usage(), before, strict=True))
    return max(traced, owned) if owned > _LEAST_UNTRACED and before[1] else traced


def _largest_allocation() -> list[Place]:
    for statistic in tracemalloc.take_snapshot().statistics("traceback")[:3]:
        places = [Place(frame.filename, frame.lineno, "") for frame in statistic.traceback]
        if stack := user_places(places):
            return [place._replace(function=Spot.at(place).function) for place in stack]
    return []
