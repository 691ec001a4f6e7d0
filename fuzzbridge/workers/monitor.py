"""Watches one job from outside for hangs and memory."""

import contextlib
import time
from collections import deque
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from fuzzbridge.choices.current_input import CurrentInput
from fuzzbridge.findings import diagnosis, stacks
from fuzzbridge.findings.finding import Failure, Kind
from fuzzbridge.replay.memory import owned_memory
from fuzzbridge.workers.connections import Connection
from fuzzbridge.workers.jobs import JobResult

CRASH_DUMP, STARVED_DUMP = "crash", "starved"
SAMPLES = 24
STARVED_SECONDS = 0.25

_LONGEST_IMPORTS = 120.0
_LEAST_WARM_UP = 5.0
_LONGEST_IN_STAGE = 2.5
_LEAST_TEAR_DOWN = 20.0
_WAIT_FOR_STACK = 2 * STARVED_SECONDS


@dataclass(frozen=True)
class Limits:
    timeout: float
    memory: int
    warms_up: bool = False
    """Whether the first input gets longer, to compile or load what later ones reuse."""
    known_hangs: frozenset[str] = frozenset()
    """Identities at which a stuck input is given up early."""
    patience: float = 0.1
    """The seconds after which that is done."""


class Monitor:
    def __init__(
        self, pid: int, current: CurrentInput, samples: Connection, scratch: Path, root: Path
    ) -> None:
        self._pid, self._current, self._connection = pid, current, samples
        self._scratch, self._root = scratch, root
        self._samples: deque[list[stacks.Place]] = deque(maxlen=SAMPLES)
        self._stamp: bytes | None = None
        self._since = self._looked = time.monotonic()
        self._importing = 0.0
        self._owned = self._owned_before = 0
        self._is_compared = False

    @property
    def stuck(self) -> float:
        """The seconds spent so far in the current input, less its imports."""
        return self._looked - self._since - min(self._importing, _LONGEST_IMPORTS)

    @cached_property
    def _process(self) -> psutil.Process:
        return psutil.Process(self._pid)

    def look(self, limits: Limits) -> JobResult[Any] | None:
        """The job's end, if the worker must be killed."""
        self._follow()
        if self._stamp is None:
            return None
        if self._current.is_tearing_down():
            longest = max(_LEAST_TEAR_DOWN, 2 * limits.timeout)
            message = f"the tear-down ran for more than {longest:g} s"
            return self._ending("timeout", "Timeout", message) if self.stuck > longest else None
        if self._current.is_in_stage() and self.stuck > _LONGEST_IN_STAGE:
            return self._ending("timeout", "Timeout", "the solver or a custom mutator was stuck")
        with contextlib.suppress(psutil.Error):
            before, self._owned = self._owned, owned_memory(self._process)
            if self._since == self._looked:
                self._owned_before = before or self._owned
            if self._owned > limits.memory:
                message = f"the process used more than {limits.memory / 2**20:,.0f} MiB"
                return self._ending("memory", "OutOfMemory", message)
        message = f"the input ran for more than {limits.timeout:g} s"
        if self.stuck > limits.timeout and self.stuck > self._longest(limits):
            return self._ending("timeout", "Timeout", message)
        is_due = limits.known_hangs and not self._is_compared and self.stuck > limits.patience
        if is_due and (len(self._samples) == SAMPLES or self._dumped(STARVED_DUMP)):
            self._is_compared = True
            ending = self._ending("timeout", "Timeout", message)
            if ending and ending.death and ending.death.identity in limits.known_hangs:
                return ending
        return None

    def crash(self, type_: str, message: str) -> Failure:
        return diagnosis.diagnose_death(
            "crash", type_, message, self._dumped(CRASH_DUMP), self._root
        )

    def _longest(self, limits: Limits) -> float:
        running = self._current.read() if limits.warms_up else None
        is_first = running is not None and running.executions == 0
        return limits.timeout + _LEAST_WARM_UP * is_first

    def _follow(self) -> None:
        now, stamp = time.monotonic(), self._current.stamp()
        if stamp != self._stamp:
            self._stamp, self._since, self._importing, self._is_compared = stamp, now, 0.0, False
            self._samples.clear()
        elif now - self._looked > 1:
            # We were not running ourselves, as when a laptop sleeps, so that time proves nothing.
            self._since += now - self._looked
        elif stamp is not None and any(map(stacks.is_importing, self._stacks()[-1:])):
            self._importing += now - self._looked
        self._looked = now
        with contextlib.suppress(EOFError, OSError):
            while self._connection.poll():
                sampled, stack = self._connection.recv()
                if sampled == stamp:
                    self._samples.append(stack)

    def _stacks(self) -> list[list[stacks.Place]]:
        return self._dumped(STARVED_DUMP) or list(self._samples)

    def _dumped(self, name: str) -> list[list[stacks.Place]]:
        with contextlib.suppress(OSError):
            text = (self._scratch / name).read_text("ascii", "replace")
            stack = text and stacks.dumped_stack(text[-100_000:], is_growing=name == STARVED_DUMP)
            return [stack] if stack else []
        return []

    def _ending(self, kind: Kind, type_: str, message: str) -> JobResult[Any] | None:
        grown = self._owned - self._owned_before
        stamp, stuck, running = self._stamp, self.stuck, self._current.read()
        if self._current.stamp() != stamp:
            return None
        samples, end = self._stacks(), time.monotonic() + _WAIT_FOR_STACK

        def is_telling() -> bool:
            # The sampler may have starved after it saw only the input's set-up.
            return any(map(stacks.user_places, samples)) if kind == "timeout" else bool(samples)

        while not is_telling() and self._stamp == stamp and time.monotonic() < end:
            self._connection.poll(0.01)
            self._follow()
            samples = self._stacks()
        if kind == "timeout" and (self._stamp != stamp or self._is_excused(samples)):
            return None
        failure = diagnosis.diagnose_death(kind, type_, message, samples, self._root)
        return JobResult(death=failure, running=running, stuck=stuck, grown=grown)

    def _is_excused(self, samples: list[list[stacks.Place]]) -> bool:
        return self._importing < _LONGEST_IMPORTS and any(map(stacks.is_importing, samples[-1:]))
