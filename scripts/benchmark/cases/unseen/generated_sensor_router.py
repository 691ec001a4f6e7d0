"""A rule compiler joins alternatives without brackets, so a reading can skip a condition."""

from hypothesis import given
from hypothesis import strategies as st

ROUTES = {
    "boiler": {"site": "plant", "unit": "bar", "sensor": range(200, 260)},
    "cryostat": {
        "site": "lab",
        "unit": ["kelvin", "millikelvin"],
        "sensor": range(51_200, 51_208),
        "firmware": 7741,
    },
}


def clause(field, wanted):
    if isinstance(wanted, range):
        return f"{wanted.start} <= {field} < {wanted.stop}"
    if isinstance(wanted, list):
        return " or ".join(clause(field, option) for option in wanted)
    return f"{field} == {wanted!r}"


def compile_routes(routes):
    lines, namespace = ["def route(site, unit, sensor, firmware):"], {}
    for queue, fields in routes.items():
        condition = " and ".join(clause(*item) for item in fields.items())
        lines.append(f"    if {condition}: return {queue!r}")
    exec("\n".join(lines), namespace)
    return namespace["route"]


route = compile_routes(ROUTES)


@given(st.text(), st.text(), st.integers(0, 10**6), st.integers(0, 10**5))
def test_generated_sensor_router(site, unit, sensor, firmware):
    queue = route(site, unit, sensor, firmware)
    assert queue is None or ROUTES[queue]["site"] == site
