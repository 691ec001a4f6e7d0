"""Shares the budget: every target gets a turn, and then time follows recent gain."""

import math
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from fuzzbridge.errors import UsageError

_FIRST_TURN = 0.05
_SHORTEST_SLICE, _LONGEST_SLICE = 0.4, 60.0
# A target that has not had a turn by the deadline may still get one within this time.
_LATE_TURNS = 3.0
_COSTLY_SET_UP = 0.25


class Schedulable(Protocol):
    path: str
    is_ready: bool
    is_over: bool
    is_serial: bool
    unfit: set[Hashable]
    """The lanes in which it could not be set up."""


Item = TypeVar("Item", bound=Schedulable)


@dataclass(eq=False)
class _Share:
    workers: int = 0
    turns: int = 0
    seconds: float = 0.0
    spent: float = 0.0
    """Seconds so far, each divided by the target's weight at the time."""
    gain_rate: float = 0.0
    overhead: float = 0.0
    """Seconds that a time slice takes before it searches."""


class Schedule(Generic[Item]):
    def __init__(
        self,
        deadline: float,
        jobs: int,
        *,
        counts_runs: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """With `counts_runs`, a target that keeps within its share of the time has one slice."""
        self.jobs, self.interrupted = jobs, False
        self._deadline, self._counts_runs, self._clock = deadline, counts_runs, clock
        self._started = clock()
        self._shares: dict[Item, _Share] = {}
        self._set_up: dict[str, float] = {}
        """By file, the longest that its fixtures have taken."""
        self.serial_lane: Hashable = None
        """The one lane that runs serial targets."""
        self._total_gain_rate = 0.0

    def add(self, target: Item) -> None:
        self._shares[target] = _Share()

    def check_budget(self, budget: float) -> None:
        first_round = _FIRST_TURN * (len(self._shares) // max(self.jobs, 1))
        needed = budget - (self._deadline - self._clock()) + first_round
        if not self._counts_runs and needed > budget + _LATE_TURNS / 2:
            raise UsageError(
                f"a budget of {budget:g} s cannot give each of {len(self._shares)} "
                f"targets a turn: it needs at least --time {math.ceil(needed * 1.25)}s"
            )

    def wanting(self) -> list[Item]:
        late = self._clock() - self._deadline
        if self.interrupted or late > _LATE_TURNS:
            return []
        return [
            target
            for target, share in self._shares.items()
            if not target.is_over and (late < 0 or not (share.turns or share.workers))
        ]

    def take(self, lane: Hashable, path: str) -> tuple[Item, float] | None:
        """The next target for a lane that has the fixtures of `path`, and its time slice."""
        wanting = self.wanting()
        free = [target for target in wanting if self._is_free(target, lane)]
        if not free:
            return None
        stays = self._set_up.get(path, 0) > _COSTLY_SET_UP
        owed = self._owed(path, wanting) if stays else 0
        busy = {target.path for target, share in self._shares.items() if share.workers}

        def urgency(target: Item) -> tuple[float, ...]:
            share, is_here = self._shares[target], target.path == path
            # Coming back would cost the fixtures again, so these get all their time now.
            is_due = is_here and not share.workers and share.seconds < owed
            elsewhere = not is_here and 1 + (target.path in busy)
            if not share.turns:
                return (not is_due, 0, share.workers, elsewhere)
            return (not is_due, 1, share.workers, share.spent - _SHORTEST_SLICE * is_here)

        target = min(free, key=urgency)
        seconds = self._slice_seconds(target, wanting)
        share = self._shares[target]
        if target.path == path and share.turns and share.seconds < owed:
            seconds = min(seconds, owed - share.seconds + _FIRST_TURN)
        share.workers += 1
        if target.is_serial:
            self.serial_lane = lane
        return target, seconds

    def give_back(
        self, target: Item, elapsed: float, searched: float, set_up: float, gains: int
    ) -> None:
        """After a turn, which with its set-up and its triage took `elapsed`."""
        share = self._shares[target]
        share.workers, share.turns = share.workers - 1, share.turns + 1
        share.seconds += elapsed
        self._set_up[target.path] = max(set_up, self._set_up.get(target.path, 0))
        before, share.gain_rate = (
            share.gain_rate,
            (share.gain_rate + 3 * gains / max(elapsed, 1e-3)) / 4,
        )
        self._total_gain_rate += share.gain_rate - before
        share.overhead = min(max(elapsed - searched, 0), 2.0)
        mean = self._total_gain_rate / len(self._shares)
        share.spent += elapsed / (0.25 + min(share.gain_rate / max(mean, 1e-9), 4))

    def release(self, lane: Hashable) -> None:
        """The lane has ended, and its worker with it."""
        if self.serial_lane is lane:
            self.serial_lane = None

    def _owed(self, path: str, wanting: list[Item]) -> float:
        """The seconds for each target, if those elsewhere that have had their share get no more."""
        fair = (self._deadline - self._started) * self.jobs / len(self._shares)
        had = [
            self._shares[target].seconds
            for target in wanting
            if target.path == path or self._shares[target].seconds < 0.8 * fair
        ]
        return ((self._deadline - self._clock()) * self.jobs + sum(had)) / max(len(had), 1)

    def _is_free(self, target: Item, lane: Hashable) -> bool:
        if not target.is_ready or lane in target.unfit:
            return False
        if target.is_serial and self.serial_lane not in (None, lane):
            return False
        # With a count of executions, one worker to a target keeps the count exact.
        return not (self._shares[target].workers and (self._counts_runs or target.is_serial))

    def _slice_seconds(self, target: Item, wanting: list[Item]) -> float:
        share, rivals, lanes = self._shares[target], len(wanting), max(self.jobs, 1)
        if target.is_serial:
            serial = sum(other.is_serial for other in wanting)
            if serial * lanes > max(rivals, lanes):
                rivals, lanes = serial, 1
        fair = (self._deadline - self._clock()) * min(lanes / rivals, 1)
        if rivals <= lanes:
            return math.inf
        if self._counts_runs:
            return max(fair, _FIRST_TURN)
        if not share.turns:
            waiting = sum(not self._shares[other].turns for other in wanting)
            return max(0.02, min(fair / 2, _LONGEST_SLICE, fair * rivals / waiting - 0.1))
        return min(max(fair / 3, _SHORTEST_SLICE, 5 * share.overhead), _LONGEST_SLICE)
