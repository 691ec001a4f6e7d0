"""A print queue compares the options of two jobs when everything before them is equal."""

import heapq
from dataclasses import dataclass, field

from hypothesis import given
from hypothesis import strategies as st


@dataclass(order=True)
class Job:
    due: int
    pages: int
    tray: tuple
    owner: str
    options: dict = field(default_factory=dict)


def housekeeping(day):
    return Job(day * 86_400 + 11_700, 3 * 47, divmod(1234, 100), "calibration", {"duplex": False})


def next_job(job):
    queue = [housekeeping(day) for day in range(20_000, 20_003)]
    heapq.heappush(queue, job)
    return heapq.heappop(queue)


trays = st.tuples(st.integers(0, 99), st.integers(0, 99))


@given(st.builds(Job, st.integers(0, 2**31), st.integers(1, 5000), trays, st.text()))
def test_generated_heap_tie(job):
    assert next_job(job).due <= job.due
