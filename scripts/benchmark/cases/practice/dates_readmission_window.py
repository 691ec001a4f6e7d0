"""A readmission report counts 365 days in every year, so its window can be a day too long."""

from hypothesis import given
from hypothesis import strategies as st

WINDOW = 30
LONGEST_ACUTE_STAY = 90


def days_between(first, second):
    years = second.year - first.year
    return 365 * years + second.timetuple().tm_yday - first.timetuple().tm_yday


def classify(admitted, discharged, returned):
    if not admitted < discharged < returned:
        return "invalid"
    stay = days_between(admitted, discharged)
    if stay < 2:
        return "observation"
    if stay > LONGEST_ACUTE_STAY:
        return "long-term care"
    if days_between(discharged, returned) <= WINDOW:
        return "readmission"
    return "new episode"


@given(st.dates(), st.dates(), st.dates())
def test_dates_readmission_window(admitted, discharged, returned):
    if classify(admitted, discharged, returned) == "readmission":
        assert (returned - discharged).days <= WINDOW
