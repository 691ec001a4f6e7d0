"""Conditions that hold together, though no branch says so."""

from collections import Counter
from collections.abc import Iterable

from fuzzbridge.instrument.sites import Test, function_of
from fuzzbridge.search.feedback import Feature, Feedback, Scores
from fuzzbridge.search.trial import Execution


class Conjunctions(Feedback):
    worth, share, reads_trace = 0.6, 0.7, True

    def scores(self, execution: Execution) -> Scores:
        together: Counter[Feature] = Counter()
        for site, results in execution.trace.noted(Test.TRUTH) if execution.trace else ():
            if set(map(type, results)) == {bool}:
                together.update(("together", function_of(site), truth) for truth in set(results))
        return [(feature, count) for feature, count in together.items() if count > 1]

    def slopes(self) -> Iterable[Feature]:
        return self.best


class Breadth(Feedback):
    """The most branches in one execution: rare things that had happened only apart."""

    worth, share = 0.6, 0.5

    def scores(self, execution: Execution) -> Scores:
        return [(("breadth",), len(execution.counts) - execution.counts.count(0))]
