"""The most work done in one execution, where that is far more than its input explains."""

from collections.abc import Iterable

from fuzzbridge.search.feedback import Feature, Feedback, Scores
from fuzzbridge.search.trial import Execution

_LEAST_WORK_PER_CHOICE = 24
_LONGEST = 256


class Cost(Feedback):
    reads, worth, share = "trace", 0.3, 0.3
    is_costly = True

    def scores(self, execution: Execution) -> Scores:
        size = max(execution.size, 4)
        work = execution.trace.size if execution.trace else 0
        if size < _LONGEST and work > _LEAST_WORK_PER_CHOICE * size:
            yield ("cost", size.bit_length()), work

    def slopes(self) -> Iterable[Feature]:
        return self.best
