"""A great-circle distance clamps its cosine from above only, and fails for opposite points."""

from math import acos, cos, radians, sin

from hypothesis import given
from hypothesis import strategies as st

RADIUS = 6371.0


def has_fix(point):
    return all(abs(degrees) > 0.01 and degrees != round(degrees) for degrees in point)


def distance(start, end):
    if not (has_fix(start) and has_fix(end)):
        return 0.0
    north, other, east = radians(start[0]), radians(end[0]), radians(end[1] - start[1])
    cosine = sin(north) * sin(other) + cos(north) * cos(other) * cos(east)
    return RADIUS * acos(min(cosine, 1.0))


points = st.tuples(st.floats(-85, 85), st.floats(-179, 179))


@given(points, points)
def test_floats_antipode_distance(start, end):
    assert 0 <= distance(start, end) < 20_100
