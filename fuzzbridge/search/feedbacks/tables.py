"""Which of the program's constants and table entries were used, and in which order."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from fuzzbridge.instrument.sites import Test
from fuzzbridge.search.feedback import Feedback, Scores
from fuzzbridge.search.trial import Execution

_COUNTS = frozenset(range(-1, 10))
"""Loops come upon these by themselves."""


class Entries(Feedback):
    worth, share, most = 0.6, 0.7, 128
    reads, marks = "trace", True

    def scores(self, execution: Execution) -> Scores:
        return [
            ((site, key), 0) for site, keys in self.used(execution) for key in dict.fromkeys(keys)
        ]

    def used(self, execution: Execution) -> Iterator[tuple[int, Sequence[Any]]]:
        constants = self.constants.values
        for site, test, lefts, _, _, _, is_table, hits in execution.operands:
            if is_table:
                yield site, hits if test is Test.IN else lefts
            elif hits:
                yield site, [hit for hit in hits if hit in constants and hit not in _COUNTS]


class Sequences(Entries):
    worth, share, marks = 0.15, 0.2, False
    is_costly = True

    def scores(self, execution: Execution) -> Scores:
        for site, keys in self.used(execution):
            for pair in dict.fromkeys(pairwise(keys)):
                yield (site, pair), 0
