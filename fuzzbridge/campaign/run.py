"""One run, from collected targets to the result."""

import contextlib
import signal
import time
from collections.abc import Callable, Iterator
from typing import TextIO

from fuzzbridge.campaign.options import Options, usable_cores
from fuzzbridge.campaign.schedule import Schedule
from fuzzbridge.campaign.target_state import TargetState
from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.results import RunResult, TargetResult
from fuzzbridge.libfuzzer import driver as libfuzzer
from fuzzbridge.report.terminal import Display
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.targets.collector import Collection
from fuzzbridge.workers.cluster.remote import Cluster
from fuzzbridge.workers.fuzzing import engine_name
from fuzzbridge.workers.jobs import Fuzz
from fuzzbridge.workers.pool import Driver, Request, Running
from fuzzbridge.workers.reaper import Reaper

_INTERRUPT_GRACE = 0.7


def run(collection: Collection, corpus: Corpus, options: Options, stream: TextIO) -> RunResult:
    if options.cluster is None:
        return _run(collection, corpus, options, stream, None)
    with Cluster(options.cluster) as cluster:
        return _run(collection, corpus, options, stream, cluster)


def _run(
    collection: Collection,
    corpus: Corpus,
    options: Options,
    stream: TextIO,
    cluster: Cluster | None,
) -> RunResult:
    settings = options.settings
    cores = settings.jobs or usable_cores()
    jobs = cluster.size() if cluster else cores
    result = RunResult(options.seed, engine_name(blind=options.blind), jobs, settings.time)
    display = Display(stream, result)
    targets = _choose_targets(collection, corpus, options, result, display)
    schedule = Schedule(targets, options, jobs, cores)
    if result.engine == "libFuzzer":
        libfuzzer.preload()

    def on_poll() -> None:
        result.seconds = time.monotonic() - options.started
        display.update()
        if cluster is not None:
            size = cluster.size()
            result.jobs = max(result.jobs, size)
            for lane in schedule.lanes_for(size):
                driver.add(lane)

    def start(request: Request) -> Running:
        if cluster is not None and isinstance(request.job, Fuzz):
            return cluster.start(request)
        return driver.start_locally(request)

    with Reaper() as reaper:
        driver = Driver(reaper)
        driver.on_poll, driver.start = on_poll, start

        def interrupt() -> None:
            result.interrupted = schedule.interrupted = True
            driver.deadline = min(driver.deadline, time.monotonic() + _INTERRUPT_GRACE)

        with _on_signals(interrupt), display:
            try:
                driver.run(schedule.lanes_for(jobs))
            except UsageError as error:
                result.error = str(error)
            except InternalError as error:
                result.internal_error = str(error)
    for turns in targets:
        turns.close()
    if not result.jobs:
        result.error = result.error or f"the cluster at {options.cluster} had no workers"
    result.remarks += corpus.remarks
    result.seconds = time.monotonic() - options.started
    return result


def _choose_targets(
    collection: Collection, corpus: Corpus, options: Options, result: RunResult, display: Display
) -> list[TargetState]:
    """Also lists in the result what is left out."""
    chosen = collection.chosen(options.settings)
    left_out = [
        TargetResult(left.id, "unfuzzed" if left.kind == "broken" else "skipped", left.reason)
        for left in chosen.left_out
        if left.kind != "plain"
    ]
    wanted = chosen.targets
    index, count = options.shard
    ids = sorted(target.id for target in wanted)
    own = set(ids[index - 1 :: count])
    if wanted and not own:
        # Neither a red job nor a green one that fuzzed nothing.
        own = {ids[(index - 1) % len(ids)]}
        result.remarks.append(
            f"There are fewer targets than shards, so shard {index}/{count} also searches "
            f"the target of shard {(index - 1) % len(ids) + 1}."
        )
    targets = [
        TargetState(
            target, corpus.target(target.id), options, display.announce, crowded=result.jobs > 1
        )
        for target in wanted
        if target.id in own
    ]
    result.targets += [turns.result for turns in targets] + left_out
    result.remarks += _orphans(collection, corpus, options)
    return targets


def _orphans(collection: Collection, corpus: Corpus, options: Options) -> list[str]:
    """Stored targets whose file is gone, or was collected whole and no longer holds them."""
    ids = {target.id for target in collection.targets} | {left.id for left in collection.left_out}
    whole_files = {TargetId.parse(name).path for name in ids if "::" in name} - ids
    remarks = []
    for stored in corpus.target_ids():
        file = TargetId.parse(stored).path
        is_gone = not (options.settings.root / file).exists()
        if stored not in ids and (is_gone or (options.whole_files and file in whole_files)):
            remarks.append(
                f"The corpus holds {stored}, which is no longer a test. "
                "If it was renamed, use `fuzzbridge corpus move`."
            )
    return remarks


@contextlib.contextmanager
def _on_signals(interrupt: Callable[[], None]) -> Iterator[None]:
    numbers = (signal.SIGINT, signal.SIGTERM)
    previous = [signal.signal(number, lambda *_: interrupt()) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)
