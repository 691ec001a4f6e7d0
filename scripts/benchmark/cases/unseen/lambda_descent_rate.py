"""A track analyser divides by the time between two radar returns that can share a second."""

from functools import partial, reduce
from itertools import dropwhile, pairwise, takewhile

from hypothesis import given
from hypothesis import strategies as st

SECOND, SQUAWK, FEET, KNOTS = range(4)


def between(field, low, high):
    return lambda plot: low <= plot[field] <= high


def both(first, second):
    return lambda plot: first(plot) and second(plot)


STAGES = [
    partial(dropwhile, lambda plot: plot[SQUAWK] != 0o7600),
    partial(takewhile, lambda plot: plot[SQUAWK] >> 6 == 0o76),
    partial(filter, both(between(FEET, 2900, 3100), between(KNOTS, 135, 145))),
    pairwise,
    partial(filter, lambda pair: pair[0][FEET] - pair[1][FEET] > 50),
    partial(map, lambda pair: [after - before for before, after in zip(*pair)]),
    partial(map, lambda change: 60 * change[FEET] / change[SECOND]),
]


def descent_rates(plots):
    return list(reduce(lambda stream, stage: stage(stream), STAGES, plots))


plot = st.tuples(
    st.integers(0, 86_399), st.integers(0, 4095), st.integers(0, 60_000), st.integers(0, 900)
)


@given(st.lists(plot))
def test_lambda_descent_rate(plots):
    assert len(descent_rates(plots)) <= len(plots)
