import pickle
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzbridge.checks.equality import Equality
from fuzzbridge.checks.snapshot import snapshot
from fuzzbridge.errors import UsageError

strict = Equality()
Pair = namedtuple("Pair", "first second")


@dataclass(frozen=True, slots=True)
class Box:
    content: object
    remark: str = field(default="", compare=False)


@dataclass
class Caseless:
    text: str

    def __eq__(self, other):
        return self.text.lower() == other.text.lower()


class Opaque:
    pass


def nan():
    return float("nan")


WRAPPERS = [
    lambda x: x,
    lambda x: [0, (x,)],
    lambda x: {"key": x},
    lambda x: {x: "value"},
    lambda x: {(x, "member")},
    lambda x: frozenset([x]),
    lambda x: deque([x]),
    lambda x: OrderedDict(key=x),
    lambda x: defaultdict(list, key=x),
    lambda x: Counter([x]),
    lambda x: Pair(0, x),
    lambda x: SimpleNamespace(name=x),
    lambda x: np.array([[x]]),
    Box,
]


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_the_rules_hold_inside_any_container(wrap):
    assert strict(wrap(nan()), wrap(nan()))
    assert not Equality(nans_equal=False)(wrap(nan()), wrap(nan()))
    for left, right in [(0.0, -0.0), (1, 1.0), (1, True), (1.0, True), (nan(), 1.0), (1, 2)]:
        assert not strict(wrap(left), wrap(right))
        assert not strict(wrap(right), wrap(left))
    assert Equality(signed_zeros=False)(wrap(0.0), wrap(-0.0))
    assert Equality(exact_types=False)(wrap(1), wrap(1.0))


@pytest.mark.parametrize(
    ("left", "right", "same"),
    [
        (Decimal("sNaN"), Decimal("NaN"), True),
        (Decimal("sNaN"), Decimal(1), False),
        (Decimal("1.0"), Decimal("1.00"), True),
        (Decimal("0"), Decimal("-0"), False),
        (complex(nan(), 1), complex(nan(), 1), True),
        (complex(nan(), 1), complex(nan(), 2), False),
        (np.float32("nan"), np.float32("nan"), True),
        (np.zeros((0, 2)), np.zeros((0, 3)), False),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, True),
        (OrderedDict(a=1, b=2), OrderedDict(b=2, a=1), False),
        ({nan(): 1, nan(): 2}, {nan(): 2, nan(): 1}, True),
        ({nan(), nan()}, {nan()}, False),
        (Counter(a=0), Counter(), True),
        (Box(1, "one"), Box(1, "other"), True),
        (Caseless("a"), Caseless("A"), True),
        (Opaque(), Opaque(), False),
        ([], (), False),
    ],
)
def test_particular_types(left, right, same):
    assert strict(left, right) is strict(right, left) is same


def test_tolerance():
    close = Equality(abs_tol=1e-9)
    assert close([0.1 + 0.2, -0.0], [0.3, 0.0])
    assert not strict(0.1 + 0.2, 0.3)
    assert not close(0.3, 0.31)
    relative = Equality(rel_tol=1e-3)
    assert relative(1e20, 1.0001e20)
    assert not relative(10**20, 10**20 + 1)
    assert not relative(float("inf"), 1e308)
    assert not relative(Decimal("1e400"), Decimal("2e400"))
    with pytest.raises(UsageError, match="abs_tol"):
        Equality(abs_tol=-1)


@pytest.mark.parametrize(
    ("left", "right", "path", "reason"),
    [
        ([[], {"a": Box(1)}], [[], {"a": Box(True)}], "[1]['a'].content", "int and bool"),
        ([[1], [2, 3]], [[1], [2]], "[1][1]", "lengths differ"),
        ({"a": {}}, {"a": {"b": 1}}, "['a']", "only the second has the key 'b'"),
        ("x" * 900 + "a", "x" * 900 + "b", "", "from index 900, 'a' against 'b'"),
        ([Opaque()], [Opaque()], "[0]", "Opaque defines no __eq__"),
    ],
    ids=range(5),
)
def test_where_values_differ(left, right, path, reason):
    difference = strict.difference(left, right)
    assert difference.path == path
    assert reason in difference.reason


def test_deep_and_cyclic_values():
    def deep(value):
        for _ in range(3000):
            value = [value]
        return value

    def cyclic(value):
        result = []
        result += [result, value]
        return result

    for build in deep, cyclic:
        assert strict(snapshot(build(1)), build(1))
        assert not strict(build(1), build(2))


def test_a_snapshot_keeps_aliases_and_shares_what_it_cannot_copy():
    inner, opaque = [], Opaque()
    value = (Box(inner), Pair(inner, opaque), {"key": deque([inner], maxlen=2)})
    copied = snapshot(value)
    assert strict(copied, value)
    copied[0].content.append(1)
    assert inner == []
    assert copied[1].first == copied[2]["key"][0] == [1]


leaves = st.sampled_from([None, 0, 1, 0.0, -0.0, 1.0, True, False, nan(), "", b""])
values = st.recursive(
    leaves,
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(leaves, inner, max_size=1),
    max_leaves=4,
)


@settings(derandomize=True, database=None, max_examples=200, deadline=None)
@given(values, values)
def test_equal_exactly_when_the_reprs_are(left, right):
    assert strict(left, right) == (repr(left) == repr(right))
    assert strict(left, pickle.loads(pickle.dumps(left)))
    assert repr(snapshot(left)) == repr(left)
