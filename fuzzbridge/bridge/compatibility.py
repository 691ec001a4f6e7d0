"""Checks an untested release of Hypothesis against the compiled decoder before trusting it."""

from random import Random
from typing import Any

from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    consumes,
    get_state_machine_test,
    initialize,
    invariant,
    precondition,
    rule,
)

from fuzzbridge.bridge import is_tested, reference, unknown_release
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.handover import State, handing_over
from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.choices import tape


def can_compile() -> bool:
    """False when strategies must draw through Hypothesis's own, slower code."""
    if is_tested():
        return True
    for compiled in (True, False):
        if agrees(compiled=compiled):
            return compiled
    raise unknown_release("draws values")


def agrees(*, compiled: bool) -> bool:
    """Whether we run tests as Hypothesis does, for each kind of strategy that we compile."""
    seen: list[str] = []
    tests = (_drawing_every_kind(seen), get_state_machine_test(_machine(seen)))
    try:
        return all(_is_run_alike(test, seen, compiled) for test in tests)
    except Exception:
        return False


def _is_run_alike(test: Any, seen: list[str], compiled: bool) -> bool:
    results = []

    def work(state: State) -> None:
        reference.prepare(state)
        executor, generator = Executor(state, compiled=compiled), Random(0)
        for _ in range(12):
            seen.clear()
            choices, outcome = reference.execute_on(state, ConjectureData(random=generator))
            if outcome is REJECTED:
                continue
            expected = (seen.copy(), tape.encode(choices), type(outcome))
            seen.clear()
            with executor.active():
                record, ours = executor.record(choices)
            results.append((seen.copy(), tape.encode(record.choices), type(ours)) == expected)
            seen.clear()
            described = reference.describe(state, choices)
            results.append((seen, tape.encode(choices), type(described.outcome)) == expected)
            results.append(outcome is None or type(outcome) is _Planted)

    with handing_over(test, work):
        test()
    return bool(results) and all(results)


class _Planted(Exception):
    """A failure must come out as one."""


def _drawing_every_kind(seen: list[str]) -> Any:
    @settings(database=None, phases=[Phase.generate])
    @given(_every_kind(), st.booleans())
    def test(value: Any, fails: bool) -> None:
        seen.append(repr(value))
        if fails:
            raise _Planted

    return test


def _machine(seen: list[str]) -> type[RuleBasedStateMachine]:
    class Machine(RuleBasedStateMachine):
        items: Bundle[int] = Bundle("items")

        @initialize(target=items, number=st.integers())
        def start(self, number: int) -> int:
            return number

        @rule(target=items, item=items, flag=st.booleans())
        def copy(self, item: int, flag: bool) -> int:
            seen.append(f"copy {item} {flag}")
            return item + flag

        @precondition(lambda self: len(seen) > 2)
        @rule(item=consumes(items))
        def take(self, item: int) -> None:
            seen.append(f"take {item}")

        @rule()
        def rest(self) -> None:
            seen.append("rest")

        @invariant()
        def check(self) -> None:
            seen.append("check")

    Machine.TestCase.settings = settings(
        database=None, phases=[Phase.generate], stateful_step_count=6
    )
    return Machine


def _every_kind() -> st.SearchStrategy[Any]:
    small = st.integers(0, 3)
    leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
    return st.tuples(
        st.recursive(leaves, lambda inner: st.lists(inner, max_size=3), max_leaves=3),
        st.lists(small, min_size=1, max_size=2),
        st.lists(small, min_size=2, max_size=2),
        st.dictionaries(st.integers(0, 300).map(bool), st.characters()),
        st.fixed_dictionaries({"a": small, "b": st.just(1), "c": st.sampled_from("xy")}),
        st.builds(complex, small, imag=small),
        small.flatmap(lambda low: st.integers(low, 9)).filter(lambda number: number % 4),
        st.sampled_from(range(9)).filter(lambda number: number % 4 == 0),
        st.composite(lambda draw: (draw(small), draw(st.dates())))(),
    )
