"""Failures that no clean process shows. The search backs away from the test until they stop."""

from dataclasses import dataclass

from fuzzbridge.choices import tape
from fuzzbridge.findings.results import FirstSeen
from fuzzbridge.search.plan import Found, Reach
from fuzzbridge.triage.verdicts import OUTSIDE_SIGNALS

_MOST_OVERRUNS = 4
_STEPS_BACK = {
    Reach.DECODED: "only while its code was instrumented, so it is searched without coverage",
    Reach.HYPOTHESIS: "only under the search, so it gets random inputs from Hypothesis",
}


@dataclass
class Doubt:
    found: Found
    seen: FirstSeen
    passes: int
    """How often its input has passed in a clean process."""
    sightings: int = 1


class Doubts:
    def __init__(self, *, crowded: bool) -> None:
        """`crowded` says that other workers run beside this target's."""
        self.reach = Reach.INSTRUMENTED
        self.runs_alone = False
        self._crowded = crowded
        self._doubts: dict[str, Doubt] = {}

    def repeats(self, found: Found) -> Doubt | None:
        """The doubt that this very input has raised before."""
        doubt = self._doubts.get(found.failure.identity)
        return (
            doubt
            if doubt and tape.encode(doubt.found.choices) == tape.encode(found.choices)
            else None
        )

    def note(self, doubt: Doubt) -> str | None:
        """Returns a remark, or None if the search cannot be what causes it."""
        failure, is_same_input = doubt.found.failure, self.repeats(doubt.found) is not None
        if earlier := self._doubts.get(failure.identity):
            doubt.sightings += earlier.sightings
        self._doubts[failure.identity] = doubt
        if failure.kind == "memory" and doubt.sightings >= _MOST_OVERRUNS:
            return None
        if doubt.sightings == 1 or failure.kind == "memory" or failure.type in OUTSIDE_SIGNALS:
            is_note = not _counts_once(doubt)
            return (
                f"A worker was restarted: {failure.message}, which did not repeat alone." * is_note
            )
        if self._crowded and not (self.runs_alone or is_same_input):
            self.runs_alone = True
            why = "beside other workers, and not alone, so they pause while it runs"
        elif self.reach > Reach.HYPOTHESIS:
            self.reach = Reach(self.reach - 1)
            why = _STEPS_BACK[self.reach]
        else:
            return None
        return (
            f"It failed {why}. That was a {failure.type} at {failure.location or 'no known place'}."
        )

    def unsettled(self) -> list[Doubt]:
        """Those seen once. Nothing shows that they were our doing."""
        return [d for d in self._doubts.values() if d.sightings == 1 and _counts_once(d)]


def _counts_once(doubt: Doubt) -> bool:
    """A busy machine is enough to explain one slow input, or one kill."""
    failure = doubt.found.failure
    return failure.kind in ("exception", "crash") and failure.type not in OUTSIDE_SIGNALS
