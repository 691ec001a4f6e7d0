"""APScheduler==3.10.4. A daily trigger's next run is not in the past, and it skips no day."""

from datetime import datetime, time, timedelta

import pytz
from apscheduler.triggers.cron import CronTrigger
from hypothesis import given
from hypothesis import strategies as st


@given(
    moment=st.datetimes(datetime(2000, 1, 1), datetime(2025, 1, 1)),
    zone=st.sampled_from(["UTC", "Europe/Berlin", "America/New_York", "Asia/Tokyo"]),
    hour=st.integers(0, 23),
    minute=st.integers(0, 59),
)
def test_apscheduler_cron(moment, zone, hour, minute):
    zone = pytz.timezone(zone)
    trigger = CronTrigger(hour=hour, minute=minute, timezone=zone)
    now = pytz.utc.localize(moment.replace(microsecond=0))
    fire = trigger.get_next_fire_time(None, now.astimezone(trigger.timezone)).timestamp()
    assert now.timestamp() <= fire
    for days in range(2):
        wall = datetime.combine(now.astimezone(zone).date() + timedelta(days), time(hour, minute))
        try:
            due = zone.localize(wall, is_dst=None)
        except pytz.InvalidTimeError:  # skipped or repeated on that day
            continue
        assert due < now or fire <= due.timestamp()
