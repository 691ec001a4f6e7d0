"""A dairy sorts collections by time but groups them by grade, so a grade that returns is lost."""

from collections import namedtuple
from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

Collection = namedtuple("Collection", "farm minute litres chill fat cells")


def accepted(collections):
    cold = filter(lambda c: 200 <= c.chill <= 450, collections)
    whole = filter(lambda c: 3200 <= c.fat <= 5500, cold)
    clean = filter(lambda c: 20_000 <= c.cells <= 400_000, whole)
    return list({(c.farm, c.minute): c for c in clean}.values())


def statement(collections):
    ordered = sorted(collections, key=lambda c: (c.farm, c.minute))
    lots = groupby(
        ordered, key=lambda c: (c.farm, c.minute // 1440, c.fat >= 5200 and c.cells < 100_000)
    )
    return {lot: sum(map(lambda c: c.litres, members)) for lot, members in lots}


number, reading = st.integers(1, 10**6), st.integers(0, 10_000)


@given(st.lists(st.builds(Collection, number, number, number, reading, reading, number)))
def test_lambda_milk_pooling(collections):
    good = accepted(collections)
    assert sum(statement(good).values()) == sum(c.litres for c in good)
