"""What is reached by inputs that pass every filter and `assume`, where others do not."""

from fuzzbridge.instrument.counters import HIGHEST_MAXIMUM
from fuzzbridge.search.feedback import Feedback, Scores
from fuzzbridge.search.trial import Execution


class Validity(Feedback):
    reads, worth, share = "counts", 0.5, 1.0
    _has_seen_rejection = False

    def scores(self, execution: Execution) -> Scores:
        self._has_seen_rejection |= execution.outcome is not None
        if execution.outcome is not None or not self._has_seen_rejection:
            return ()
        return [((at,), min(execution.counts[at], HIGHEST_MAXIMUM)) for at in execution.counters]
