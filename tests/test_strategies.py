import enum
from dataclasses import dataclass

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from fuzzbridge.choices import suggestions
from fuzzbridge.choices.suggestions import suggest, suggested
from fuzzbridge.errors import UsageError
from fuzzbridge.strategies import with_special

seeded = settings(derandomize=True, database=None, deadline=None)


@pytest.fixture(autouse=True)
def nothing_suggested(monkeypatch):
    monkeypatch.setattr(suggestions, "_leaves", {})


@pytest.mark.parametrize("weight", [0.05, 0.5, 0.9])
def test_the_weight_is_honoured(weight):
    drawn = []

    @settings(seeded, max_examples=60)
    @given(st.lists(with_special(st.integers(), ["a", "b", "c"], weight), min_size=30, max_size=30))
    def test(values):
        drawn.extend(values)

    test()
    special = [value for value in drawn if isinstance(value, str)]
    assert set(special) == {"a", "b", "c"}
    assert len(special) / len(drawn) == pytest.approx(weight, rel=0.15, abs=0.03)


def test_shrinks_to_the_plain_strategy_then_to_earlier_values():
    strategy = with_special(st.integers(0, 9), [700, 500], weight=0.9)
    lists = st.lists(strategy, min_size=5)
    assert sorted(find(lists, lambda ns: max(ns) > 9, settings=seeded)) == [0, 0, 0, 0, 700]


def test_a_test_cannot_change_a_special_value():
    special = [1]

    @seeded
    @given(with_special(st.none(), [special], weight=1))
    def test(value):
        assert value.pop() == 1

    test()
    assert special == [1]


def test_the_mutator_is_told_each_leaf_once():
    class Level(enum.IntEnum):
        HIGH = 3

    @dataclass
    class Point:
        x: float

    with_special(st.none(), [1, 1.0, True, None, float("nan"), {"key": [b"x", Point(-0.0)]}])
    suggest([1, float("nan"), 0.0, Level.HIGH, bytearray(b"x")])
    assert repr(suggested()) == "[1, 1.0, nan, 'key', b'x', -0.0, 0.0, 3]"


def test_suggestions_are_bounded():
    cyclic = [5]
    cyclic.append(cyclic)
    suggest([cyclic, "x" * (suggestions.LONGEST_LEAF + 1)])
    assert suggested() == [5]
    suggest(range(10**12))
    assert len(suggested()) == suggestions.MOST_LEAVES


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((st.none(), []), "empty"),
        ((st.none(), {"a", "b"}), "order"),
        ((st.none(), "text"), "list of values"),
        ((st.none(), [1], 0), "weight"),
        ((st.none(), [1], 10), "weight"),
        ((st.none, [1]), "strategy"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(UsageError, match=cause):
        with_special(*arguments)
