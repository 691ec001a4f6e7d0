"""Keeps track of how near each comparison has come to going both ways."""

import math
import os
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.instrument.sites import Test

_MOST_OUTCOMES_PER_SITE = 24
NEAREST = "nearest"
_NEAR = 32
_SEARCHES = {Test.PREFIX: "startswith", Test.SUFFIX: "endswith", Test.CONTAINS: "__contains__"}


class ComparisonFeedback:
    def __init__(self) -> None:
        self._outcomes: dict[int, set[Hashable]] = {}
        self._nearest: dict[int, float] = {}
        self.slopes: dict[int, int] = {}
        """The unmet comparisons of numbers, with the climbs made since each last came nearer."""
        self._tables: dict[int, object] = {}
        self._tries: Counter[Hashable] = Counter()

    def absorb(self, comparisons: Sequence[Comparison]) -> list[Hashable]:
        """Name what these comparisons show for the first time, or come nearer to than before."""
        gains: list[Hashable] = []
        for comparison in comparisons:
            site = comparison.site
            outcomes, outcome = self._outcomes.setdefault(site, set()), _outcome(comparison)
            if type(outcome) is tuple and comparison.test is Test.IN and self._varies(comparison):
                outcome = True
            if outcome not in outcomes and len(outcomes) < _MOST_OUTCOMES_PER_SITE:
                outcomes.add(outcome)
                gains.append((site, outcome))
            if comparison.test <= Test.GREATER and not self.is_met(comparison):
                distance = _distance(comparison.left, comparison.right)
                is_numeric = type(comparison.left) in (int, float)
                if distance < self._nearest.setdefault(site, math.inf if is_numeric else distance):
                    self._nearest[site] = distance
                    gains.append((site, NEAREST))
                    if is_numeric:
                        self.slopes[site] = 0
            elif site in self.slopes:
                del self.slopes[site]
        return gains

    def _varies(self, comparison: Comparison) -> bool:
        """Each member of a fixed table is a goal of its own, but not of one that inputs fill."""
        members: Any = self._tables.setdefault(comparison.site, comparison.right)
        if members is not None and members != comparison.right:
            members = self._tables[comparison.site] = None
        return members is None

    def is_met(self, comparison: Comparison) -> bool:
        outcomes = self._outcomes.get(comparison.site, ())
        if comparison.test is Test.IN and type(comparison.right) is tuple:
            members = min(len(comparison.right), _MOST_OUTCOMES_PER_SITE - 1)
            return True in outcomes or len(outcomes) > members
        return True in outcomes and (comparison.test is not Test.LESS or len(outcomes) > 2)

    def urgency(self, comparison: Comparison) -> float:
        """From 0 to 1: high for what has never been met, and falling as tries go by."""
        tries = self._tries[comparison.site]
        return (0.25 if self.is_met(comparison) else 1.0) * (0.1 + 0.9 / (1 + tries / 16))

    def note_try(self, comparison: Comparison) -> None:
        self._tries[comparison.site] += 1


def _outcome(comparison: Comparison) -> Hashable:
    """True for a hit, the member that was found, or something of the kind of miss."""
    _, test, left, right, position = comparison
    if test is Test.IN and type(right) is tuple:
        if left not in right:
            return False if right else None
        return (left,) if type(left) is str and len(left) < 32 else True
    if test <= Test.GREATER:
        if type(left) is not type(right):
            return type(left).__name__, type(right).__name__
        if left == right:
            return True
        return test is not Test.EQUAL and type(left) is not tuple and _side(left, right)
    if test is Test.REGEX:
        # Matching again could take as long as the test did; the branch after it tells enough.
        return False
    if test is Test.IN:
        test, left, right = Test.CONTAINS, right, left
    if type(left) is type(right) and type(left) in (str, bytes):
        return bool(getattr(left[position:], _SEARCHES[test])(right))
    return False


def _side(left: Any, right: Any) -> str:
    return "below" if type(left) is not re.Pattern and left < right else "above"


def _distance(left: Any, right: Any) -> float:
    if type(left) in (int, float) and type(right) in (int, float):
        try:
            gap = abs(left - right)
            if not 0 < gap < math.inf:
                return math.inf
            # Counts come nearer by ones. For the rest, halves keep the improvements few.
            is_count = type(gap) is int and gap <= _NEAR
            return gap if is_count else _NEAR + math.floor(math.log2(gap)) - 4
        except OverflowError:
            return math.inf
    if type(left) is type(right) and type(left) in (str, bytes):
        return -min(len(os.path.commonprefix([left, right])), 32)  # noqa: RUF071
    return math.inf
