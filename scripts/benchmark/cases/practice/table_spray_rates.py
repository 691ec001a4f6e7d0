"""One dose in a crop sprayer's rate tables has slipped a decimal place and exceeds the label."""

from bisect import bisect_right

from hypothesis import given
from hypothesis import strategies as st

CROP_ROWS = {"wheat": 0, "barley": 0, "oats": 0, "beans": 1, "peas": 1, "linseed": 2}
REGISTER = [0, 12_040, 12_075, 48_310, 48_335, 77_900, 77_960]
PRODUCTS = [None, "herbicide", None, "fungicide", None, "regulator", None]
STAGE_STARTS = [13, 30, 37, 40, 60]
WATER_STARTS = [100, 180, 220, 400]
WATER_SHEETS = [None, "concentrated", "standard", "concentrated", None]
LABEL_LIMITS = {"herbicide": 2.0, "fungicide": 1.5, "regulator": 0.8}
RATES = {
    ("herbicide", "standard"): [
        [2.0, 1.5, 1.0, 0.5, 0.0, 0.0],
        [1.8, 1.2, 0.0, 0.0, 0.0, 0.0],
        [1.0, 0.8, 0.4, 0.0, 0.0, 0.0],
    ],
    ("fungicide", "concentrated"): [
        [0.0, 0.4, 0.8, 1.0, 1.0, 0.5],
        [0.0, 0.4, 0.6, 0.6, 0.8, 0.8],
        [0.0, 0.3, 0.5, 0.6, 0.6, 0.0],
    ],
    ("fungicide", "standard"): [
        [0.0, 0.5, 1.0, 1.5, 1.5, 0.7],
        [0.0, 0.5, 0.8, 0.8, 1.0, 1.0],
        [0.0, 0.4, 0.6, 7.5, 0.8, 0.0],
    ],
    ("regulator", "standard"): [
        [0.0, 0.2, 0.8, 0.4, 0.0, 0.0],
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        [0.0, 0.3, 0.5, 0.0, 0.0, 0.0],
    ],
}


def dose(crop, registration, stage, water):
    product = PRODUCTS[bisect_right(REGISTER, registration) - 1]
    sheet = RATES.get((product, WATER_SHEETS[bisect_right(WATER_STARTS, water)]))
    if sheet is None or crop not in CROP_ROWS:
        return product, 0.0
    return product, sheet[CROP_ROWS[crop]][bisect_right(STAGE_STARTS, stage)]


@given(st.text(), st.integers(0, 99_999), st.integers(0, 99), st.integers(0, 5000))
def test_table_spray_rates(crop, registration, stage, water):
    product, litres = dose(crop, registration, stage, water)
    assert litres <= LABEL_LIMITS.get(product, 0.0)
