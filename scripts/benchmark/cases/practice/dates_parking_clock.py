"""A car park subtracts wall-clock times, so a short stay is negative when the clocks go back."""

from datetime import datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

HOUR = timedelta(hours=1)


def changeover(year, month):
    last = datetime(year, month, 31, 1)
    return last - timedelta(days=last.isoweekday() % 7)


def wall_clock(moment):
    summer = changeover(moment.year, 3) <= moment < changeover(moment.year, 10)
    return moment + (2 * HOUR if summer else HOUR)


def billed_minutes(entered, left):
    if left - entered < timedelta(minutes=15):
        return 0
    return (wall_clock(left) - wall_clock(entered)) // timedelta(minutes=1)


moments = st.datetimes(datetime(1996, 1, 1), datetime(2199, 12, 31))


@given(moments, moments)
def test_dates_parking_clock(entered, left):
    assert billed_minutes(entered, left) >= 0
