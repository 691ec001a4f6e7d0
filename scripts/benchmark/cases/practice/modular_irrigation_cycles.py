"""An irrigation controller with two pumps assumes that its three cycles never start together."""

from hypothesis import given
from hypothesis import strategies as st

# Each zone has a period and a first start in minutes, and may be put back after rain.
ZONES = {
    "orchard": (1447, 305, False),
    "seedbed": (367, 41, False),
    "pasture": (2887, 1130, True),
}


def starting(minute, rain_delay):
    for zone, (period, first, outdoors) in ZONES.items():
        since = minute - first - (rain_delay if outdoors else 0)
        if since >= 0 and since % period == 0:
            yield zone


def assign_pumps(minute, rain_delay):
    idle = ["borehole", "reservoir"]
    return {zone: idle.pop() for zone in starting(minute, rain_delay)}


@given(st.integers(0, 2**32 - 1), st.integers(0, 10_080))
def test_modular_irrigation_cycles(minute, rain_delay):
    pumps = assign_pumps(minute, rain_delay)
    assert len(set(pumps.values())) == len(pumps)
