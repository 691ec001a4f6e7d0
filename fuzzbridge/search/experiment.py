"""Makes two operands equal by turning parts of the input, and watching how they answer."""

import math
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice
from operator import sub
from typing import Any, TypeAlias

from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.instrument.plain import numbers_of
from fuzzbridge.instrument.sites import Test
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.knobs import Knob, knobs_of
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search import roots
from fuzzbridge.search.repair import checksums_of, repaired
from fuzzbridge.search.trial import Execution, Trial, Trials

_MOST_PARTS = 64
_KNOBS_TRIED, _KNOBS_TURNED = 12, 3
_STRIDES_TRIED, _FAR = 12, 31
_ORDERED = (Test.LESS, Test.GREATER)

Probing: TypeAlias = Generator[Trial, Execution, roots.Pair | None]


def solve(
    context: MutationContext, parent: Parent, comparison: Comparison
) -> Generator[Trial, Execution, list[Choice] | None]:
    """Returns the input with which they are equal, if it finds one."""
    if comparison.test >= Test.IN and type(comparison.right) is tuple and comparison.right:
        comparison = comparison._replace(right=context.pick(comparison.right))
    if (comparison := _as_search(comparison)).test is Test.CONTAINS:
        room = max(len(comparison.left) - len(comparison.right), 0)
        comparison = comparison._replace(position=int(context.random() * (room + 1)))
    knobs = knobs_of(context, parent)
    context.fresh.generator.shuffle(knobs)
    experiment = _Experiment(context, parent, comparison)
    # An operand may overflow a float, or turn into one.
    with suppress(OverflowError, ValueError, TypeError):
        knobs.sort(key=lambda knob: knob.read(parent.choices) not in comparison[2:4])
        if knobs and type(comparison.left) is int and context.random() < 0.5:
            knob = yield from _in_step(context, parent, knobs[0])
            knobs = knobs if knob is knobs[0] else [knob]
        yield from experiment.solve(knobs)
    return experiment.solution()


def _as_search(comparison: Comparison) -> Comparison:
    """`word in text` asks what `text.find(word)` does."""
    _, test, word, text, _, _ = comparison
    if test is Test.IN and type(word) is type(text) and type(word) in (str, bytes) and word[1:]:
        return comparison._replace(test=Test.CONTAINS, left=text, right=word)
    return comparison


def _in_step(
    context: MutationContext, parent: Parent, knob: Knob
) -> Generator[Trial, Execution, Knob]:
    """Remainders stay as they are only if the knob moves by multiples of their divisors."""
    numbers = [each for each in context.fresh.dictionary.numbers if type(each) is int and each > 1]
    numbers = sorted(context.fresh.generator.sample(numbers, min(len(numbers), _STRIDES_TRIED)))
    if knob.width or knob.moment or not numbers or type(knob.read(parent.choices)) is not int:
        return knob
    usual, least = (yield Trial(parent.choices)).counts, math.inf
    waiting, passed_over = [*numbers, 1], list[int]()
    while waiting and least:
        tried = knob.widened(times) if (times := waiting.pop()) > 1 else knob
        if tried.high - tried.low <= 2 * _FAR:
            continue
        x = tried.read(parent.choices)
        moved = tried.turned(parent.choices, x + _FAR if x + _FAR < tried.high else x - _FAR)
        counts = (yield Trial(moved)).counts
        if (change := sum(map(abs, map(sub, counts, usual)))) < least:
            # A later remainder shows only now that an earlier one is kept.
            knob, least, waiting, passed_over = tried, change, waiting + passed_over, []
        else:
            passed_over.append(times)
    return knob


