"""A comparison that has come out a new way: equal or found, below, above, or with other types."""

from operator import gt, lt

from fuzzbridge.instrument.sites import Test
from fuzzbridge.search.feedback import Feedback, Scores
from fuzzbridge.search.trial import Execution

HIT, BELOW, ABOVE = "hit", "below", "above"


class Outcomes(Feedback):
    worth, share, most = 0.6, 0.7, 8
    reads, marks = "trace", True

    def scores(self, execution: Execution) -> Scores:
        for site, test, lefts, rights, _, are_numbers, _, hits in execution.operands:
            if hits:
                yield (site, HIT), 0
            if test > Test.GREATER:
                continue
            if not are_numbers and (kind := type(lefts[-1])) is not type(rights[-1]):
                yield (site, id(kind), id(type(rights[-1]))), 0
            elif test is not Test.EQUAL:
                try:
                    sides = any(map(lt, lefts, rights)), any(map(gt, lefts, rights))
                except TypeError:
                    continue
                if sides[0]:
                    yield (site, BELOW), 0
                if sides[1]:
                    yield (site, ABOVE), 0

    def is_met(self, site: int, test: Test) -> bool:
        best = self.best
        if test is Test.LESS or test is Test.GREATER:
            return (site, HIT) in best and (site, BELOW) in best and (site, ABOVE) in best
        return (site, HIT) in best
