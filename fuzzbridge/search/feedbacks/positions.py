"""How far a loop of comparisons has come before its first miss."""

from fuzzbridge.instrument.sites import Test
from fuzzbridge.search.feedback import Feedback, Scores
from fuzzbridge.search.trial import Execution


class Positions(Feedback):
    reads, worth, share = "trace", 0.8, 0.7

    def scores(self, execution: Execution) -> Scores:
        for site, test, lefts, rights, _, _, _, hits in execution.operands:
            is_streak = test is Test.EQUAL and len(hits) == len(lefts) - 1 > 1
            # One value that is met again and again is no progress through anything.
            if is_streak and lefts[-1] != rights[-1] and len(set(hits)) > 1:
                yield (site,), len(hits)
