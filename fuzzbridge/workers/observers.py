"""In a worker: runs stored inputs under coverage.py, or under the search's own counters."""

import contextlib
import math
import os
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

import hypothesis

from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.outcomes import fails
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.clock import clock
from fuzzbridge.findings.origins import OWN_FOLDER, Origin, origin_of
from fuzzbridge.instrument.counters import features
from fuzzbridge.instrument.instrumenter import Instrumenter
from fuzzbridge.targets.protocol import forget_captured_output
from fuzzbridge.workers.jobs import Batch, Measure, Reading
from fuzzbridge.workers.link import Link

_BATCH_SECONDS = 0.25
_MOST_EVENTS = 1024

Observe = Callable[[bytes, list[Choice]], Reading | None]


def start_coverage(root: Path, sources: Sequence[str]) -> Any:
    from fuzzbridge.workers.coverage_py import as_configured, configured

    with as_configured(root):
        coverage = configured(sources)
        coverage.start()
    return coverage


def measure(job: Measure, executor: Executor, link: Link) -> None:
    observing = {"arcs": _arcs, "counts": _counts, "coverage": _nothing}[job.observer]
    readings: list[Reading] = []
    count, due = 0, clock() + _BATCH_SECONDS
    executor.uses_random = True
    with executor.active(), observing(executor, link) as observe:
        for index, saved in enumerate(job.tapes):
            choices = tape.decode(saved)
            link.current.publish(choices, index)
            readings += filter(None, [observe(saved, choices)])
            link.current.clear()
            count += 1
            if clock() > due or index + 1 == len(job.tapes):
                with warnings.catch_warnings(action="ignore"):
                    dump = link.coverage.get_data().dumps() if link.coverage else b""
                link.send(Batch(count, readings, dump))
                forget_captured_output()
                count, readings, due = 0, [], clock() + _BATCH_SECONDS


@contextlib.contextmanager
def _nothing(executor: Executor, link: Link) -> Iterator[Observe]:
    def observe(saved: bytes, choices: list[Choice]) -> None:
        executor.run(choices)

    yield observe


@contextlib.contextmanager
def _arcs(executor: Executor, link: Link) -> Iterator[Observe]:
    """Measures all of the user's code, whatever a later report will select."""
    from coverage import Coverage

    tools = [os.path.join(folder, "*") for folder in (OWN_FOLDER, hypothesis.__path__[0])]
    coverage = Coverage(None, branch=True, config_file=False, include="*", omit=tools)
    coverage.start()
    # The public way to read arcs goes through SQLite, at many times the cost of a test.
    by_file: dict[str, set[Any]] = coverage._collector.data  # type: ignore[union-attr]
    seen: set[Hashable] = set()

    def observe(saved: bytes, choices: list[Choice]) -> Reading | None:
        record, outcome = executor.record(choices)
        news: set[Hashable] = set()
        for file, arcs in list(by_file.items()):
            if arcs and origin_of(file) is Origin.USER:
                news.update((file, arc) for arc in arcs.copy())
                arcs.clear()
        news -= seen
        seen.update(news)
        used = saved if fails(outcome) else tape.encode(record.choices)
        if news or fails(outcome) or used != saved:
            return Reading(saved, news, fails(outcome), None if used == saved else used)
        return None

    try:
        yield observe
    finally:
        coverage.stop()


@contextlib.contextmanager
def _counts(executor: Executor, link: Link) -> Iterator[Observe]:
    with Instrumenter(lambda _: None) as instrumenter:
        yield _CountObserver(executor, link, instrumenter).observe


class _CountObserver:
    """Tells apart how often a branch was taken, and the test's `event()`s and best scores."""

    def __init__(self, executor: Executor, link: Link, instrumenter: Instrumenter) -> None:
        self._executor, self._current, self._instrumenter = executor, link.current, instrumenter
        self._features, self._has_discovered = 0, False
        self._events: set[Hashable] = set()
        self._scores: dict[str, float] = {}
        self._gains = 0
        executor.observe = self._note_events

    def observe(self, saved: bytes, choices: list[Choice]) -> Reading | None:
        events = len(self._events) + self._gains
        counters = self._instrumenter.counters
        is_new = self._count(choices) or counters.is_tripped()
        is_observed = len(self._events) + self._gains > events
        if self._has_discovered and not (is_new or is_observed):
            return None
        self._has_discovered, running = True, self._current.read()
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
        return Reading(saved, {saved}) if gained or is_observed else None

    def _count(self, choices: list[Choice]) -> int:
        counters = self._instrumenter.counters
        counters.live[:] = counters.zeros
        self._executor.run(choices)
        return features(counters.live.tobytes()) & ~self._features

    def _note_events(self, events: dict[str, Any], scores: dict[str, float]) -> None:
        if len(self._events) < _MOST_EVENTS:
            self._events.update(events.items())
        for label, score in scores.items():
            if score > self._scores.get(label, -math.inf) and len(self._scores) < _MOST_EVENTS:
                self._scores[label] = score
                self._gains += 1
