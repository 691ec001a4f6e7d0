"""The parts of an input that can be turned as numbers: leaves, characters, and runs of digits."""

import math
import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

from fuzzbridge.choices.domains import Binaries, as_text
from fuzzbridge.choices.moment import Moment
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent

_DIGITS = re.compile("[0-9]{2,18}")
_MOST_PER_TEXT = 64
_DAY = 86_400


class Knob(NamedTuple):
    at: int
    start: int = 0
    width: int = 0
    """Of characters, or 0 for a leaf that is a number."""
    base: int = 0
    low: Any = -math.inf
    high: Any = math.inf
    stride: int = 1
    """What one step adds to an integer, or in seconds to a moment."""
    moment: Moment | None = None

    def widened(self, times: int) -> "Knob":
        low, high = (end if math.isinf(end) else end // times for end in (self.low, self.high))
        return self._replace(low=low + 1, high=high - 1, stride=self.stride * times)

    def read(self, choices: list[Any]) -> Any:
        if self.moment:
            return (self.moment.read(choices) - datetime.min) // timedelta(seconds=self.stride)
        if not self.width:
            return choices[self.at] // self.stride if self.stride > 1 else choices[self.at]
        piece = as_text(choices[self.at])[self.start : self.start + self.width]
        if self.base == 10:
            return int(piece) if piece.isascii() and piece.isdigit() else 0
        return sum(ord(c) * self.base**place for place, c in enumerate(reversed(piece or "a")))

    def turned(self, choices: list[Choice], number: Any) -> list[Choice]:
        if self.moment:
            step, moved = (number - self.read(choices)) * self.stride, choices.copy()
            self.moment.write(moved, self.moment.read(choices) + timedelta(seconds=step))
            return moved
        if self.stride > 1:
            number = number * self.stride + choices[self.at] % self.stride
        if self.width:
            places = reversed(range(self.width))
            spell: Callable[[int], str] = str if self.base == 10 else chr
            piece = "".join(spell(number // self.base**place % self.base) for place in places)
            text = as_text(choices[self.at])
            number = text[: self.start] + piece + text[self.start + self.width :]
        return [*choices[: self.at], number, *choices[self.at + 1 :]]


def knobs_of(context: MutationContext, parent: Parent) -> list[Knob]:
    knobs = []
    for moment in parent.moments:
        for stride in (_DAY, 1)[: 1 + (moment.width > 3)]:
            last = (date.max.toordinal() - 1) * _DAY // stride
            knobs += [Knob(moment.at, low=0, high=last, stride=stride, moment=moment)] * 2
    for at in parent.numbers + parent.samples:
        domain: Any = parent.domains[at]
        low = -math.inf if domain.low is None else domain.low
        knobs.append(Knob(at, low=low, high=math.inf if domain.high is None else domain.high))
    for at in parent.texts[:32]:
        text, is_packed = as_text(parent.choices[at]), type(parent.domains[at]) is Binaries
        # One place past the end makes the text longer.
        for start in range(max(0, len(text) - _MOST_PER_TEXT), len(text) + 1):
            if "0" <= text[start : start + 1] <= "9" and not is_packed and context.random() < 0.7:
                knobs.append(Knob(at, start, 1, 10, 0, 9))
            elif is_packed and context.random() < 0.3:
                width = max(1, min(context.pick((2, 4)), len(text) - start))
                knobs.append(Knob(at, start, width, 256, 0, 256**width - 1))
            else:
                knobs.append(Knob(at, start, 1, 0x110000, 0, 255 if is_packed else 0xD7FF))
        for run in _DIGITS.finditer(text[:1000]):
            for start in (
                run.start(),
                *context.fresh.generator.choices(range(*run.span()), k=len(run[0]) // 2),
            ):
                width = run.end() - start
                width = min(width, context.pick((2, 3, width)))
                knobs.append(Knob(at, start, width, 10, 0, 10**width - 1))
    return knobs
