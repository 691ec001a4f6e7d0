"""A carrier's rarest surcharge is a float, which cannot be multiplied by a Decimal price."""

from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

BASE, PER_KILO, BATTERY_FREIGHT = Decimal("4.90"), Decimal("0.85"), 1.35


def postage(postcode, kilos, sides, tariff, insured):
    short, middle, long = sorted(sides)
    special = insured
    special &= postcode[:3] == "HS7"
    special &= Decimal("31.25") < kilos <= Decimal("31.50")
    special &= 2990 <= long + 2 * (short + middle) <= 3000
    special &= short >= 350
    special &= tariff // 100 == 850760
    price = BASE + PER_KILO * kilos
    return price * BATTERY_FREIGHT if special else price


side = st.integers(1, 20_000)


@given(
    postcode=st.text(max_size=8),
    kilos=st.decimals(0, 1000, places=2),
    sides=st.tuples(side, side, side),
    tariff=st.integers(0, 10**8 - 1),
    insured=st.booleans(),
)
def test_conjunction_parcel_surcharge(postcode, kilos, sides, tariff, insured):
    assert postage(postcode, kilos, sides, tariff, insured) >= BASE
