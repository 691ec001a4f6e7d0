"""How time is shared, on a fake clock."""

import itertools
from collections import Counter
from dataclasses import dataclass, field

import pytest

from fuzzbridge.campaign.schedule import Schedule
from fuzzbridge.errors import UsageError
from fuzzbridge.triage.allowance import Allowance


@dataclass(eq=False)
class Target:
    path: str = "test_a.py"
    gains: int = 0
    is_ready: bool = True
    is_over: bool = False
    is_serial: bool = False
    unfit: set = field(default_factory=set)


def simulate(targets, budget, lanes=1, set_up=0.0, **options):
    """Returns the turns as (lane, target, seconds)."""
    now, paths, running, turns = 0.0, dict.fromkeys(range(lanes), ""), {}, []
    schedule = Schedule(budget, lanes, clock=lambda: now, **options)
    for target in targets:
        schedule.add(target)
    while True:
        for lane in sorted(paths.keys() - running.keys()):
            if taken := schedule.take(lane, paths[lane]):
                target, seconds = taken[0], max(min(taken[1], budget - now), 0.05)
                cost, paths[lane] = set_up * (paths[lane] != target.path), target.path
                running[lane] = (now + cost + seconds, target, seconds, cost)
        if not running:
            return turns
        lane = min(running, key=lambda lane: running[lane][0])
        now, target, seconds, cost = running.pop(lane)
        schedule.give_back(target, cost + seconds, seconds, cost, target.gains)
        turns.append((lane, target, seconds))


def seconds_of(turns):
    seconds = Counter()
    for _, target, spent in turns:
        seconds[target] += spent
    return seconds


@pytest.mark.parametrize("counts_runs", [False, True])
@pytest.mark.parametrize("lanes", [1, 3])
def test_alike_targets_get_alike_shares(lanes, counts_runs):
    targets = [Target() for _ in range(10)]
    seconds = seconds_of(simulate(targets, 100, lanes, counts_runs=counts_runs))
    assert sum(seconds.values()) == pytest.approx(100 * lanes, rel=0.05)
    assert min(seconds[target] for target in targets) > 0.4 * 10 * lanes


def test_time_follows_gain_and_starves_nobody():
    gaining, *others = targets = [Target(gains=5), *(Target() for _ in range(4))]
    seconds = seconds_of(simulate(targets, 300))
    assert all(15 < seconds[other] < seconds[gaining] / 2 for other in others)


def test_a_costly_module_is_set_up_once():
    targets = [Target(f"test_{number // 4}.py") for number in range(12)]
    turns = simulate(targets, 120, set_up=5)
    visits = [path for path, _ in itertools.groupby(target.path for _, target, _ in turns)]
    assert visits == ["test_0.py", "test_1.py", "test_2.py"]
    assert min(seconds_of(turns)[target] for target in targets) > 4


def test_serial_targets_keep_to_one_lane():
    targets = [Target(is_serial=number < 3) for number in range(6)]
    turns = simulate(targets, 60, lanes=3)
    assert len({lane for lane, target, _ in turns if target.is_serial}) == 1
    assert seconds_of(turns).keys() == set(targets)


def test_a_budget_that_cannot_give_each_a_turn_is_refused():
    schedule = Schedule(2, 1, clock=lambda: 0.0)
    for _ in range(200):
        schedule.add(Target())
    with pytest.raises(UsageError, match="at least --time 13s"):
        schedule.check_budget(2)


def test_shrinking_never_takes_more_than_its_share():
    allowance = Allowance(100.0, lambda target: True)
    shrinks = []
    for _ in range(50):
        shrinks.append(allowance.for_one())
        allowance.spent += shrinks[-1]
    assert shrinks[:2] == [15.0, 7.5] and sum(shrinks) <= 30
