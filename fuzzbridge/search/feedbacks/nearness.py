"""How near the two sides of a comparison have come, part by part."""

import math
from collections.abc import Iterable
from itertools import islice
from operator import eq, sub
from typing import Any

from fuzzbridge.instrument.operands import Operands
from fuzzbridge.instrument.plain import numbers_of
from fuzzbridge.instrument.sites import Test
from fuzzbridge.search.feedback import Feature, Feedback, Scores
from fuzzbridge.search.trial import Execution

EQUAL = 1e9
_PART = 4096.0
_MOST_PARTS = 64


class Nearness(Feedback):
    """An equal pair is the best, and stays the place from which to reach the far side."""

    reads, worth, share = "trace", 0.3, 0.7

    def scores(self, execution: Execution) -> Scores:
        for site, test, lefts, rights, _, are_numbers, _, hits in execution.operands:
            if test > Test.GREATER:
                continue
            if hits:
                if test is not Test.EQUAL or (site,) in self.best:
                    yield (site,), EQUAL
                continue
            if (best := self.best.get((site,))) and best.score == EQUAL:
                continue
            try:
                if are_numbers:
                    score = _closeness(min(map(abs, map(sub, lefts, rights))))
                else:
                    score = max(map(_likeness, lefts[-4:], rights[-4:]))
            except OverflowError:
                continue
            if score > -_PART:
                yield (site,), score

    def slopes(self) -> Iterable[Feature]:
        return self.best


def nearest_pair(operands: Operands) -> tuple[Any, Any]:
    pairs = list(zip(operands.lefts, operands.rights, strict=True))
    if operands.test > Test.GREATER:
        return pairs[-1]
    try:
        return max(pairs[::-1], key=lambda pair: EQUAL if eq(*pair) else _likeness(*pair))
    except OverflowError:
        return pairs[-1]


def _closeness(gap: Any) -> float:
    return -math.log2(gap) if 0 < gap < math.inf else -math.inf


def _likeness(left: Any, right: Any) -> float:
    for at, (first, second) in enumerate(islice(numbers_of(left, right), _MOST_PARTS)):
        if first != second:
            if type(left) in (str, bytes):
                # Characters are not near one another, and a text with none in common is no start.
                return _PART * at if at else -math.inf
            return _PART * at + _closeness(abs(first - second))
    return -math.inf
