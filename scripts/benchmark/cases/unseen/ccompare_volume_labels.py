"""A volume planner accepts one more size suffix than it has a scale for."""

from operator import methodcaller

from hypothesis import given
from hypothesis import strategies as st

SELECTOR = {"tier": "archive"}
REQUIRED = frozenset(["region", "capacity"])
SCALE = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
has_unit = methodcaller("endswith", ("KiB", "MiB", "GiB", "TiB"))


def reserved_bytes(labels):
    if not SELECTOR.items() <= labels.items():
        return 0
    if not REQUIRED.issubset(labels):
        return 0
    if labels["region"].removeprefix("north-") == labels["region"]:
        return 0
    size = labels["capacity"]
    if not has_unit(size) or not size[:-3].isdecimal():
        return 0
    return int(size[:-3][:12]) * SCALE[size[-3:]]


@given(st.dictionaries(st.text(), st.text()))
def test_ccompare_volume_labels(labels):
    assert reserved_bytes(labels) >= 0
