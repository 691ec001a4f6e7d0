"""Gathers a search's `Insight`: sample inputs, events, rejections, and where it is stuck."""

import ast
import reprlib
from collections import Counter, deque
from collections.abc import Collection, Iterator
from typing import Any

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.outcomes import fails
from fuzzbridge.bridge.rejections import Rejecter, rejecter_of
from fuzzbridge.choices.dissection import assemble
from fuzzbridge.choices.record import Record
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.origins import Origin, origin_of
from fuzzbridge.findings.results import Insight, SourceLine, Stuck
from fuzzbridge.findings.secrets import resembles_any
from fuzzbridge.findings.sources import source_of
from fuzzbridge.findings.stacks import is_in_project, shown_name
from fuzzbridge.findings.values.text import render_call
from fuzzbridge.instrument.units import File
from fuzzbridge.search.feedback import Gain
from fuzzbridge.search.feedbacks.nearness import Nearness, nearest_pair
from fuzzbridge.search.plan import Link
from fuzzbridge.search.runner import Runner
from fuzzbridge.search.trial import Execution, size_of

_RECENT = 128
_MOST_EVENTS, _MOST_STUCK, _MOST_PAIRS = 200, 6, 3
_OFTEN = 0.03
_LARGEST_SAMPLE, _LONGEST_TEXT = 400, 600
_FIRST_PAUSE, _LONGEST_PAUSE = 0.004, 2.0
_HIDDEN = "<hidden, since it resembles a secret>"
_PAUSE_PER_SECOND = 100
"""Of search, for each that the watching takes."""


class Watcher:
    def __init__(self, runner: Runner, link: Link, secrets: Collection[str]) -> None:
        self._runner, self._link, self._secrets = runner, link, secrets
        self._recent: deque[bytes] = deque(maxlen=_RECENT)
        self._nearest: dict[Any, tuple[Any, Any]] = {}
        self._samples: list[str] = []
        self._events: Counter[tuple[str, Any]] = Counter()
        self._rejecters: Counter[Rejecter | None] = Counter()
        self._next_sample = self._next_insight = 0.0
        self._pause = _FIRST_PAUSE
        executor, observe = runner.executor, runner.executor.observe
        assert observe is not None

        def count_events(events: dict[str, Any], scores: dict[str, float]) -> None:
            observe(events, scores)
            for event in events.items():
                if event in self._events or len(self._events) < _MOST_EVENTS:
                    self._events[event] += 1

        def count_rejection(error: BaseException) -> None:
            self._rejecters[rejecter_of(error)] += 1

        executor.observe, executor.on_error = count_events, count_rejection

    def note_entry(self, execution: Execution, gains: list[Gain]) -> None:
        if (trace := execution.trace) is not None:
            nearer = {gain.feature[0] for gain in gains if type(gain.feedback) is Nearness}
            for site in trace.sites:
                if (site in nearer or site not in self._nearest) and (each := trace.operands(site)):
                    self._nearest[site] = nearest_pair(each)

    def glance(self, execution: Execution) -> bool:
        """At one of the search's inputs. Says whether it is wanted as a sample."""
        self._recent.append(execution.counts)
        return execution.outcome is None and self._runner.seconds >= self._next_sample

    def describe(self, record: Record) -> BaseException | None:
        """It has passed once. Returns the error if it does not pass again."""
        runner, started = self._runner, self._runner.seconds
        if size_of(choices := assemble(record.choices)) > _LARGEST_SAMPLE:
            return None
        self._link.current.publish(choices, runner.executor.executions)
        _, outcome, call, _ = reference.describe(runner.executor.state, choices)
        self._link.current.clear()
        target = TargetId.parse(self._link.current.target)
        self._samples.append(self._safe(render_call(target.function or "test", call)))
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        spent = runner.seconds - started
        self._next_sample = runner.seconds + max(
            self._pause, spent * self._pause * _PAUSE_PER_SECOND
        )
        return outcome if fails(outcome) else None

    def is_due(self) -> bool:
        return self._runner.seconds >= self._next_insight

    def take(self, counters: set[int]) -> Insight:
        """The counts are those since the last one. `counters` are all that have been reached."""
        started, insight = self._runner.seconds, Insight(self._samples)
        for (name, value), count in self._events.items():
            insight.events[self._safe(f"{name}: {value}" if value != "" else name)] += count
        for rejecter, count in self._rejecters.items():
            if rejecter is not None:
                place = self._place(rejecter.file, rejecter.line) if rejecter.file else None
                insight.rejections[rejecter.kind, place] += count
        files = filter(None, self._runner.instrumenter.files.values())
        own = (file for file in files if file.digest and origin_of(file.name) is Origin.USER)
        stuck = [each for file in own for each in self._stuck_in(file, counters)]
        # A condition that compares nothing is more likely to be a setting than a puzzle.
        stuck.sort(key=lambda s: (not is_in_project(s.place.file), not s.operands, -s.share))
        insight.stuck = stuck[:_MOST_STUCK]
        self._samples, self._events, self._rejecters = [], Counter(), Counter()
        now = self._runner.seconds
        self._next_insight = now + max(_LONGEST_PAUSE / 4, _PAUSE_PER_SECOND * (now - started))
        return insight

    def _stuck_in(self, file: File, counters: set[int]) -> Iterator[Stuck]:
        pairs: dict[int, list[tuple[Any, Any]]] = {}
        for site in self._nearest.keys() & file.compiled.site_lines.keys():
            pairs.setdefault(file.compiled.site_lines[site], []).append(self._nearest[site])
        for first, last, *arms in file.compiled.forks:
            true, false = (counters.intersection(map(file.indices.get, arm)) for arm in arms)
            if bool(true) == bool(false):
                continue
            passed = true or false
            hits = sum(any(c[at] for at in passed if at < len(c)) for c in self._recent)
            share = hits / max(len(self._recent), 1)
            # pytest has turned each assertion into a branch.
            if share >= _OFTEN and not _is_asserted(file.name, first):
                near = [pair for line in range(first, last + 1) for pair in pairs.get(line, ())]
                operands = list(map(self._shown, near[:_MOST_PAIRS]))
                yield Stuck(self._place(file.name, first), bool(false), share, operands)

    def _shown(self, pair: tuple[Any, Any]) -> tuple[str, str]:
        left, right = map(_short, pair)
        # An integer may have too many digits to be printed whole.
        whole = " ".join(repr(each) for each in pair if type(each) in (str, bytes))
        is_secret = resembles_any(f"{whole} {left} {right}", self._secrets)
        return (_HIDDEN, _HIDDEN) if is_secret else (left, right)

    def _safe(self, text: str) -> str:
        if resembles_any(text, self._secrets):
            return _HIDDEN
        return text[:_LONGEST_TEXT] + " ..." * (len(text) > _LONGEST_TEXT)

    def _place(self, file: str, line: int) -> SourceLine:
        code = source.line(line) if (source := source_of(file)) else ""
        return SourceLine(shown_name(file, self._link.root), line, self._safe(code))


def _short(operand: Any) -> str:
    shortener = reprlib.Repr()
    shortener.maxstring = shortener.maxother = 60
    try:
        return "another kind of value" if operand is None else shortener.repr(operand)
    except ValueError:
        return "a huge number"


def _is_asserted(file: str, line: int) -> bool:
    statements = source.enclosing(line) if (source := source_of(file)) else []
    return any(isinstance(statement, ast.Assert) for statement in statements)
