"""A flight planner wraps a heading just below zero to exactly 360, past the last compass point."""

import math

from hypothesis import given
from hypothesis import strategies as st

POINTS = ["N-NE", "NE-E", "E-SE", "SE-S", "S-SW", "SW-W", "W-NW", "NW-N"]


def heading(course, airspeed, crosswind):
    if abs(crosswind) < 1:
        return course
    steered = course - math.degrees(math.asin(crosswind / airspeed))
    if steered >= 360:
        steered -= 360
    elif steered < 0:
        steered += 360
    return steered


def sector(degrees):
    return POINTS[int(degrees // 45)]


@given(st.floats(0, 360, exclude_max=True), st.floats(83, 480), st.floats(-37, 37))
def test_floats_compass_point(course, airspeed, crosswind):
    assert sector(heading(course, airspeed, crosswind)) in POINTS
