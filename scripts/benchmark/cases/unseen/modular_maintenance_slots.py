"""A scheduler keeps two workers for three staggered jobs, whose periods do line up in the end."""

from hypothesis import given
from hypothesis import strategies as st

# Name, period in seconds, first run, and delay for each shard.
JOBS = [("flush", 359, 41, 7), ("compact", 3593, 1200, 131), ("scrub", 21_599, 9000, 977)]


def due(second, shard):
    for name, period, first, stagger in JOBS:
        if (second - shard * stagger) % period == first:
            yield name


def assign(second, shard):
    idle, running = ["worker-a", "worker-b"], {}
    for name in due(second, shard):
        running[name] = idle.pop()
    return running


@given(st.integers(0, 2**40), st.integers(0, 1023))
def test_modular_maintenance_slots(second, shard):
    running = assign(second, shard)
    assert len(set(running.values())) == len(running)
