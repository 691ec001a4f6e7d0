"""A texture uploader has no tier for an image that meets every one of its six hints."""

from hypothesis import given
from hypothesis import strategies as st

TIERS = ["copy", "copy", "staged", "staged", "mapped", "direct"]


def tier(size, stride, address, code, gamma):
    width, height = size
    hints = (
        width * 9 == height * 16,
        3000 < width < 4000,
        stride == width * 4 + 64,
        address >> 28 == 0xC4D,
        code[:2] == b"BG",
        2.19 < gamma < 2.21,
    )
    return TIERS[sum(hints)]


side = st.integers(1, 16384)


@given(
    st.tuples(side, side),
    st.integers(1, 2**20),
    st.integers(0, 2**40 - 1),
    st.binary(min_size=4, max_size=4),
    st.floats(0.1, 10),
)
def test_conjunction_texture_score(size, stride, address, code, gamma):
    assert tier(size, stride, address, code, gamma) in TIERS
