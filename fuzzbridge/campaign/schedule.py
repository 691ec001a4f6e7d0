"""Shares the budget: every target gets a turn, and then time follows recent gain."""

import contextlib
import math
import time
from dataclasses import dataclass

from fuzzbridge.campaign.options import Options
from fuzzbridge.campaign.target_state import TargetState
from fuzzbridge.errors import UsageError
from fuzzbridge.workers.jobs import Fuzz
from fuzzbridge.workers.pool import Routine

_FIRST_TURN = 0.2
# Another machine starts Python and imports the test for each slice.
_REMOTE_FIRST_TURN = 2.0
_SHORTEST_SLICE, _LONGEST_SLICE = 0.4, 60.0
# A target that has not had a turn by the deadline may still get one within this time.
_LATE_TURNS = 3.0


@dataclass(eq=False)
class _Share:
    turns: TargetState
    workers: int = 0
    spent: float = 0.0
    """Seconds so far, each divided by the target's weight at the time."""
    gain_rate: float = 0.0
    overhead: float = 0.0
    """Seconds that a slice takes before it searches."""


class Schedule:
    def __init__(self, targets: list[TargetState], options: Options, jobs: int, cores: int) -> None:
        """`jobs` slices run at once, and `cores` of the other requests, which stay local."""
        self._shares = [_Share(turns) for turns in targets]
        self._options, self._jobs = options, max(jobs, 1)
        self._lanes, self._free_cores = 0, cores
        self.interrupted = False
        first_turn = _FIRST_TURN if options.cluster is None else _REMOTE_FIRST_TURN
        # A cluster without workers may grow once it has tasks.
        first_round = first_turn * (len(targets) // jobs) if jobs else 0
        needed = time.monotonic() - options.started + first_round
        if options.runs is None and needed > options.settings.time + _LATE_TURNS / 2:
            raise UsageError(
                f"a budget of {options.settings.time:g} s cannot give each of {len(targets)} "
                f"targets a turn: it needs at least --time {math.ceil(needed * 1.25)}s"
            )

    def lanes_for(self, jobs: int) -> list[Routine[None]]:
        """The lanes that are missing. Those that are too many end after their turn."""
        self._jobs = max(jobs, 1)
        missing = self._jobs - self._lanes
        if missing <= 0 or not self._wanting():
            return []
        self._lanes += missing
        return [self._lane() for _ in range(missing)]

    def _lane(self) -> Routine[None]:
        """The work of one job, until the run is over."""
        while self._lanes <= self._jobs and (wanting := self._wanting()):
            free = [share for share in wanting if self._is_free(share)]
            if not free:
                yield None
                continue
            share = min(free, key=lambda s: (s.turns.slices > 0, s.workers, s.spent))
            share.workers += 1
            yield from self._rationed(self._turn(share, len(wanting)))
            share.workers -= 1
        self._lanes -= 1

    def _rationed(self, routine: Routine[None]) -> Routine[None]:
        """A large cluster must not swamp this machine with confirming and shrinking."""
        with contextlib.suppress(StopIteration):
            request = next(routine)
            while True:
                cores = int(request is not None and not isinstance(request.job, Fuzz))
                while self._free_cores < cores:
                    yield None
                self._free_cores -= cores
                ending = yield request
                self._free_cores += cores
                request = routine.send(ending)

    def _wanting(self) -> list[_Share]:
        late = time.monotonic() - self._options.deadline
        if self.interrupted or late > _LATE_TURNS:
            return []
        wanting = [share for share in self._shares if not share.turns.is_over]
        return wanting if late < 0 else [s for s in wanting if not (s.turns.slices or s.workers)]

    def _is_free(self, share: _Share) -> bool:
        turns = share.turns
        if turns.settings.serial:
            return not any(other.workers and other.turns.settings.serial for other in self._shares)
        # With a count of executions, one worker to a target keeps the count exact.
        return not share.workers or (turns.is_ready and self._options.runs is None)

    def _turn(self, share: _Share, rivals: int) -> Routine[None]:
        turns, started = share.turns, time.monotonic()
        if not turns.is_ready:
            yield from turns.prepare()
            if turns.is_over or self.interrupted:
                return
        gains, seconds = turns.gains, self._slice_seconds(share, rivals)
        deadline = max(self._options.deadline, time.monotonic() + (0 if turns.slices else 0.05))
        yield from turns.search(seconds, deadline, lambda: not self.interrupted)
        elapsed = time.monotonic() - started
        share.gain_rate = (share.gain_rate + 3 * (turns.gains - gains) / elapsed) / 4
        share.overhead = min(max(elapsed - seconds, 0), 2.0)
        mean = sum(other.gain_rate for other in self._shares) / len(self._shares)
        share.spent += elapsed / (0.25 + min(share.gain_rate / (mean or 1), 4))

    def _slice_seconds(self, share: _Share, rivals: int) -> float:
        lanes = self._jobs
        if share.turns.settings.serial:
            serial = [s for s in self._shares if s.turns.settings.serial and not s.turns.is_over]
            if len(serial) * lanes > max(rivals, lanes):
                rivals, lanes = len(serial), 1
        if self._options.runs is not None or rivals <= lanes:
            # A cluster may shrink, and then other targets need this one's place.
            return math.inf if self._options.cluster is None else _LONGEST_SLICE
        fair = (self._options.deadline - time.monotonic()) * lanes / rivals
        if not share.turns.slices:
            waiting = sum(not other.turns.slices for other in self._shares)
            return max(0.02, min(fair / 2, _LONGEST_SLICE, fair * rivals / waiting - 0.1))
        return min(max(fair / 3, _SHORTEST_SLICE, 5 * share.overhead), _LONGEST_SLICE)
