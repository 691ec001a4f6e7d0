"""Adds what a target's time slices report to its result."""

import time
from collections import Counter
from dataclasses import replace

from fuzzbridge.campaign.stored_inputs import StoredInputs
from fuzzbridge.findings.results import FirstSeen, Insight, TargetResult
from fuzzbridge.search.plan import Progress, Reached
from fuzzbridge.store.corpus import TargetStore

_MOST_SUSPECTS, _MOST_SAMPLES, _MOST_EVENTS = 500, 5, 200


class Tally:
    def __init__(self, result: TargetResult, store: TargetStore) -> None:
        self.result, self.stored = result, StoredInputs(result, store)
        self.retries: list[bytes] = []
        """For the next slice to run once the code is instrumented."""
        self.has_opened = False
        self.cut_short = 0
        self.reached: dict[str, Reached] = {}
        self.suspects: dict[bytes, None] = {}
        self._last_news = 0.0, time.monotonic()

    def note_news(self) -> None:
        self._last_news = self.result.seconds, time.monotonic()

    def quiet_seconds(self) -> float:
        """Of search, and on the clock, since workers may share a target."""
        searched, at = self._last_news
        return min(self.result.seconds - searched, time.monotonic() - at)

    def note_reach(self, reached: dict[str, Reached]) -> None:
        for name, (digest, functions, aims) in reached.items():
            known = self.reached.setdefault(name, Reached(digest, set(), set()))
            known.functions.update(functions)
            known.aims.update(aims)

    def note_suspects(self, suspects: list[bytes]) -> None:
        """The latest stay, since a rare failure is found late."""
        self.suspects |= dict.fromkeys(suspects)
        while len(self.suspects) > _MOST_SUSPECTS:
            del self.suspects[next(iter(self.suspects))]

    def note_insight(self, news: Insight) -> None:
        insight = self.result.insight
        insight.samples = list(dict.fromkeys(insight.samples + news.samples))[-_MOST_SAMPLES:]
        insight.events = Counter(dict((insight.events + news.events).most_common(_MOST_EVENTS)))
        insight.rejections += news.rejections
        insight.stuck = news.stuck

    def take_retries(self) -> list[bytes]:
        taken, self.retries = self.retries, []
        return taken

    def remark(self, text: str) -> None:
        if text and text not in self.result.remarks:
            self.result.remarks.append(text)

    def begin_slice(self) -> "SliceTally":
        return SliceTally(self)


class SliceTally:
    def __init__(self, tally: Tally) -> None:
        self._tally, self._inputs = tally, tally.stored.tapes
        self._shared_up_to, self._seen = len(self._inputs), self._inputs.copy()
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
        shared = self._inputs[self._shared_up_to :]
        for total in ("seconds", "executions", "attempts", "rejected", "choices", "steps"):
            gained = getattr(progress, total) - getattr(self.last, total)
            setattr(result, total, getattr(result, total) + gained)
        result.singletons, result.sampled = progress.singletons, progress.executions
        if progress.coverage > result.coverage or progress.news > self.last.news:
            tally.note_news()
        if progress.coverage > result.coverage:
            result.coverage, result.last_gain = progress.coverage, result.seconds
            result.history.append((result.seconds, result.coverage))
        self.gains += sum(map(tally.stored.keep_found, progress.inputs))
        self._seen += progress.inputs
        if progress.held is not None:
            tally.stored.tidy(self._seen, progress.held)
        tally.note_reach(progress.reached)
        tally.note_suspects(progress.suspects)
        if progress.insight is not None:
            tally.note_insight(progress.insight)
        for remark in progress.remarks:
            tally.remark(remark)
        if progress.replayed and not tally.has_opened:
            tally.has_opened = True
            tally.stored.drop_urgent()
        result.exhausted |= progress.exhausted
        self._inputs, self._shared_up_to = tally.stored.tapes, len(tally.stored.tapes)
        self.last, self._heard = progress.totals(), time.monotonic()
        return shared

    def cut_short(self, executions: int, stuck: float) -> None:
        """What the worker did since its last report would otherwise go uncounted."""
        last = self.last
        attempts = last.attempts + executions - last.executions
        # Before its first report, the wait was mostly for the worker to start.
        seconds = last.seconds + (time.monotonic() - self._heard if last.attempts else stuck)
        self.take(replace(last, executions=executions, attempts=attempts, seconds=seconds))
