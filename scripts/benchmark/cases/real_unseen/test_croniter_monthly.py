"""croniter==6.0.0. A monthly job's last and next runs are those found by walking the calendar.

Report: https://github.com/pallets-eco/croniter/issues/203
"""

from datetime import datetime, timedelta

from croniter import croniter
from hypothesis import given
from hypothesis import strategies as st


@given(
    moment=st.datetimes(datetime(1980, 1, 1), datetime(2060, 1, 1)),
    day=st.integers(1, 31),
    hour=st.integers(0, 23),
    minute=st.integers(0, 59),
)
def test_croniter_monthly(moment, day, hour, minute):
    now = moment.replace(second=0, microsecond=0)
    nearby = (now.replace(hour=hour, minute=minute) + timedelta(n) for n in range(-70, 71))
    runs = [run for run in nearby if run.day == day]
    schedule = f"{minute} {hour} {day} * *"
    assert croniter(schedule, now).get_next(datetime) == min(run for run in runs if run > now)
    assert croniter(schedule, now).get_prev(datetime) == max(run for run in runs if run < now)
