"""A pool game's aiming aid passes acos a cosine just above one for an almost straight shot."""

import math

from hypothesis import given
from hypothesis import strategies as st

SIDE_POCKET, BALL = (1.27, -0.04), 0.057


def towards(start, end):
    return end[0] - start[0], end[1] - start[1]


def cut_angle(cue, target):
    shot, run = towards(cue, target), towards(target, SIDE_POCKET)
    if math.hypot(*shot) < 2 * BALL:
        return None
    along = shot[0] * run[0] + shot[1] * run[1]
    if along <= 0:
        return None
    if shot[0] * run[1] - shot[1] * run[0] == 0:
        return 0.0
    cosine = along / (math.hypot(*shot) * math.hypot(*run))
    return math.degrees(math.acos(cosine))


position = st.tuples(st.floats(0.03, 2.51), st.floats(0.03, 1.24))


@given(position, position)
def test_floats_billiard_cut(cue, target):
    angle = cut_angle(cue, target)
    assert angle is None or 0 <= angle <= 90
