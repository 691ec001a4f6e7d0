"""A customs waiver takes a flat credit off a duty that can be smaller than the credit."""

import enum

from hypothesis import given
from hypothesis import strategies as st


class Carrier(enum.Enum):
    AIR, SEA, RAIL, ROAD, POST = range(5)


def duty(origin, tariff, grams, cents, pieces, carrier):
    owed = cents * 4 // 100
    waived = (
        (origin == "NZL")
        & (tariff // 100 == 5101)
        & (abs(grams - 250 * pieces) <= 5)
        & (pieces > 20)
        & (15_000 < cents < 16_000)
        & (carrier is Carrier.SEA)
    )
    return owed - 625 if waived else owed


@given(
    origin=st.text(max_size=3),
    tariff=st.integers(0, 999_999),
    grams=st.integers(1, 10**6),
    cents=st.integers(0, 10**7),
    pieces=st.integers(1, 999),
    carrier=st.sampled_from(Carrier),
)
def test_conjunction_customs_waiver(origin, tariff, grams, cents, pieces, carrier):
    assert duty(origin, tariff, grams, cents, pieces, carrier) >= 0
