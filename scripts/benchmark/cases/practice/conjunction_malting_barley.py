"""A grain buyer's scale of premiums has no step for a load that meets every criterion."""

from hypothesis import given
from hypothesis import strategies as st

PREMIUMS = [0, 0, 0, 2, 5, 9, 14]


def merit(variety, gross, tare, contracted, moisture, nitrogen, retest):
    points = 0
    points += variety.upper() in ("LAUREATE", "DIABLO")
    points += 14_200 <= tare <= 14_600
    points += abs(gross - tare - contracted) <= 20
    points += contracted // 500 == 58
    points += 12.25 <= moisture <= 12.75
    points += 1550 <= nitrogen <= 1650
    points += 0 < retest - nitrogen <= 10
    return points


def price_per_tonne(load):
    if load["gross"] <= load["tare"]:
        return 0
    return 180 + PREMIUMS[merit(**load)]


kilograms, reading = st.integers(0, 100_000), st.integers(0, 50_000)
loads = st.fixed_dictionaries(
    {
        "variety": st.text(),
        "gross": kilograms,
        "tare": kilograms,
        "contracted": kilograms,
        "moisture": st.floats(0, 100),
        "nitrogen": reading,
        "retest": reading,
    }
)


@given(loads)
def test_conjunction_malting_barley(load):
    assert price_per_tonne(load) >= 0
