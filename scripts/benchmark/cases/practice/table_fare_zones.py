"""Two digits are swapped in one cell of a fare table, so a trip costs more one way than back."""

from bisect import bisect_right

from hypothesis import given
from hypothesis import strategies as st

FIRST_STOP = [0, 18_200, 43_610, 43_690, 61_000, 77_340, 77_400, 90_500]
ZONE = [0, 1, 3, 1, 2, 4, 2, 0]
FIRST_MINUTE = [0, 275, 330, 420, 570, 960, 1140]
PERIOD = ["standard", "early", "standard", "peak", "standard", "peak", "standard"]
FARES = {
    "standard": [
        [180, 240, 310, 620, 450],
        [240, 180, 240, 540, 390],
        [310, 240, 180, 580, 270],
        [620, 540, 580, 100, 790],
        [450, 390, 270, 790, 100],
    ],
    "peak": [
        [230, 300, 390, 720, 520],
        [300, 230, 300, 640, 460],
        [390, 300, 230, 680, 340],
        [720, 640, 680, 100, 890],
        [520, 460, 340, 890, 100],
    ],
    "early": [
        [120, 170, 220, 480, 330],
        [170, 120, 170, 410, 290],
        [220, 170, 120, 440, 190],
        [480, 410, 440, 100, 560],
        [330, 290, 190, 650, 100],
    ],
}


def look_up(starts, values, key):
    return values[bisect_right(starts, key) - 1]


def fare(origin, destination, minute):
    table = FARES[look_up(FIRST_MINUTE, PERIOD, minute)]
    return table[look_up(FIRST_STOP, ZONE, origin)][look_up(FIRST_STOP, ZONE, destination)]


@given(st.integers(0, 99_999), st.integers(0, 99_999), st.integers(0, 1439))
def test_table_fare_zones(origin, destination, minute):
    assert fare(origin, destination, minute) == fare(destination, origin, minute)
