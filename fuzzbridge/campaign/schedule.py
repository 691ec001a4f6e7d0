"""Shares the budget: targets get a turn in order, and then time follows recent gain."""

import math
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Generic, Protocol, TypeVar

FIRST_TURN, _SHORTEST_TURN = 0.05, 0.005
_SHORTEST_SLICE, _LONGEST_SLICE = 0.4, 60.0
# A target that has not had a turn by the deadline may still get one within this time.
_LATE_TURNS = 3.0
_COSTLY_SET_UP = 0.25
_LONGEST_ALONE = 300.0
"""What is stored is tidied between slices."""
_LOOK_AHEAD = 64
_CAUTION = 1.2


class Schedulable(Protocol):
    path: str
    is_ready: bool
    is_over: bool
    is_serial: bool
    unfit: set[Hashable]
    """The lanes in which it could not be set up."""

    @property
    def is_near(self) -> bool:
        """Whether it is known to run changed code."""

    @property
    def interest(self) -> float:
        """Its weight in a run that has a focus."""


Item = TypeVar("Item", bound=Schedulable)


@dataclass(eq=False)
class Share:
    rank: int = 0
    workers: int = 0
    turns: int = 0
    seconds: float = 0.0
    spent: float = 0.0
    """Seconds so far, each divided by the target's weight at the time."""
    gain_rate: float = 0.0
    """Inputs stored in a second, lately."""
    overhead: float = 0.0
    """Seconds that a time slice takes before it searches."""


