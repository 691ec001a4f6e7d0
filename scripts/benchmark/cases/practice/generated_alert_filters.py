"""An alert router compiles its filters from a table, and one action names a missing field."""

from hypothesis import given
from hypothesis import strategies as st

FIELDS = "service, code, latency, retries"
FILTERS = [
    ([("service", "==", "search"), ("latency", ">", 900_000)], "('ticket', code)"),
    ([("code", "==", 7), ("retries", ">", 500)], "('ignore', retries)"),
    (
        [
            ("service", "==", "billing-eu"),
            ("code // 10", "==", 4821),
            ("latency - 250 * retries", "==", 30_000),
            ("retries", ">", 11),
        ],
        "('page', attempts)",
    ),
]


def build(filters):
    lines = [f"def route({FIELDS}):"]
    for conditions, action in filters:
        test = " and ".join(f"{left} {relation} {right!r}" for left, relation, right in conditions)
        lines += [f"    if {test}:", f"        return {action}"]
    namespace = {}
    exec("\n".join([*lines, "    return ('log', code)"]), namespace)
    return namespace["route"]


route = build(FILTERS)


@given(st.text(), st.integers(0, 99_999), st.integers(0, 10**6), st.integers(0, 999))
def test_generated_alert_filters(service, code, latency, retries):
    assert route(service, code, latency, retries)[0] in ("ticket", "ignore", "page", "log")
