"""One run, from the selection to the result."""

import contextlib
import signal
import time
from collections.abc import Callable, Iterator

from fuzzbridge.campaign.campaign import Campaign
from fuzzbridge.campaign.lane import Lane
from fuzzbridge.campaign.options import Options, usable_cores
from fuzzbridge.campaign.reporter import Reporter
from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.results import RunResult, TargetResult
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.root import repository_of
from fuzzbridge.targets.collection import Collection, Selection, Target
from fuzzbridge.triage import renames
from fuzzbridge.triage.verdicts import Judge
from fuzzbridge.workers.pool import Pool

_INTERRUPT_GRACE, _INTERRUPTED_TEAR_DOWN = 0.7, 5.0
_COLLECTION_GRACE = 30.0


def run(selection: Selection, corpus: Corpus, options: Options, reporter: Reporter) -> RunResult:
    settings = options.settings
    cores = settings.jobs or usable_cores()
    with contextlib.ExitStack() as stack:
        pool = stack.enter_context(Pool(settings, selection, cores))
        lanes = [
            Lane(pool, pool.start, pool.start())
            for _ in range(1 if options.cluster is not None else cores)
        ]
        collection = _collect(pool, lanes, settings.time + _COLLECTION_GRACE)
        result = RunResult(options.seed, options.engine, cores, settings.time)
        below = settings.root.relative_to(repository_of(settings.root))
        result.folder = "".join(f"{part}/" for part in below.parts)
        campaign = Campaign(pool, corpus, options, result, reporter, cores)
        if options.cluster is not None:
            from fuzzbridge.workers.cluster.remote import Cluster

            campaign.use(stack.enter_context(Cluster(options.cluster, pool, collection.files)))
            pool.finish(lanes.pop().retire())
        chosen = collection.chosen(settings)

        def interrupt() -> None:
            now = time.monotonic()
            # A second one does not wait for the fixtures.
            pool.tear_down_deadline = now + _INTERRUPTED_TEAR_DOWN * (not result.interrupted)
            pool.deadline = min(pool.deadline, now + _INTERRUPT_GRACE)
            result.interrupted = campaign.schedule.interrupted = True

        judge = Judge(pool, pool.limits, options.deadline)
        orphans = pool.finish(renames.follow(judge, collection, corpus))
        campaign.add(
            list({t.id: t for t in _own_targets(chosen, corpus, options, result)}.values())
        )
        result.targets += [*_left_out(chosen, corpus, pool), *orphans.unresolved]
        result.remarks += orphans.remarks
        with _on_signals(interrupt):
            _guarded(lambda: campaign.run(lanes), result)
            _guarded(campaign.close, result)
            stack.close()
    if campaign.focus is not None:
        result.change = pool.redactor.value(
            campaign.focus.result(result.targets, collection.modules)
        )
    if not result.jobs:
        result.error = result.error or f"the cluster at {options.cluster} had no workers"
    if corpus.unreadable:
        result.error = "\n".join(filter(None, [result.error, *corpus.unreadable]))
    redactor = pool.redactor
    result.remarks = [redactor.text(remark) for remark in (*result.remarks, *corpus.remarks)]
    result.error, result.internal_error = map(redactor.text, (result.error, result.internal_error))
    result.seconds = time.monotonic() - options.started
    return result


def _collect(pool: Pool, lanes: list[Lane], seconds: float) -> Collection:
    """A module may take a port or a file as it is imported, and then only one worker has it."""
    attempts: list[Collection | UsageError] = []
    for lane in lanes:
        assert lane.worker is not None
        try:
            attempts.append(collection := pool.collect(lane.worker, seconds))
            if all(left.kind != "broken" for left in collection.left_out):
                return collection
        except UsageError as error:
            attempts.append(error)
            seconds = min(seconds, _COLLECTION_GRACE / 10)
    collections = [each for each in attempts if isinstance(each, Collection)]
    if not collections:
        raise UsageError(str(attempts[0]))
    return max(collections, key=lambda each: len(each.targets))


def _guarded(action: Callable[[], None], result: RunResult) -> None:
    """What has been found must be reported whatever happens."""
    try:
        action()
    except UsageError as error:
        result.error = result.error or str(error)
    except InternalError as error:
        result.internal_error = str(error)


def _own_targets(
    chosen: Collection, corpus: Corpus, options: Options, result: RunResult
) -> Iterator[Target]:
    index, count = options.shard
    ids = sorted(target.id for target in chosen.targets)
    own = set(ids[index - 1 :: count])
    if ids and not own:
        # Neither a red job nor a green one that fuzzed nothing.
        own = {ids[(index - 1) % len(ids)]}
        result.remarks.append(
            f"There are fewer targets than shards, so shard {index}/{count} also searches "
            f"the target of shard {(index - 1) % len(ids) + 1}."
        )
    callers = any(target.is_caller for target in chosen.targets)
    later_calls = [TargetId.parse(stored).split_call() for stored in corpus.target_ids() if callers]
    files = {target.path for target in chosen.targets if target.id in own}
    yield from (t for t in chosen.superseded if t.path in files and corpus.target(t.id).findings())
    for target in chosen.targets:
        if target.id in own:
            yield target
            calls = (call for test, call in later_calls if call > 1 and str(test) == target.id)
            yield from map(target.for_call, calls)


def _left_out(chosen: Collection, corpus: Corpus, pool: Pool) -> Iterator[TargetResult]:
    for left in chosen.left_out:
        if left.kind != "plain":
            result = TargetResult(
                left.id,
                "unfuzzed" if left.kind == "broken" else "skipped",
                pool.redactor.text(left.reason),
            )
            if corpus.target(left.id).findings():
                result.remarks.append("Its saved findings were not replayed.")
            yield result


@contextlib.contextmanager
def _on_signals(interrupt: Callable[[], None]) -> Iterator[None]:
    numbers = (signal.SIGINT, signal.SIGTERM)
    previous = [signal.signal(number, lambda *_: interrupt()) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, previous, strict=True):
            signal.signal(number, handler)
