"""The compiled decoder against Hypothesis, which defines what choices mean."""

import dataclasses
import random
import re

import pytest
from given_state import state_for, state_of
from hypothesis import assume, event, given, note, settings, stateful, target
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from hypothesis.internal.charmap import intervals_from_codec
from hypothesis.internal.conjecture.data import ConjectureData

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.bridge.utf8 import utf8_intervals
from fuzzbridge.choices import tape


@dataclasses.dataclass
class Pair:
    left: object
    right: object


@dataclasses.dataclass
class WithDefaults:
    size: int = 3
    tags: list[int] = dataclasses.field(default_factory=list)


@st.composite
def fresh_each_call(draw, inner):
    names = draw(st.lists(inner, min_size=1, max_size=3))
    low = draw(st.integers(-3, 3))
    entry = st.tuples(st.sampled_from(names), st.integers(low, low + 4), st.just(low))
    entry = st.builds(Pair, entry, right=st.integers(low).map(assuming))
    return draw(st.lists(entry, min_size=low % 3, max_size=4))


def assuming(value):
    assume(len(repr(value)) % 3)
    return value


endless = st.deferred(lambda: st.tuples(endless, endless) | st.integers())
LEAVES = [
    st.none(),
    st.booleans(),
    st.integers(),
    st.integers(1000, 1010),
    st.integers(min_value=5),
    st.integers(max_value=-5),
    st.integers().filter(lambda n: n > 1000),
    st.floats(),
    st.floats(-0.0, 2.5),
    st.floats(-3, -0.0, allow_subnormal=False),
    st.floats(min_value=0, exclude_min=True, allow_infinity=False),
    st.floats(width=32),
    st.text(),
    st.text("abc", min_size=2, max_size=4),
    st.text(st.sampled_from("ab").map(str.upper)),
    st.characters(categories=["Lu"]),
    st.binary(min_size=1, max_size=3),
    st.sampled_from("xyz"),
    st.sampled_from(range(30)).filter(lambda n: n % 7 == 0).map(str),
    st.just(3).map(hex),
    st.sets(st.sampled_from(range(4))).map(sorted),
    st.dates(),
    st.datetimes(),
    st.timedeltas(),
    st.decimals(places=2, min_value=-9, max_value=9),
    st.fractions(max_denominator=9),
    st.from_regex(r"(a|b{2,3})\d+\1", fullmatch=True),
    st.permutations([1, 2, 3]),
    st.shared(st.integers(), key="one"),
    st.ip_addresses(),
    st.from_type(WithDefaults),
    st.text(min_size=2, max_size=5).filter(re.compile(r"a+b?").fullmatch),
    arrays.arrays("int8", arrays.array_shapes(max_dims=2, max_side=3)).map(lambda a: a.tolist()),
    endless,
]
WRAPPERS = [
    lambda a, b: st.lists(a),
    lambda a, b: st.lists(a, min_size=2, max_size=2),
    lambda a, b: st.lists(a, min_size=1, max_size=3),
    lambda a, b: st.lists(a, unique_by=repr, min_size=1),
    lambda a, b: st.lists(a.filter(lambda v: len(repr(v)) % 2), unique_by=(repr, type)),
    lambda a, b: st.tuples(a, b),
    lambda a, b: st.tuples(a, b, a, b),
    lambda a, b: a | b,
    lambda a, b: st.dictionaries(a.map(repr), b, max_size=3),
    lambda a, b: st.fixed_dictionaries({"a": a, "b": b, "c": a}),
    lambda a, b: st.fixed_dictionaries({"a": a}, optional={"b": b}),
    lambda a, b: st.builds(Pair, a, right=b),
    lambda a, b: a.map(assuming),
    lambda a, b: a.filter(lambda v: len(repr(v)) % 2),
    lambda a, b: a.flatmap(lambda v: st.tuples(st.just(v), st.lists(b, max_size=1))),
    lambda a, b: st.recursive(a, lambda inner: st.lists(inner, max_size=3), max_leaves=4),
    lambda a, b: fresh_each_call(a),
]


