"""What pruning measures: coverage.py's arcs, and the counts that guide the search."""

import os
from collections.abc import Hashable, Set
from typing import Any, NamedTuple

import hypothesis
from coverage import Coverage

import fuzzbridge
from fuzzbridge.bridge.executor import REJECTED, Executor
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.origins import Origin, origin_of
from fuzzbridge.instrument.counters import features
from fuzzbridge.instrument.instrumenter import Instrumenter
from fuzzbridge.workers.process import WorkerLink

_MOST_EVENTS = 1024


class Reading(NamedTuple):
    """Only an input of which there is something to say gets one."""

    saved: bytes
    news: Set[Hashable]
    """What no earlier input in this worker showed."""
    fails: bool = False
    mended: bytes | None = None
    """The choices that were really used, if they are not the stored ones."""


class _Meter:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._readings: list[Reading] = []

    def take(self) -> list[Reading]:
        taken, self._readings = self._readings, []
        return taken


class ArcMeter(_Meter):
    """Measures all of the user's code, whatever a later report will select."""

    def __init__(self, executor: Executor, link: WorkerLink) -> None:
        super().__init__(executor)
        tools = [os.path.join(package.__path__[0], "*") for package in (fuzzbridge, hypothesis)]
        coverage = Coverage(None, branch=True, config_file=False, include="*", omit=tools)
        coverage.start()
        # The public way to read arcs goes through SQLite, at many times the cost of a test.
        self._arcs: dict[str, set[Any]] = coverage._collector.data  # type: ignore[union-attr]
        self._seen: set[Hashable] = set()

    def run(self, saved: bytes, choices: list[Choice]) -> None:
        record, outcome = self._executor.record(choices)
        news: set[Hashable] = set()
        for file, arcs in list(self._arcs.items()):
            if arcs and origin_of(file) is Origin.USER:
                news.update((file, arc) for arc in arcs.copy())
                arcs.clear()
        news -= self._seen
        self._seen |= news
        fails = outcome is not None and outcome is not REJECTED
        used = saved if fails else tape.encode(record.choices)
        if news or fails or used != saved:
            self._readings.append(Reading(saved, news, fails, None if used == saved else used))


class CountMeter(_Meter):
    """Tells apart how often a branch was taken, and the test's `event()`s."""

    def __init__(self, executor: Executor, link: WorkerLink) -> None:
        super().__init__(executor)
        self._current, self._instrumenter = link.current, Instrumenter(lambda _: None)
        self._features, self._has_scouted = 0, False
        self._events: set[Hashable] = set()
        executor.observe = self._observe

    def run(self, saved: bytes, choices: list[Choice]) -> None:
        events = len(self._events)
        counters = self._instrumenter.counters
        is_new = self._count(choices) or counters.is_tripped() or len(self._events) > events
        if self._has_scouted and not is_new:
            return
        self._has_scouted, running = True, self._current.read()
        assert running is not None
        while True:
            with self._instrumenter.discovering():
                gained = self._count(choices)
            # The time that instrumenting takes must not be held against the input.
            self._current.clear()
            if not self._instrumenter.update():
                break
            self._current.publish(*running)
        self._features |= gained
        if gained or len(self._events) > events:
            self._readings.append(Reading(saved, {saved}))

    def _count(self, choices: list[Choice]) -> int:
        counters = self._instrumenter.counters
        counters.live[:] = counters.zeros
        self._executor.run(choices)
        return features(counters.live.tobytes()) & ~self._features

    def _observe(self, events: dict[str, Any], scores: dict[str, float]) -> None:
        if len(self._events) < _MOST_EVENTS:
            self._events.update(events.items())
