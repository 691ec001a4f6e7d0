"""Adds what a target's time slices report to its result, and to its stored inputs."""

import time
from collections import Counter
from dataclasses import replace

from fuzzbridge.findings.results import FirstSeen, Insight, TargetResult
from fuzzbridge.search.plan import Progress, Reached
from fuzzbridge.store.corpus import TargetStore

_FEWEST_TIDIED = 300
_MOST_SUSPECTS, _MOST_SAMPLES, _MOST_EVENTS = 500, 5, 200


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
        self.reached: dict[str, Reached] = {}
        self.suspects: dict[bytes, None] = {}
        self._own: set[bytes] = set()
        """What this run's searches have stored. Nothing else is ever removed."""
        self._own_when_tidied = 0
        self._last_news = 0.0, time.monotonic()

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

    def keep_found(self, saved: bytes) -> bool:
        if is_new := self.keep(saved):
            self._own.add(saved)
        return is_new

    def is_untidy(self) -> bool:
        return len(self._own) > max(_FEWEST_TIDIED, 1.5 * self._own_when_tidied)

    def tidy(self, seen: list[bytes], held: list[bytes]) -> None:
        """`held` does all that a search has `seen` done. Another may have removed some of it."""
        for saved in held:
            self.keep_found(saved)
        outdone = self._own.intersection(seen).difference(held)
        for saved in outdone:
            self._store.remove_input(saved)
        self._own -= outdone
        # A new list, since the slices under way keep their places in the old one.
        self.inputs = [saved for saved in self.inputs if saved not in outdone]
        self._known, self.result.corpus = set(self.inputs), len(self.inputs)
        self._own_when_tidied = len(self._own)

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

    def note_opened(self) -> None:
        self.has_opened = True
        while self.urgent:
            self._store.remove_pending(self.urgent.pop())

    def begin_slice(self) -> "SliceTally":
        return SliceTally(self)


class SliceTally:
    def __init__(self, tally: Tally) -> None:
        self._tally, self._inputs, self._shared_up_to = tally, tally.inputs, len(tally.inputs)
        self._seen = tally.inputs.copy()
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
        self.gains += sum(map(tally.keep_found, progress.inputs))
        self._seen += progress.inputs
        if progress.held is not None:
            tally.tidy(self._seen, progress.held)
        tally.note_reach(progress.reached)
        tally.note_suspects(progress.suspects)
        if progress.insight is not None:
            tally.note_insight(progress.insight)
        for remark in progress.remarks:
            tally.remark(remark)
        if progress.replayed and not tally.has_opened:
            tally.note_opened()
        result.exhausted |= progress.exhausted
        self._inputs, self._shared_up_to = tally.inputs, len(tally.inputs)
        self.last, self._heard = progress.totals(), time.monotonic()
        return shared

    def cut_short(self, executions: int, stuck: float) -> None:
        """What the worker did since its last report would otherwise go uncounted."""
        last = self.last
        attempts = last.attempts + executions - last.executions
        # Before its first report, the wait was mostly for the worker to start.
        seconds = last.seconds + (time.monotonic() - self._heard if last.attempts else stuck)
        self.take(replace(last, executions=executions, attempts=attempts, seconds=seconds))
