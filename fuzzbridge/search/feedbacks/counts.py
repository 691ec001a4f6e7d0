"""How often a branch was taken: a new range of counts, or the most so far."""

from fuzzbridge.instrument.counters import BUCKETS, HIGHEST_MAXIMUM
from fuzzbridge.search.feedback import Feedback, Scores
from fuzzbridge.search.trial import Execution


class Ranges(Feedback):
    reads, worth, share, is_lasting = "counts", 0.15, 0.6, True

    def scores(self, execution: Execution) -> Scores:
        counts = execution.counts
        return [((at, BUCKETS[counts[at]]), 0) for at in execution.counters if counts[at] > 1]


class Maxima(Feedback):
    reads, worth, share = "counts", 0.1, 0.8

    def scores(self, execution: Execution) -> Scores:
        counts = execution.counts
        return [
            ((c,), min(counts[c], HIGHEST_MAXIMUM)) for c in execution.counters if counts[c] > 3
        ]
