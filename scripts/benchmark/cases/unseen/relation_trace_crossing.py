"""A circuit-board checker divides by zero when two slanted traces overlap along one line."""

from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

SHORTEST = 500


def side(a, b, point):
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])


def free_angle(a, b):
    across, up = abs(b[0] - a[0]), abs(b[1] - a[1])
    return min(across, up, abs(across - up)) >= SHORTEST


def crossing(a, b, c, d):
    if not free_angle(a, b) or not free_angle(c, d):
        return None
    if min(abs(p[0] - q[0]) for p in (a, b) for q in (c, d)) < SHORTEST:
        return None
    if max(a, b) < min(c, d) or max(c, d) < min(a, b):
        return None
    if side(a, b, c) * side(a, b, d) > 0 or side(c, d, a) * side(c, d, b) > 0:
        return None
    return Fraction(side(c, d, a), side(c, d, a) - side(c, d, b))


pad = st.tuples(st.integers(0, 160_000), st.integers(0, 99_000))


@given(pad, pad, pad, pad)
def test_relation_trace_crossing(a, b, c, d):
    along = crossing(a, b, c, d)
    assert along is None or 0 <= along <= 1
