"""convertdate==2.4.0. A date survives the trip to an arithmetic calendar and back."""

from datetime import date
from importlib import import_module

from hypothesis import given
from hypothesis import strategies as st

NAMES = ["armenian", "coptic", "hebrew", "indian_civil", "islamic", "julian", "positivist"]
CALENDARS = {name: import_module(f"convertdate.{name}") for name in NAMES}


@given(day=st.dates(date(1900, 1, 1), date(2100, 1, 1)), name=st.sampled_from(NAMES))
def test_convertdate_calendars(day, name):
    calendar = CALENDARS[name]
    converted = calendar.from_gregorian(day.year, day.month, day.day)
    assert date(*calendar.to_gregorian(*converted)) == day
