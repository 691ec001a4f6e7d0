"""A branch that no input had taken."""

from fuzzbridge.search.feedback import Feedback, Scores
from fuzzbridge.search.trial import Execution


class Branches(Feedback):
    reads, worth, share, is_lasting = "counts", 1.0, 1.0, True

    def scores(self, execution: Execution) -> Scores:
        return [((counter,), 0) for counter in execution.counters]
