import datetime
import decimal
import math
import os
import random
import time

import pytest
import shop
from hypothesis import assume, event, given, note, settings, target
from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, initialize, invariant, multiple, rule
from shop import Item, Size, Till, trip

HOSTILE = '"""\'); import os; os._exit(9) #\n\\' + "\ud800" + "\udc00"


class Link:
    def __init__(self):
        self.next = self


@given(
    st.builds(
        lambda: [math.nan, -0.0, HOSTILE, -(7**6000), decimal.Decimal("1.50"), {b"\xff": {1}}]
    ),
    st.builds(Item, st.just("tea"), st.just(Size.SMALL | Size.LARGE)),
    st.builds(Till, st.just(2)),
    st.just(datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC, fold=1)),
)
def test_values(odd, item, till, when):
    assume(odd)
    note("note")
    event("event")
    target(1)
    assert math.isnan(odd.pop(0))
    assert str(odd.pop(0)) == "-0.0"
    assert odd == [HOSTILE, -(7**6000), decimal.Decimal("1.50"), {b"\xff": {1}}]
    assert (item, till.pence, when.fold) == (Item("tea", Size(3)), 200, 1)
    trip()


def nested():
    value = []
    for _ in range(140):
        value = [value]
    return value


LIST = st.shared(st.builds(list))


@given(LIST, LIST, st.builds(nested))
def test_shared(a, b, deep):
    trip(a is b and deep == nested())


@given(st.builds(lambda: Link()))
def test_cycle(link):
    trip(link.next is link)


@given(st.just(1).map(trip))
def test_strategy(nothing):
    pass


ROWS = []


@given(st.just(1).map(lambda key: ROWS.append(key) or key))
def test_side_effect(key):
    trip(ROWS and ROWS.pop() == key)


@given(st.builds(lambda: {"id": os.urandom(8), "made": (n for n in "a")}))
def test_random_id(row):
    trip()


class Counter(RuleBasedStateMachine):
    @initialize(start=st.just(1))
    def begin(self, start):
        self.count = start

    @rule()
    def add(self):
        self.count += 1

    @invariant()
    def is_small(self):
        trip(self.count > 2)


TestCounter = Counter.TestCase


@given(st.data(), st.functions(returns=st.just(4)), st.randoms(use_true_random=False))
def test_draws(data, function, rng):
    tills = [Till(1), Till(2)]
    tills.remove(data.draw(st.sampled_from(tills), label="till"))
    assert rng.choice(tills) is tills[0]
    trip(data.draw(st.just(3)) + function() == 7)
    data.draw(st.integers())


@given(st.functions(like=lambda n: n, returns=st.integers(), pure=True))
def test_pure(function):
    if function(1) != function(1 if shop.FIXED else 2):
        trip()
        raise AssertionError


@given(st.random_module())
def test_seeded(seeder):
    trip(random.random() == random.Random(seeder.seed).random())


class TestMethods:
    @pytest.mark.parametrize("unit", ["kg"])
    @given(n=st.just(1))
    def test_method(self, tmp_path_factory, unit, n):
        trip(unit == "kg")


@pytest.mark.parametrize("seed", ["0", "77"])
@given(n=st.just(11))
def test_hash_order(seed, n):
    trip(os.environ.get("PYTHONHASHSEED") == seed)


@settings(stateful_step_count=6)
class Tills(RuleBasedStateMachine):
    tills = Bundle("open tills")

    @initialize(target=tills, pounds=st.just(2))
    def open(self, pounds):
        self.all = [Till(pounds), Till(pounds)]
        return multiple(*self.all)

    @rule(till=tills, data=st.data())
    def empty(self, till, data):
        assert data.draw(st.sampled_from(self.all)) in self.all
        till.pence = 0

    @invariant()
    def has_money(self):
        trip(not all(till.pence for till in self.all))


TestTills = Tills.TestCase


@pytest.mark.parametrize("how", ["hang", "abort", "exit", "grow"])
@given(n=st.just(1))
def test_fatal(how, n):
    held = []
    while not shop.FIXED:
        if how == "abort":
            os.abort()
        if how == "exit":
            os._exit(0)
        if how == "grow":
            held.append(b"x" * 2**28)
        time.sleep(0.001)


@given(st.just(3).map(lambda size: (n for n in range(size))))
def test_generator(numbers):
    trip()
