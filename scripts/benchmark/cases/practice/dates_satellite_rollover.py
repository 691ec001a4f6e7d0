"""A flight logger orders fixes by a ten-bit week number, which wraps every twenty years."""

from datetime import date, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

EPOCH, LEAP_SECONDS = datetime(1980, 1, 6), timedelta(seconds=18)


def stamp(moment):
    week, rest = divmod(moment + LEAP_SECONDS - EPOCH, timedelta(weeks=1))
    return week & 0x3FF, rest


def fixes(day, clock, interval):
    start = datetime.combine(day, clock)
    return [stamp(start + interval * number) for number in range(4)]


@given(
    st.dates(date(1981, 1, 1), date(2999, 12, 31)),
    st.times(),
    st.timedeltas(timedelta(0), timedelta(seconds=5)),
)
def test_dates_satellite_rollover(day, clock, interval):
    log = fixes(day, clock, interval)
    assert log == sorted(log)
