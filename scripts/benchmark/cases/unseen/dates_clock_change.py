"""A call log puts the clocks back a week early when October ends on a Sunday."""

import calendar
from datetime import datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st


def summer(year):
    spring = max(week[calendar.SUNDAY] for week in calendar.monthcalendar(year, 3))
    autumn = 31 - datetime(year, 10, 31).isoweekday()
    return datetime(year, 3, spring, 2), datetime(year, 10, autumn, 2)


def wall_clock(standard):
    begins, ends = summer(standard.year)
    return standard + timedelta(hours=begins <= standard < ends)


def log_entry(dialled, ringing):
    return wall_clock(dialled), wall_clock(dialled + ringing)


@given(
    st.datetimes(datetime(1996, 1, 1), datetime(2200, 1, 1)),
    st.timedeltas(timedelta(0), timedelta(seconds=45)),
)
def test_dates_clock_change(dialled, ringing):
    began, answered = log_entry(dialled, ringing)
    if answered < began:
        assert (answered + timedelta(weeks=1)).month == 11
