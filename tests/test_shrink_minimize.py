import random
import runpy
from pathlib import Path

import pytest
from given_state import state_for
from hypothesis import currently_in_test_context
from hypothesis import strategies as st
from hypothesis.control import current_build_context

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.data import TapeContext
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.choices.tape import Choice
from fuzzbridge.search.shrinking import minimize

CHALLENGE = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "shrinking_challenge.py"))
START = [True, 5000, True, -77, True, 123456, True, 9, False]
lists = st.lists(st.integers())


def is_assertion(error):
    return isinstance(error, AssertionError)


def run(body, start=START, *, strategy=lists, before=lambda _: True, gains=None):
    executor = Executor(state_for(strategy, body))
    gains = [] if gains is None else gains
    with executor.active():
        return minimize(executor, start, is_assertion, before=before, on_gain=gains.append)


def stays_small(items):
    assert max(items, default=0) < 1000


def is_quick_path():
    return currently_in_test_context() and isinstance(current_build_context(), TapeContext)


@pytest.mark.parametrize("name", CHALLENGE["CASES"])
def test_shrinking_challenge(name):
    trial = CHALLENGE["Trial"](CHALLENGE["CASES"][name])
    for start in trial.starts(3):
        assert trial.case.is_minimum(trial.value_of(trial.with_fuzzbridge(start)))


def test_the_result_is_the_last_gain():
    gains = []
    assert run(stays_small, gains=gains) == gains[-1] == [True, 1000, False]


def test_another_bug_is_not_followed():
    def body(items):
        if len(items) < 2:
            raise KeyError
        stays_small(items)

    assert run(body) == [True, 0, True, 1000, False]


def test_each_execution_is_announced_with_plain_choices():
    announced = []

    def before(candidate):
        assert all(isinstance(choice, Choice) for choice in candidate)
        announced[:] = [candidate]
        return True

    def body(value):
        unannounced.append(not announced)
        announced.clear()
        assert len(repr(value)) < 9

    unannounced = []
    strategy = st.recursive(st.text() | st.integers(), st.lists)
    run(body, [1, True, 1, 5000, True, 0, "some text", False], strategy=strategy, before=before)
    assert len(unannounced) > 20
    assert not any(unannounced)


def test_a_refused_candidate_is_never_run():
    seen = []

    def body(number):
        seen.append(number)
        assert number < 1000

    assert run(body, [5000], strategy=st.integers(), before=lambda c: c != [1000]) == [1001]
    assert 1000 not in seen


@pytest.mark.parametrize("allowed", [3, 10, 25])
def test_the_best_so_far_is_reported_at_the_deadline(allowed):
    failures, gains, turns = [], [], iter(range(allowed))

    def before(_):
        if next(turns, None) is None:
            raise TimeoutError
        return True

    def body(number):
        if number >= 1000:
            failures.append(number)
        assert number < 1000

    with pytest.raises(TimeoutError):
        run(body, [10**40], strategy=st.integers(), before=before, gains=gains)
    assert (gains or [[10**40]])[-1] == [min(failures)]


def test_a_deadline_ends_the_shrinker_of_hypothesis():
    def before(_):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        reference.shrink(state_for(lists, stays_small), START, before=before, judge=lambda *_: True)


def test_gains_that_only_the_quick_path_sees_are_not_reported():
    def body(items):
        assert not is_quick_path()
        stays_small(items)

    gains = []
    assert run(body, gains=gains) == [True, 1000, False]
    assert all(max(gain) >= 1000 for gain in gains)


def test_hypothesis_shrinks_what_the_quick_path_cannot_repeat():
    assert run(lambda items: None if is_quick_path() else stays_small(items)) == [True, 1000, False]


def test_the_global_generator_is_reseeded():
    draws = set()

    def body(items):
        draws.add(random.random())
        stays_small(items)

    assert run(body) == [True, 1000, False]
    assert len(draws) == 1
