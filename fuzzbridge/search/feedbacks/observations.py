"""What the test itself reports, with `event()` and `target()`."""

from collections.abc import Iterable

from fuzzbridge.search.feedback import Feature, Feedback, Scores
from fuzzbridge.search.trial import Execution


class Events(Feedback):
    reads, worth, share, is_lasting, most = "observed", 0.8, 1.0, True, 1024

    def scores(self, execution: Execution) -> Scores:
        events = execution.observed[0] if execution.observed else {}
        return [(("event", *event), 0) for event in events.items()]


class Targets(Feedback):
    reads, worth, share, most = "observed", 0.8, 2.0, 1024

    def scores(self, execution: Execution) -> Scores:
        scores = execution.observed[1] if execution.observed else {}
        return [(("target", label), score) for label, score in scores.items()]

    def slopes(self) -> Iterable[Feature]:
        return self.best
