"""A usage pipeline groups by a finer key than it sorts by, so one group overwrites another."""

from functools import reduce
from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st


def pipeline(*stages):
    return lambda events: reduce(lambda value, stage: stage(value), stages, events)


def where(field, accepts):
    return lambda events: [event for event in events if accepts(event[field])]


billable = pipeline(
    where("account", lambda account: account // 1000 == 640),
    where("meter", lambda meter: meter.startswith("compute.")),
    where("meter", lambda meter: meter.endswith(".hours")),
    where("units", lambda units: units > 0),
)
invoice_lines = pipeline(
    billable,
    lambda events: sorted(events, key=lambda event: event["account"]),
    lambda events: groupby(events, key=lambda event: (event["account"], event["meter"])),
    lambda groups: {key: sum(map(lambda event: event["units"], group)) for key, group in groups},
)

number = st.integers(0, 10**7)


@given(st.lists(st.fixed_dictionaries({"account": number, "meter": st.text(), "units": number})))
def test_lambda_usage_rollup(events):
    used = sum(event["units"] for event in billable(events))
    assert sum(invoice_lines(events).values()) == used
