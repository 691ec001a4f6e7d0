"""In a worker: runs stored inputs under coverage.py, or under the search's own feedbacks."""

import contextlib
import os
import warnings
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import hypothesis

from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.outcomes import fails
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.clock import clock
from fuzzbridge.findings.origins import OWN_FOLDER, Origin, origin_of
from fuzzbridge.search.fuzzer import Fuzzer
from fuzzbridge.search.plan import Plan, Unlinked
from fuzzbridge.search.runner import Runner
from fuzzbridge.search.scheduler import CorpusEntry
from fuzzbridge.search.trial import Execution, Trial
from fuzzbridge.targets.protocol import forget_captured_output
from fuzzbridge.workers.jobs import Batch, Measure, Reading
from fuzzbridge.workers.link import Link

_BATCH_SECONDS = 0.25

Observe = Callable[[bytes, list[Choice]], Reading | None]


def measure(job: Measure, executor: Executor, link: Link) -> None:
    observing = {"arcs": _arcs, "features": _features, "coverage": _nothing}[job.observer]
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
def _features(executor: Executor, link: Link) -> Iterator[Observe]:
    """An input is of use if the search itself would keep it."""
    plan = Plan(seed=0)
    runner = _RunnerInPlace(executor, plan, Unlinked(link.current, link.root))
    fuzzer = Fuzzer(runner, _Indifferent(), plan)
    kept: dict[CorpusEntry, bytes] = {}

    def observe(saved: bytes, choices: list[Choice]) -> Reading | None:
        running, added = link.current.read(), fuzzer.corpus.added
        runner.place = running.executions if running else 0
        fuzzer.take_in(Trial(choices, traced=True), stored=True)
        if fuzzer.corpus.added == added:
            return None
        outdone = {kept.pop(entry) for entry in list(kept) if not entry.features}
        kept[fuzzer.corpus.scheduler.entries[-1]] = saved
        return Reading(saved, {saved}, outdoes=outdone)

    with runner.instrumenting():
        yield observe


class _RunnerInPlace(Runner):
    """If a repeat of an input dies, the coordinator must still learn its place in the job."""

    place = 0

    def execute(self, trial: Trial) -> Execution:
        self.executor.executions = self.place
        return super().execute(trial)


class _Indifferent:
    """Inputs that fail are kept in any case."""

    def __init__(self) -> None:
        self.excused: set[bytes] = set()

    def consider(self, choices: list[Choice], error: BaseException, *, watched: bool) -> None:
        pass
