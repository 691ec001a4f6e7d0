"""Turns the comparisons whose operands are worked out from the input."""

from collections import Counter
from functools import cached_property

from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.instrument.sites import Test
from fuzzbridge.search.experiment import solve
from fuzzbridge.search.stages.comparisons import Comparisons
from fuzzbridge.search.trial import Trials

_PATIENCE = 3


class Solving(Comparisons):
    share, delay = 1.0, 0.005
    _has_puzzle = False

    @cached_property
    def _failures(self) -> Counter[int]:
        """For each site, since it was last solved."""
        return Counter()

    def stamina_now(self) -> float:
        return self.stamina if self._has_puzzle else super().stamina_now()

    def trials(self) -> Trials:
        if (parent := (yield from self.next_parent())) is None:
            return
        suitable = [
            each for each in parent.comparisons if each.test <= Test.SUFFIX or _is_search(each)
        ]
        suitable = [each for each in suitable if each.test or each.left != each.right]
        # Unlike an inequality, these are seldom met by chance.
        exact = (each for each in suitable if each.test not in (Test.LESS, Test.GREATER))
        self._has_puzzle |= any(not self.goals.is_met(each.site, each) for each in exact)
        chosen = self.goals.choose(self.entry, suitable, self.afford(6), tries_per_goal=1.5)
        for comparison in dict.fromkeys(comparison for comparison, _ in chosen):
            # Some operands, such as a constant divisor, answer to no part of the input.
            if self.context.random() * self._failures[site := comparison.site] < _PATIENCE:
                solved = yield from solve(self.context, parent, comparison)
                self._failures[site] = 0 if solved else self._failures[site] + 1


def _is_search(comparison: Comparison) -> bool:
    """For a word in a text. One character comes by chance."""
    _, test, text, word, _, _ = comparison
    is_text = type(text) is type(word) and type(word) in (str, bytes)
    return test is Test.CONTAINS and is_text and 1 < len(word) <= len(text)