def composed(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(LEAVES)
    return rng.choice(WRAPPERS)(composed(rng, depth - 1), composed(rng, depth - 1))


def arbitrary_choices(rng):
    kinds = [
        lambda: rng.random() < 0.7,
        lambda: rng.randrange(-2, 6),
        lambda: rng.choice([2**70, -0.0, 1e-320, float("nan"), 1.5, "", "ab", "\ud800é", b"xy"]),
    ]
    if rng.random() < 0.2:
        return tape.decode(rng.randbytes(rng.randrange(40)))
    return [rng.choices(kinds, [3, 3, 1])[0]() for _ in range(rng.randrange(50))]


def assert_agreement(state, seen, rng, compiled=True):
    """Hypothesis's choices decode alike here, and any choices decode to some of Hypothesis's."""
    executor = Executor(state, compiled=compiled)
    valid = 0
    for round in range(8):
        choices = arbitrary_choices(rng)
        if round % 2:
            choices, outcome = reference.execute_on(state, ConjectureData(random=rng))
            if outcome is REJECTED:
                continue
        seen.clear()
        with executor.active():
            quick_outcome = executor.run(choices)
            quick = seen.copy()
            seen.clear()
            record, outcome = executor.record(choices)
        assert (quick_outcome, quick) == (outcome, seen)
        if round % 2:
            assert outcome is None
            assert tape.encode(record.choices) == tape.encode(choices)
        if outcome is REJECTED:
            continue
        seen.clear()
        used, outcome = reference.execute(state, record.choices)
        if outcome is REJECTED and len(used) > 20:
            continue  # Hypothesis's depth cap is the tighter one.
        assert (outcome, seen) == (None, quick)
        assert tape.encode(used) == tape.encode(record.choices)
        valid += 1
    return valid


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_composed_strategies_decode_as_hypothesis_does(seed, compiled):
    rng, seen, valid = random.Random(seed), [], 0
    for _ in range(40 if compiled else 8):
        state = state_for(composed(rng, 3), lambda value: seen.append(repr(value)))
        valid += assert_agreement(state, seen, rng, compiled)
    assert valid > 20


@pytest.mark.parametrize("strategy", LEAVES, ids=range(len(LEAVES)))
def test_each_leaf_decodes_as_hypothesis_does(strategy):
    seen = []
    state = state_for(strategy, lambda value: seen.append(repr(value)))
    assert assert_agreement(state, seen, random.Random(0))


@pytest.mark.parametrize("steps", [1, 12])
def test_state_machines_decode_as_hypothesis_does(steps):
    seen = []

    class Machine(stateful.RuleBasedStateMachine):
        items = stateful.Bundle("items")
        count = 0

        @stateful.initialize(target=items, a=st.integers(), b=st.text())
        def start(self, a, b):
            seen.append(("start", a, b))
            return stateful.multiple(a, b)

        @stateful.initialize()
        def also_start(self):
            seen.append("also")

        @stateful.rule(target=items, item=st.integers())
        def add(self, item):
            self.count += 1
            return item

        @stateful.precondition(lambda self: self.count % 2)
        @stateful.rule(item=stateful.consumes(items), others=st.lists(items, max_size=2))
        def take(self, item, others):
            seen.append(("take", item, others))

        @stateful.rule(item=items.filter(bool) | st.none(), data=st.data())
        def look(self, item, data):
            seen.append(("look", item, data.draw(st.booleans())))

        @stateful.invariant()
        def holds(self):
            seen.append(self.count)

    Machine.TestCase.settings = settings(stateful_step_count=steps)
    state, rng = state_of(Machine), random.Random(0)
    assert sum(assert_agreement(state, seen, rng) for _ in range(15)) > 40


def test_a_machine_with_one_rule_decodes_as_hypothesis_does():
    seen = []

    class Machine(stateful.RuleBasedStateMachine):
        @stateful.rule(number=st.integers())
        def only(self, number):
            seen.append(number)

    assert assert_agreement(state_of(Machine), seen, random.Random(0)) == 8


def test_decoding_ends_for_a_strategy_that_never_would():
    @st.composite
    def until_true(draw):
        while not draw(st.booleans()):
            pass

    for strategy in (until_true(), endless):
        executor = Executor(state_for(strategy, print))
        with executor.active():
            assert executor.run([]) is REJECTED


def test_assume_note_event_and_target_work():
    def body(value):
        assume(value != 1)
        note(value)
        event("seen")
        target(value, label="size")

    executor, observed = Executor(state_for(st.integers(), body)), []
    executor.observe = lambda events, scores: observed.append((dict(events), dict(scores)))
    with executor.active():
        assert [executor.run([n]) for n in (1, 2, 3)] == [REJECTED, None, None]
    assert observed == [({"seen": ""}, {"size": 2}), ({"seen": ""}, {"size": 3})]


def test_a_test_that_uses_the_global_random_sees_what_hypothesis_shows_it():
    seen = []

    @given(st.integers())
    def test(value):
        seen.append(random.random())

    state = state_of(test)
    reference.execute(state, [0])
    executor = Executor(state)
    with executor.active():
        executor.run([0])
        assert executor.notice_random()
        executor.run([0])
        executor.run([1])
    assert len(seen) == 4
    assert len(set(seen)) == 1


def test_our_table_for_utf8_is_the_one_that_hypothesis_works_out():
    assert utf8_intervals() == intervals_from_codec("utf-8")
