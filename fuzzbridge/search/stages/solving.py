"""Turns the comparisons whose operands are worked out from the input."""

from fuzzbridge.instrument.sites import Test
from fuzzbridge.search.experiment import solve
from fuzzbridge.search.stages.comparisons import Comparisons
from fuzzbridge.search.trial import Trials


class Solving(Comparisons):
    share, delay = 1.0, 0.005

    def trials(self) -> Trials:
        if (parent := (yield from self.next_parent())) is None:
            return
        suitable = [each for each in parent.comparisons if each.test <= Test.SUFFIX]
        suitable = [each for each in suitable if each.test or each.left != each.right]
        chosen = self.goals.choose(self.entry, suitable, self.afford(6), tries_per_goal=1.5)
        for comparison in dict.fromkeys(comparison for comparison, _ in chosen):
            yield from solve(self.context, parent, comparison)
