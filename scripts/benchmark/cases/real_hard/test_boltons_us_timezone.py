"""boltons==23.0.0. An instant survives the trip to a US time zone and back."""

from datetime import UTC, datetime

from boltons import timeutils
from hypothesis import given
from hypothesis import strategies as st


@given(
    moment=st.datetimes(datetime(1970, 1, 1), datetime(2100, 1, 1)),
    zone=st.sampled_from(["Eastern", "Central", "Mountain", "Pacific"]),
)
def test_boltons_us_timezone(moment, zone):
    instant = moment.replace(tzinfo=UTC)
    local = instant.astimezone(getattr(timeutils, zone))
    assert local.astimezone(UTC) == instant
