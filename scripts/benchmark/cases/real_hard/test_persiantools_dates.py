"""persiantools==3.0.1. A date survives the trip to the Jalali calendar and back."""

from datetime import date

from hypothesis import given
from hypothesis import strategies as st
from persiantools.jdatetime import JalaliDate


@given(day=st.dates(date(1900, 1, 1), date(2100, 1, 1)))
def test_persiantools_dates(day):
    assert JalaliDate(day).to_gregorian() == day