class _Experiment:
    def __init__(self, context: MutationContext, parent: Parent, comparison: Comparison) -> None:
        self._context, self._comparison = context, comparison
        self._generator = context.fresh.generator
        self._guards, self._layout = checksums_of(context, parent), list(map(type, parent.choices))
        self._beyond = 0
        _, test, left, right, _, _ = comparison
        if test in _ORDERED and type(left) is type(right) is int and context.random() < 0.5:
            # Next to the root of a remainder or a hash there may be any value.
            self._beyond = 1 if left < right else -1
        self._choices, self._pairs = parent.choices, self._numbers(comparison)
        """The input that has come nearest, and its operands."""
        self._part = 0
        self._slopes: dict[Knob, int] = {}
        """What one step of each does to the present part."""

    def solve(self, knobs: list[Knob]) -> Trials:
        """Part by part, each with the knobs that turn out to move it."""
        for _ in range(_MOST_PARTS if self._pairs else 0):
            unequal = (at for at, (left, right) in enumerate(self._pairs) if left != right)
            self._part = next(unequal, len(self._pairs) - 1)
            was_equal, turned, self._slopes = not self._gap(), 0, {}
            for knob in knobs[:_KNOBS_TRIED]:
                turned += yield from self._turn(knob)
                if turned == _KNOBS_TURNED or (turned and not self._gap()):
                    break
            if self._gap() and len(self._slopes) > 1:
                yield from self._turn_two()
            if self._gap() or was_equal or len(self._pairs) == 1:
                return
            # The next part most likely comes from the next place.
            after = knob._replace(start=knob.start + knob.width)
            knobs.sort(key=lambda each: (each[:2] <= knob[:2], each[:2]))
            knobs[:0] = [after] * bool(knob.width)

    def solution(self) -> list[Choice] | None:
        return (
            self._choices if all(left == right for left, right in self._pairs or [(0, 1)]) else None
        )

    def _turn(self, knob: Knob) -> Generator[Trial, Execution, bool]:
        """Says whether the knob moves the operands."""
        start, here = self._choices, self._pairs[self._part]
        known: dict[Any, Any] = {(x := knob.read(start)): here}
        for other in self._nudges(knob, x):
            pair = yield from self._probe(knob.turned(start, other))
            if pair is not None and pair[0] - pair[1] != here[0] - here[1]:
                known[other], rise = pair, pair[0] - pair[1] - here[0] + here[1]
                if type(rise) is type(x) is int and abs(other - x) == 1:
                    self._slopes[knob] = rise * (other - x)
                break
        else:
            return False
        tries, pair = roots.tries(known, knob.low, knob.high, self._generator), None
        with suppress(StopIteration):
            while self._gap():
                if (x := tries.send(pair)) not in known:
                    known[x] = yield from self._probe(knob.turned(start, x))
                pair = known[x]
        if not self._gap() and self._comparison.test in _ORDERED:
            for near in _neighbours(knob.read(solved := self._choices)):
                if knob.low <= near <= knob.high:
                    yield Trial(knob.turned(solved, near), traced=True)
        return True

    def _turn_two(self) -> Trials:
        """Each alone may step over the root, as with a ratio or a weighted sum."""
        (one, slope), (other, other_slope) = list(self._slopes.items())[:2]
        choices, (left, right) = self._choices, self._pairs[self._part]
        for steps, other_steps in roots.steps_of_two(left - right, slope, other_slope):
            x, y = one.read(choices) + steps, other.read(choices) + other_steps
            # Both ways are run, since one may cross some other bound.
            if one.low <= x <= one.high and other.low <= y <= other.high:
                yield from self._probe(other.turned(one.turned(choices, x), y))

    def _nudges(self, knob: Knob, x: Any) -> Iterator[Any]:
        """A small one keeps to the same path. A large one gets through a mask or a rounding."""
        small = abs(x) / 1024 or 1.0 if type(x) is float else 1
        yield x + small if x + small <= knob.high else x - small
        if not knob.width or knob.high > 9:
            reach = 40 if knob.width == 1 else max(4 * abs(x), 2**32)
            low, high = max(knob.low, x - reach), min(knob.high, x + reach)
            yield (self._generator.uniform if type(x) is float else self._generator.randint)(
                low, high
            )

    def _probe(self, choices: list[Choice]) -> Probing:
        execution, wanted = (yield Trial(choices, traced=True)), self._comparison
        if self._guards and execution.trace and wanted.site not in execution.trace.sites:
            execution = yield from repaired(self._context, self._guards, choices)
            choices = execution.record.choices if execution.record else []
            if list(map(type, choices)) != self._layout:
                # The knobs would no longer point at their choices.
                return None
        operands = execution.trace and execution.trace.operands(wanted.site)
        if not operands or wanted.turn >= len(operands.lefts):
            return None
        seen = _as_search(operands.at(wanted.turn))
        seen = seen._replace(position=wanted.position) if wanted.test is Test.CONTAINS else seen
        pairs = self._numbers(seen._replace(right=wanted.right) if wanted.test >= Test.IN else seen)
        part = self._part
        if part >= len(pairs) or not math.isfinite(gap := abs(pairs[part][0] - pairs[part][1])):
            return None
        if gap < self._gap() and all(left == right for left, right in pairs[:part]):
            self._choices, self._pairs = choices, pairs
        return pairs[part]

    def _gap(self) -> Any:
        left, right = self._pairs[self._part]
        return abs(left - right)

    def _numbers(self, comparison: Comparison) -> list[roots.Pair]:
        _, test, left, right, position, _ = comparison
        if test > Test.IN and type(left) is type(right) and type(left) in (str, bytes):
            left = left[position:][: len(right)] if test is not Test.SUFFIX else left[-len(right) :]
        return [(a, b + self._beyond) for a, b in islice(numbers_of(left, right), _MOST_PARTS)]


def _neighbours(x: Any) -> tuple[Any, ...]:
    if type(x) is float:
        return math.nextafter(x, math.inf), math.nextafter(x, -math.inf), x * 1.0001, x * 0.9999
    return x + 1, x - 1
