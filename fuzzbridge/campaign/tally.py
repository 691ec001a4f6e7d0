"""Adds what a target's time slices report to its result, and to its stored inputs."""

import time
from dataclasses import replace

from fuzzbridge.findings.results import FirstSeen, TargetResult
from fuzzbridge.search.plan import Progress
from fuzzbridge.store.corpus import TargetStore


class Tally:
    def __init__(self, result: TargetResult, store: TargetStore) -> None:
        self.result, self._store = result, store
        self.inputs: list[bytes] = []
        self.urgent: list[bytes] = []
        self.retries: list[bytes] = []
        """For the next slice to run once the code is instrumented."""
        self.has_opened = False
        self.cut_short = 0
        self._known: set[bytes] | None = None

    def load(self) -> None:
        if self._known is None:
            self.inputs, self.urgent = self._store.inputs(), self._store.pending()
            self._known, self.result.corpus = set(self.inputs), len(self.inputs)

    def holds(self, saved: bytes) -> bool:
        return saved in (self._known or ())

    def keep(self, saved: bytes) -> bool:
        """Says whether it is new."""
        if self._known is None or saved in self._known:
            return False
        self._store.add_input(saved)
        self._known.add(saved)
        self.inputs.append(saved)
        self.result.corpus = len(self.inputs)
        return True

    def take_retries(self) -> list[bytes]:
        taken, self.retries = self.retries, []
        return taken

    def remark(self, text: str) -> None:
        if text and text not in self.result.remarks:
            self.result.remarks.append(text)

    def note_opened(self) -> None:
        self.has_opened = True
        while self.urgent:
            self._store.remove_pending(self.urgent.pop())

    def begin_slice(self) -> "SliceTally":
        return SliceTally(self)


class SliceTally:
    def __init__(self, tally: Tally) -> None:
        self._tally, self._shared_up_to = tally, len(tally.inputs)
        self._heard = time.monotonic()
        self.last, self.gains = Progress(), 0

    def first_seen(self, seconds: float, execution: int) -> FirstSeen:
        result, last = self._tally.result, self.last
        return FirstSeen(
            result.seconds - last.seconds + seconds, result.executions - last.executions + execution
        )

    def take(self, progress: Progress) -> list[bytes]:
        """Returns what other workers have found meanwhile."""
        tally, result = self._tally, self._tally.result
        shared = tally.inputs[self._shared_up_to :]
        for total in ("seconds", "executions", "attempts", "rejected", "choices", "steps"):
            gained = getattr(progress, total) - getattr(self.last, total)
            setattr(result, total, getattr(result, total) + gained)
        result.singletons, result.sampled = progress.singletons, progress.executions
        if progress.coverage > result.coverage:
            result.coverage, result.last_gain = progress.coverage, result.seconds
            result.history.append((result.seconds, result.coverage))
        self.gains += sum(map(tally.keep, progress.inputs))
        for remark in progress.remarks:
            tally.remark(remark)
        if progress.replayed and not tally.has_opened:
            tally.note_opened()
        result.exhausted |= progress.exhausted
        self.last, self._shared_up_to, self._heard = progress, len(tally.inputs), time.monotonic()
        return shared

    def cut_short(self, executions: int, stuck: float) -> None:
        """What the worker did since its last report would otherwise go uncounted."""
        last = self.last
        attempts = last.attempts + executions - last.executions
        # Before its first report, the wait was mostly for the worker to start.
        seconds = last.seconds + (time.monotonic() - self._heard if last.attempts else stuck)
        self.take(
            replace(
                last,
                executions=executions,
                attempts=attempts,
                seconds=seconds,
                inputs=[],
                remarks=[],
            )
        )
