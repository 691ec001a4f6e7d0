"""Conditions that hold together, though no branch says so."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import repeat
from operator import is_

from fuzzbridge.instrument.sites import Test, function_of
from fuzzbridge.search.feedback import Feature, Feedback, Scores
from fuzzbridge.search.trial import Execution


class Conjunctions(Feedback):
    reads, worth, share = "trace", 0.6, 0.7
    # What one solution breaks, the next can mend with another part of the input.
    solving, promising = 0.4, 3

    @cached_property
    def _sites(self) -> defaultdict[Hashable, set[int]]:
        """By function."""
        return defaultdict(set)

    def scores(self, execution: Execution) -> Scores:
        together: dict[Feature, int] = {}
        for site, results in execution.trace.noted(Test.TRUTH) if execution.trace else ():
            self._sites[function_of(site)].add(site)
            for truth in (True, False):
                if any(map(is_, results, repeat(truth))):
                    feature = "together", function_of(site), truth
                    together[feature] = together.get(feature, 0) + 1
        return [(feature, count) for feature, count in together.items() if count > 1]

    def slopes(self) -> Iterable[Feature]:
        return [at for at, best in self.best.items() if best.score < len(self._sites[at[1]])]


class Combinations(Feedback):
    """Rare branches in one execution, where they had been taken only apart."""

    reads, worth, share, most = "counts", 0.4, 0.7, 24
    is_costly = True

    def scores(self, execution: Execution) -> Scores:
        counts = execution.counts
        taken = [branch for branch in execution.rare if branch < len(counts) and counts[branch]]
        return [(((taken[-1],), *taken), 0)] if len(taken) > 1 else ()
