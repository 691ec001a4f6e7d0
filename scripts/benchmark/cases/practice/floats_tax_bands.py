"""Tax bands are written to the cent, and an unrounded annual wage falls between two of them."""

import math

from hypothesis import given
from hypothesis import strategies as st

PERIODS = 26
BANDS = [
    (0.00, 11_925.00, 0.10),
    (11_925.01, 48_475.00, 0.12),
    (48_475.01, 103_350.00, 0.22),
    (103_350.01, math.inf, 0.24),
]


def annual_wage(hours, rate, pension):
    gross = rate * (min(hours, 80.0) + 1.5 * max(hours - 80.0, 0.0))
    return gross * (1.0 - pension) * PERIODS


def withholding(wage):
    owed = 0.0
    for low, high, share in BANDS:
        if low <= wage <= high:
            return (owed + (wage - low) * share) / PERIODS
        owed += (high - low) * share
    return owed / PERIODS


@given(st.floats(0, 200), st.floats(7, 500), st.floats(0, 0.5))
def test_floats_tax_bands(hours, rate, pension):
    wage = annual_wage(hours, rate, pension)
    assert withholding(wage) <= wage
