"""humanize==4.4.0. precisedelta never prints 60 seconds, 60 minutes or 24 hours."""

import re
from datetime import timedelta

import humanize
from hypothesis import given
from hypothesis import strategies as st

LIMITS = {"second": 60, "minute": 60, "hour": 24}


@given(span=st.timedeltas(timedelta(0), timedelta(days=365)))
def test_humanize_precisedelta(span):
    for amount, unit in re.findall(r"([\d.]+) (second|minute|hour)", humanize.precisedelta(span)):
        assert float(amount) < LIMITS[unit]
