"""A mount helper reads the upper directory of a volatile overlay that may not have one."""

import operator
from bisect import bisect_left

from hypothesis import given
from hypothesis import strategies as st

DRIVERS = sorted(["btrfs", "ext4", "overlay", "squashfs", "tmpfs"])
SCRATCH = frozenset({"volatile", "noatime"})


def driver(name):
    at = bisect_left(DRIVERS, name)
    return at if operator.contains(DRIVERS[at : at + 1], name) else None


def directories(filesystem, flags, options):
    if driver(filesystem) != DRIVERS.index("overlay"):
        return []
    if options.keys().isdisjoint(["lowerdir"]):
        return []
    found = options["lowerdir"].split(":")
    if SCRATCH.issubset(flags):
        found.append(options["upperdir"])
    return found


@given(st.text(), st.frozensets(st.text()), st.dictionaries(st.text(), st.text()))
def test_ccompare_mount_options(filesystem, flags, options):
    directories(filesystem, flags, options)
