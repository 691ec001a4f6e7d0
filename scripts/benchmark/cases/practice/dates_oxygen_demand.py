"""A five-day incubation that runs over New Year is timed as if every year had 365 days."""

from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

TARGET, TOLERANCE = timedelta(days=5), timedelta(hours=6)


def logger_stamp(moment):
    return moment.timetuple().tm_yday, moment.hour


def logged_hours(sealed, opened):
    first_day, first_hour = logger_stamp(sealed)
    last_day, last_hour = logger_stamp(opened)
    if last_day < first_day:
        last_day += 365
    return (last_day - first_day) * 24 + last_hour - first_hour


def certificate(sampled, sealed, opened):
    if not timedelta(0) <= sealed - sampled <= timedelta(hours=48):
        return None
    if abs(opened - sealed - TARGET) > TOLERANCE:
        return None
    return {"sampled": sampled.date(), "hours": logged_hours(sealed, opened)}


@given(st.datetimes(), st.datetimes(), st.datetimes())
def test_dates_oxygen_demand(sampled, sealed, opened):
    if result := certificate(sampled, sealed, opened):
        assert abs(timedelta(hours=result["hours"]) - (opened - sealed)) <= timedelta(hours=1)
