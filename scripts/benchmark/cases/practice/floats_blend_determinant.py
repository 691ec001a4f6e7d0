"""A feed blender rules out equal ratios, yet its determinant can still round to zero."""

from itertools import combinations
from typing import NamedTuple

from hypothesis import given
from hypothesis import strategies as st


class Feed(NamedTuple):
    protein: float
    starch: float


def blend(first, second, wanted):
    if any(abs(a - b) < 0.5 for a, b in combinations(first + second, 2)):
        return None
    if first.protein / first.starch == second.protein / second.starch:
        return None
    determinant = first.protein * second.starch - second.protein * first.starch
    return (
        (wanted.protein * second.starch - second.protein * wanted.starch) / determinant,
        (first.protein * wanted.starch - wanted.protein * first.starch) / determinant,
    )


feeds = st.builds(Feed, st.floats(1, 900), st.floats(1, 900))


@given(feeds, feeds)
def test_floats_blend_determinant(first, second):
    blend(first, second, Feed(180.0, 420.0))
