"""What is reached by inputs that the code accepts, in a test that catches its refusals.

The first text to show a construct is seldom a whole sentence, and only sentences splice well.
"""

from fuzzbridge.search.feedback import Feedback, Scores
from fuzzbridge.search.trial import Execution


class Acceptance(Feedback):
    reads, worth, share = "counts", 0.5, 2.0

    def scores(self, execution: Execution) -> Scores:
        counts, counters = execution.counts, execution.counters if execution.is_accepted else ()
        return [((at, counts[at] > 1), 0) for at in counters]
