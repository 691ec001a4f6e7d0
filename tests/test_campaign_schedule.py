"""How time is shared, on a fake clock."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass, field

import pytest

from fuzzbridge.campaign import rota
from fuzzbridge.campaign.schedule import Schedule, Share
from fuzzbridge.findings.sources import digest_of
from fuzzbridge.store.ledger import Account
from fuzzbridge.triage.allowance import Allowance


@dataclass(eq=False)
class Target:
    path: str = "test_a.py"
    gains: int = 0
    is_ready: bool = True
    is_over: bool = False
    is_serial: bool = False
    is_near: bool = False
    interest: float = 1.0
    unfit: set = field(default_factory=set)


def simulate(
    targets, budget, lanes=1, set_up=0.0, overhead=0.0, least=0.05, until=math.inf, **options
):
    """Returns the turns as (lane, target, seconds)."""
    now, paths, running, turns = 0.0, dict.fromkeys(range(lanes), ""), {}, []
    schedule = Schedule(budget, lanes, clock=lambda: now, **options)
    for target in targets:
        schedule.add(target, targets[target] if isinstance(targets, dict) else None)
    while True:
        for lane in sorted(paths.keys() - running.keys()):
            if taken := schedule.take(lane, paths[lane]):
                target, seconds = taken[0], max(min(taken[1], budget - now), least)
                cost, paths[lane] = set_up * (paths[lane] != target.path), target.path
                running[lane] = (now + cost + overhead + seconds, target, seconds, cost)
        if not running or now > until:
            return turns
        lane = min(running, key=lambda lane: running[lane][0])
        now, target, seconds, cost = running.pop(lane)
        schedule.give_back(target, cost + overhead + seconds, seconds, cost, target.gains)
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


def test_a_short_budget_is_spent_in_turn_over_successive_runs(tmp_path):
    targets = {f"test_{n // 50}.py::test_{n}": Target(f"test_{n // 50}.py") for n in range(1000)}
    ids = {target: name for name, target in targets.items()}
    accounts = {name: Account() for name in targets}
    for run in range(1, 9):
        order = rota.in_order(ranks := rota.ranks(accounts, tmp_path), accounts, seed=run)
        shares = {targets[name]: Share(ranks[name]) for name in order}
        turns = simulate(shares, 10, lanes=2, overhead=0.02)
        assert 250 < len(turns) < 400
        for _, target, seconds in turns:
            accounts[ids[target]] = Account(run, accounts[ids[target]].seconds + seconds)
        assert len({target for _, target, _ in turns}) == len(turns)
        assert min(account.run for account in accounts.values()) >= run - 3


def test_changed_targets_go_first_and_starve_nobody(tmp_path):
    (tmp_path / "shop.py").write_text("price = 1\n")
    now, before = digest_of(b"price = 1\n"), digest_of(b"price = 2\n")
    accounts = {
        "t.py::much": Account(3, 50.0, reached={"shop.py": (now, [])}),
        "t.py::little": Account(3, 0.1),
        "t.py::waiting": Account(2, 50.0),
        "t.py::changed": Account(3, 90.0, reached={"shop.py": (before, [])}),
        "t.py::never": Account(),
    }

    def order():
        return [each[6:] for each in rota.in_order(rota.ranks(accounts, tmp_path), accounts)]

    assert order() == ["changed", "never", "waiting", "little", "much"]
    accounts["t.py::changed"].run = 20
    assert order()[-1] == "changed"


def test_2000_targets_all_get_a_turn_when_there_is_just_time():
    targets = [Target(f"test_{number // 10}.py") for number in range(2000)]
    assert seconds_of(simulate(targets, 60, lanes=2, overhead=0.03, least=0)).keys() == set(targets)


def test_a_focus_gets_the_time_before_every_target_has_had_a_turn():
    targets = [Target(interest=0.0001) for _ in range(400)]
    near = targets[5] = Target(is_near=True, interest=1.0)
    turns = simulate(targets, 60, has_focus=True, overhead=0.02)
    early = turns[: len(turns) // 4]
    assert seconds_of(early)[near] > 0.4 * sum(seconds_of(early).values())
    assert seconds_of(turns).keys() == set(targets) and seconds_of(turns)[near] > 30


def test_a_run_with_no_end_gives_all_a_turn_soon_and_keeps_going():
    targets = [Target() for _ in range(100)]
    turns = simulate(targets, math.inf, until=3600)
    assert sum(seconds for _, _, seconds in turns[:100]) < 60
    assert {target for _, target, _ in turns[:100]} == set(targets)
    assert min(seconds_of(turns).values()) > 15


def test_shrinking_never_takes_more_than_its_share():
    allowance = Allowance(100.0, lambda target: True)
    shrinks = []
    for _ in range(50):
        shrinks.append(allowance.for_one())
        allowance.spent += shrinks[-1]
    assert shrinks[:2] == [15.0, 7.5] and sum(shrinks) <= 30
