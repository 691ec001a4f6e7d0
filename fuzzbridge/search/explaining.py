"""Says what matters in a shrunk input, by running inputs that are near it."""

import math
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from types import FrameType
from typing import Any

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.choices import tape
from fuzzbridge.choices.dissection import assemble
from fuzzbridge.choices.domains import Domain, Integers
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.origins import Origin, origin_of
from fuzzbridge.findings.stacks import Place, places_of, shown_name
from fuzzbridge.findings.values.difference import Difference, difference
from fuzzbridge.mutate.dictionary import Dictionary
from fuzzbridge.mutate.generation import Generation

_VARIANTS = 40
_MOST_PARTS, _MOST_NEIGHBOURS = 24, 60
_MOST_NAMED = 6
_FEWEST_PASSING, _MOST_TRACED = 3, 30
_LONGEST_VALUE = 100


class Explainer:
    """Call it inside `executor.active()`. `before` sees each input, and may raise to end it."""

    def __init__(
        self,
        executor: Executor,
        choices: list[Choice],
        same_bug: Callable[[BaseException], bool],
        before: Callable[[list[Choice]], object],
    ) -> None:
        self._executor, self._same_bug, self._before = executor, same_bug, before
        self._fresh = Generation(Random(0), Dictionary())
        before(choices)
        self._record, self._error = executor.dissect(choices)
        self._call = reference.describe(executor.state, choices).call
        self._failing, self._passing = [choices], list[list[Choice]]()

    def sentences(self, root: Path) -> Iterator[str]:
        if self._error is None or not self._same_bug(self._error):
            return
        if nearest := self._nearest():
            after, before = _cut(nearest.after), _cut(nearest.before)
            yield f"It passes with {nearest.path} = {after} in place of {before}."
        if free := self._free_paths():
            named = ", ".join(free[:_MOST_NAMED])
            more = f" and {len(free) - _MOST_NAMED} more" * (len(free) > _MOST_NAMED)
            yield f"It failed with every other value tried for {named}{more}."
        if place := self._telling_line():
            where = f"{shown_name(place.file, root)}:{place.line}"
            yield f"Only failing inputs reached {where}: {_cut(place.code)}"

    def _fails(self, choices: list[Choice]) -> bool | None:
        """None if it is rejected, or shows another bug."""
        self._before(choices := assemble(choices))
        record, outcome = self._executor.record(choices)
        if outcome is REJECTED or (outcome is not None and not self._same_bug(outcome)):
            return None
        (self._passing if outcome is None else self._failing).append(record.choices)
        return outcome is not None

    def _difference(self, choices: list[Choice]) -> Difference | None:
        self._before(choices)
        return difference(self._call, reference.describe(self._executor.state, choices).call)

    def _nearest(self) -> Difference | None:
        for choices in list(_neighbours(self._record))[:_MOST_NEIGHBOURS]:
            if self._fails(choices) is False and (found := self._difference(self._passing[-1])):
                return found if _cut(found.before) != _cut(found.after) else None
        return None

    def _free_paths(self) -> list[str]:
        record, free, covered = self._record, list[str](), 0
        parts: list[tuple[int, int, Any]] = [
            (s.start, s.end, s.draw) for s in record.spans if s.draw and s.end > s.start
        ]
        parts += [
            (at, at + 1, domain) for at, domain in enumerate(record.domains) if _is_leaf(domain)
        ]
        for start, end, maker in sorted(parts, key=lambda p: (p[0], -p[1]))[:_MOST_PARTS]:
            if start >= covered and (paths := self._vary(start, end, maker)):
                free += [path for path in paths if path not in free]
                covered = end
        return free

    def _vary(self, start: int, end: int, maker: Any) -> list[str]:
        """The path of a part, if every other value of it fails too."""
        choices, failed = self._record.choices, list[list[Choice]]()
        tried = {tape.encode(choices[start:end])}
        for _ in range(_VARIANTS):
            invent = self._fresh.inventor(30)
            other = self._executor.generate(maker, invent) if callable(maker) else [invent(maker)]
            if other is not None and (key := tape.encode(other)) not in tried:
                tried.add(key)
                if (fails := self._fails([*choices[:start], *other, *choices[end:]])) is False:
                    return []
                failed += self._failing[-1:] * bool(fails)
        if 2 * len(failed) < len(tried) - 1:
            return []
        # One other value may differ in only a corner of the part.
        paths = [found.path for found in map(self._difference, failed[:4]) if found]
        return [path for path in paths if all(other.startswith(path) for other in paths)][:1]

    def _telling_line(self) -> Place | None:
        """The first that every failing input reaches and no passing one does."""
        for _ in range(_MOST_TRACED - len(self._passing)):
            if (choices := self._executor.generate(None, self._fresh.inventor(30))) is not None:
                self._fails(choices)
        if len(self._passing) < _FEWEST_PASSING or self._error is None or sys.gettrace():
            return None
        lines = self._lines(self._failing[0])
        for choices in self._failing[1:][-_MOST_TRACED // 3 :]:
            reached = self._lines(choices)
            lines = {place: None for place in lines if place in reached}
        # The traceback shows those already.
        shown = set(places_of(self._error)[-1:])
        for choices in self._passing[:_MOST_TRACED]:
            if lines.keys() - shown:
                shown.update(self._lines(choices))
        return next((place for place in lines if place not in shown), None)

    def _lines(self, choices: list[Choice]) -> dict[Place, None]:
        lines: dict[Place, None] = {}

        def trace(frame: FrameType, event: str, _: object) -> Any:
            code = frame.f_code
            if code.co_name == "_saferepr" and origin_of(code.co_filename) is Origin.TOOL:
                # An assertion has failed, and what runs now only writes its message.
                sys.settrace(None)
            elif event == "line":
                lines[Place(code.co_filename, frame.f_lineno, code.co_name)] = None
            return trace if origin_of(code.co_filename) is Origin.USER else None

        self._before(choices)
        sys.settrace(trace)
        try:
            self._executor.run(choices)
        finally:
            sys.settrace(None)
        return lines


def _is_leaf(domain: Domain | None) -> bool:
    return domain is not None and not (isinstance(domain, Integers) and domain.role == "branch")


def _neighbours(record: Record) -> Iterator[list[Choice]]:
    """The least changes first: a number by one step, a text by a character, then an element."""
    choices: list[Any] = record.choices
    leaves = [
        (at, domain) for at, domain in enumerate(record.domains) if domain and _is_leaf(domain)
    ]
    for kinds in ((int, float), (str, bytes, bool)):
        for at, domain in reversed(leaves):
            for near in _near(choices[at], domain.simplest) if type(choices[at]) in kinds else ():
                if domain.allows(near):
                    yield [*choices[:at], near, *choices[at + 1 :]]
    for span in record.spans:
        if len(span.cuts) > 1:
            yield choices[: span.cuts[-2]] + choices[span.cuts[-1] :]


def _near(value: Any, simplest: Any) -> list[Any]:
    if type(value) is bool:
        return [not value]
    if type(value) in (int, float):
        steps = (-1, 1) if value > simplest else (1, -1)
        if type(value) is int:
            return [value + step for step in steps]
        return [math.nextafter(value, step * math.inf) for step in steps] + [simplest]
    filler = "0" if type(value) is str else b"\0"
    return [value[:-1], value[1:], value[:-1] + filler, value + filler]


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
