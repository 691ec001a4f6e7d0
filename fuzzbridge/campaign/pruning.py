"""Removes the inputs that show nothing beyond what smaller ones do."""

import time
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

from fuzzbridge.campaign.corpus_replay import Observed, Visit, for_each_target, import_problems
from fuzzbridge.store.corpus import Corpus, TargetStore
from fuzzbridge.store.settings import Settings
from fuzzbridge.workers.jobs import Observer, Reading
from fuzzbridge.workers.pool import Routine

_PROOFS = 3
_LEAST_PATIENCE = 0.5


@dataclass
class Pruned:
    target: str
    before: int
    bytes_before: int
    after: int
    bytes_after: int
    stale: int = 0
    """Inputs whose choices no longer fit the strategy."""
    failing: int = 0
    fatal: int = 0
    unreached: int = 0
    remark: str = ""


def prune(
    paths: tuple[str, ...], corpus: Corpus, settings: Settings, deadline: float
) -> tuple[list[Pruned], list[str]]:
    """Also returns why any target could not be run."""
    results, problems = [], []

    def prune_one(visit: Visit) -> Routine[None]:
        target = visit.target
        store = corpus.target(target.id)
        if tapes := store.inputs():
            pruner = _Pruner(visit, tapes, (deadline - time.monotonic()) * visit.share)
            results.append(pruner.result)
            yield from pruner.prune(store)
            if pruner.problem:
                problems.append(f"{target.id}: {pruner.problem}")

    collection = for_each_target(paths, settings, prune_one)
    return results, problems + import_problems(collection)


class _Pruner:
    def __init__(self, visit: Visit, tapes: list[bytes], seconds: float) -> None:
        self._tapes = tapes
        self._started, self._seconds = time.monotonic(), seconds
        # An input that is given up is kept, so impatience loses nothing.
        patience = min(visit.limits.timeout, max(seconds / 20, _LEAST_PATIENCE))
        self._visit = replace(visit, limits=replace(visit.limits, timeout=patience))
        size = sum(map(len, tapes))
        self.result = Pruned(visit.target.id, len(tapes), size, len(tapes), size)
        self.problem = ""

    def prune(self, store: TargetStore) -> Routine[None]:
        result = self.result
        arcs = yield from self._observe(self._tapes, "arcs", 0.5)
        if arcs.problem:
            result.remark = f"not pruned: {arcs.problem}"
            self.problem = "" if arcs.skipped else arcs.problem
            return
        readings = arcs.readings
        failing = {reading.saved for reading in readings if reading.fails}
        mended = {r.saved: r.mended for r in readings if r.mended is not None}
        kept = failing | _first_with_news(readings)
        features = yield from self._observe(_first(kept, arcs.done), "features", 0.8)
        outdone = {saved for reading in features.readings for saved in reading.outdoes}
        kept |= {reading.saved for reading in features.readings} - outdone
        kept |= set(arcs.done) - set(features.done)
        result.stale, result.failing = len(mended), len(failing)
        result.fatal = len(arcs.fatal) + len(features.fatal)
        result.unreached = len(self._tapes) - len(features.done) - result.fatal
        if not (yield from self._prove(kept, arcs.done, _news(readings))):
            return
        dropped = set(arcs.done) - kept
        after = {mended.get(saved, saved) for saved in self._tapes if saved not in dropped}
        # In this order, a full disk gets room first, and an interruption loses nothing.
        for saved in dropped - after:
            store.remove_input(saved)
        for saved in after.difference(self._tapes):
            store.add_input(saved)
        for saved in mended.keys() - dropped - after:
            store.remove_input(saved)
        result.after, result.bytes_after = len(after), sum(map(len, after))

    def _prove(self, kept: set[bytes], tapes: list[bytes], wanted: set[Hashable]) -> Routine[bool]:
        """Replay what is kept, alone: an input may owe an arc to one that ran before it."""
        for _ in range(_PROOFS):
            if len(kept) == len(tapes):
                return True
            self._visit.lane.must_restart = True
            alone = yield from self._observe([t for t in tapes if t in kept], "arcs", 1)
            if not (lost := wanted - _news(alone.readings)):
                return True
            self._visit.lane.must_restart = True
            again = yield from self._observe(_first(kept, tapes), "arcs", 1)
            kept |= {reading.saved for reading in again.readings if reading.news & lost}
        is_late = time.monotonic() > self._started + self._seconds
        cause = "the time ran out" if is_late else "its coverage changes from replay to replay"
        self.result.remark = f"not pruned: {cause}"
        return False

    def _observe(self, tapes: list[bytes], observer: Observer, until: float) -> Routine[Observed]:
        return self._visit.observe(tapes, observer, self._started + until * self._seconds)


def _news(readings: Iterable[Reading]) -> set[Hashable]:
    return {item for reading in readings for item in reading.news}


def _first(kept: set[bytes], tapes: list[bytes]) -> list[bytes]:
    return sorted(tapes, key=lambda saved: saved not in kept)


def _first_with_news(readings: Iterable[Reading]) -> set[bytes]:
    """A worker that follows a crash reports as new what its forerunner saw."""
    seen: set[Hashable] = set()
    chosen = set()
    for reading in readings:
        if not seen.issuperset(reading.news):
            seen.update(reading.news)
            chosen.add(reading.saved)
    return chosen
