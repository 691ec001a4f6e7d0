"""Failures that no clean process shows. The search backs away from the test until they stop."""

from dataclasses import dataclass

from fuzzbridge.choices import tape
from fuzzbridge.findings.results import FirstSeen
from fuzzbridge.search.plan import Found, Reach
from fuzzbridge.triage.verdicts import OUTSIDE_SIGNALS

_MOST_OVERRUNS = 4
_QUIET_GAPS = 5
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
    is_repeatable: bool = False
    """Whether one input has shown it twice under the search."""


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
            doubt.is_repeatable = is_same_input or earlier.is_repeatable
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

    def unsettled(self, executions: int) -> list[Doubt]:
        """Those of which nothing shows, after so many executions, that they were our doing."""
        return [
            doubt
            for doubt in self._doubts.values()
            if _counts_once(doubt) and not (doubt.is_repeatable or _has_stopped(doubt, executions))
        ]


def _has_stopped(doubt: Doubt, executions: int) -> bool:
    """A rare bug of the user's also stays away for a while after the search has stepped back."""
    gap = doubt.seen.execution / doubt.sightings
    return doubt.sightings > 1 and executions - doubt.seen.execution > _QUIET_GAPS * gap


def _counts_once(doubt: Doubt) -> bool:
    """A busy machine is enough to explain one slow input, or one kill."""
    failure = doubt.found.failure
    return failure.kind in ("exception", "crash") and failure.type not in OUTSIDE_SIGNALS
