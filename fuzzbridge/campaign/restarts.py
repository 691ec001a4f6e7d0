"""How often a target's inputs hang or kill their worker, and what follows for its search."""

from dataclasses import replace

from fuzzbridge.workers.monitor import Limits

_FEWEST_COMMON = 3
_EXECUTIONS_PER_DEATH = 5000
_LEAST_PATIENCE = 0.05
# A known hang is cut short, except for this share of the time, lest it hide a slow failure.
_FULL_WAITS = 0.2


class Restarts:
    def __init__(self) -> None:
        self.count = 0
        self.waited = 0.0
        """The seconds spent in hangs that were not cut short."""
        self.patience = _LEAST_PATIENCE
        """How long an input may stay at a known hang. A sound one must be over by then."""

    def note(self, finished: int, stuck: float, seconds: float) -> None:
        """In `seconds` a worker finished so many inputs, and was `stuck` in the next."""
        self.count += 1
        if finished:
            self.patience = max(_LEAST_PATIENCE, 5 * (seconds - stuck) / finished)
        elif stuck:
            # Perhaps every input is that slow.
            self.patience *= 2

    def are_common(self, executions: int) -> bool:
        return self.count >= max(_FEWEST_COMMON, executions / _EXECUTIONS_PER_DEATH)

    def limits(self, usual: Limits, hangs: frozenset[str], seconds: float) -> Limits:
        """For the next time slice of a target that has had so many seconds."""
        if self.count and self.waited + usual.timeout < _FULL_WAITS * seconds:
            hangs = frozenset()
        return replace(usual, warms_up=not self.count, known_hangs=hangs, patience=self.patience)