class Schedule(Generic[Item]):
    def __init__(
        self,
        deadline: float,
        jobs: int,
        *,
        counts_runs: bool = False,
        has_focus: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """With `counts_runs`, a target that keeps within its share of the time has one slice."""
        self.jobs, self.interrupted = jobs, False
        self._deadline, self._counts_runs, self._clock = deadline, counts_runs, clock
        self._has_focus = has_focus and not counts_runs
        self._started = clock()
        self._shares: dict[Item, Share] = {}
        self._waiting: dict[Item, Share] = {}
        """Those that have had no turn, in order."""
        self._running: list[Item] = []
        self._set_up: dict[str, float] = {}
        """By file, the longest that its fixtures have taken."""
        self.serial_lane: Hashable = None
        """The one lane that runs serial targets."""
        self._total_gain_rate = 0.0
        self._usual_overhead = FIRST_TURN
        self._exploring = 0.0
        """By how many seconds the turns that miss the focus are ahead of those that serve it."""

    def add(self, target: Item, share: Share | None = None) -> None:
        """In the order of their ranks."""
        self._shares[target] = self._waiting[target] = share = share or Share()
        self._total_gain_rate += share.gain_rate

    def wanting(self) -> Iterator[Item]:
        late, waiting = self._clock() - self._deadline, len(self._waiting)
        could_finish = waiting * FIRST_TURN < _LATE_TURNS * self.jobs / 2
        if self.interrupted or late > _LATE_TURNS:
            return iter(())
        if late >= 0 and not (could_finish or self._counts_runs or waiting == len(self._shares)):
            return iter(())
        return (each for each in (self._shares if late < 0 else self._waiting) if not each.is_over)

    def is_wanted(self) -> bool:
        return any(self.wanting())

    def take(self, lane: Hashable, path: str) -> tuple[Item, float] | None:
        """The next target for a lane that has the fixtures of `path`, and its time slice."""
        wanting, shares = list(self.wanting()), self._shares
        stays = self._set_up.get(path, 0) > _COSTLY_SET_UP and not self._has_focus
        owed = self._owed(path, wanting) if stays and wanting else 0
        # Coming back would cost the fixtures again, so these get all their time now.
        due = [t for t in wanting if stays and t.path == path and shares[t].seconds < owed]
        due = [target for target in due if not shares[target].workers]
        if self._has_focus and self._exploring > 0 and self._waiting:
            due = [target for target in wanting if target.is_near]
        target = (
            self._neediest(due, lane, path)
            or (self._next_waiting(lane, path) if wanting else None)
            or self._neediest(wanting, lane, path)
        )
        if target is None:
            return None
        seconds, share = self._slice_seconds(target, wanting), shares[target]
        if target.path == path and share.turns and share.seconds < owed:
            seconds = min(seconds, owed - share.seconds + FIRST_TURN)
        if self._waiting.pop(target, None) is None:
            self._exploring -= seconds
        share.workers += 1
        self._running.append(target)
        if target.is_serial:
            self.serial_lane = lane
        return target, seconds

    def give_back(
        self, target: Item, elapsed: float, searched: float, set_up: float, gains: int
    ) -> Share:
        """After a turn, which with its set-up and its triage took `elapsed`."""
        share = self._shares[target]
        self._running.remove(target)
        if not share.turns:
            # A first turn that comes near the change has served the focus too.
            self._exploring += -elapsed if target.is_near else elapsed
        share.workers, share.turns = share.workers - 1, share.turns + 1
        share.seconds += elapsed
        self._set_up[target.path] = max(set_up, self._set_up.get(target.path, 0))
        before, share.gain_rate = (
            share.gain_rate,
            (share.gain_rate + 3 * gains / max(elapsed, 1e-3)) / 4,
        )
        self._total_gain_rate += share.gain_rate - before
        share.overhead = min(max(elapsed - searched, 0), 2.0)
        self._usual_overhead += (share.overhead - self._usual_overhead) / 16
        mean = self._total_gain_rate / len(self._shares)
        share.spent += elapsed / (0.25 + min(share.gain_rate / max(mean, 1e-9), 4))
        return share

    def release(self, lane: Hashable) -> None:
        """The lane has ended, and its worker with it."""
        if self.serial_lane is lane:
            self.serial_lane = None

    def _left(self) -> float:
        """A run with no end looks as far ahead as it has come."""
        now = self._clock()
        return self._deadline - now if self._deadline < math.inf else max(now - self._started, 60)

    def _next_waiting(self, lane: Hashable, path: str) -> Item | None:
        """Near the head of the queue, best in this lane's file, or else in no other lane's."""
        free = (each for each in self._waiting if not each.is_over and self._is_free(each, lane))
        if not (head := list(islice(free, _LOOK_AHEAD))):
            return None
        busy, rank = {target.path for target in self._running}, self._shares[head[0]].rank
        equals = takewhile(lambda target: self._shares[target].rank == rank, head)
        return min(equals, key=lambda target: target.path != path and 1 + (target.path in busy))

    def _neediest(self, targets: list[Item], lane: Hashable, path: str) -> Item | None:
        def need(target: Item) -> tuple[float, ...]:
            share = self._shares[target]
            if self._has_focus:
                spent = share.spent + share.workers * self._focused_seconds(share)
                return ((spent + _SHORTEST_SLICE) / target.interest,)
            stay = _SHORTEST_SLICE * (target.path == path)
            return (target not in self._waiting, share.workers, share.spent - stay)

        return min((each for each in targets if self._is_free(each, lane)), key=need, default=None)

    def _owed(self, path: str, wanting: list[Item]) -> float:
        """The seconds for each target, if those elsewhere that have had their share get no more."""
        fair = (self._clock() + self._left() - self._started) * self.jobs / len(self._shares)
        had = [
            self._shares[target].seconds
            for target in wanting
            if target.path == path or self._shares[target].seconds < 0.8 * fair
        ]
        return (self._left() * self.jobs + sum(had)) / max(len(had), 1)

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
        fair = self._left() * min(lanes / rivals, 1)
        if rivals <= (1 if self._has_focus else lanes):
            return math.inf if self._counts_runs else _LONGEST_ALONE
        if self._counts_runs:
            return max(fair, FIRST_TURN)
        if self._has_focus:
            return FIRST_TURN if target in self._waiting else self._focused_seconds(share)
        if target in self._waiting:
            costs = [each.overhead or self._usual_overhead for each in self._waiting.values()]
            spare = 0.9 * (fair * rivals - _CAUTION * sum(costs)) / len(costs)
            # A short share is not worth splitting, since each slice starts slowly.
            seconds = fair if fair < 2 * _SHORTEST_SLICE else fair / 2
            return max(_SHORTEST_TURN, min(seconds, _LONGEST_SLICE, spare))
        return min(max(fair / 3, _SHORTEST_SLICE, 5 * share.overhead), _LONGEST_SLICE)

    def _focused_seconds(self, share: Share) -> float:
        """They grow, since each slice must find its bearings again."""
        seconds = min(max(share.seconds / 2, 5 * share.overhead), self._left() / 4, _LONGEST_SLICE)
        return max(seconds, _SHORTEST_SLICE)
