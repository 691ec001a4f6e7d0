"""A percentile picks its pivot from three fixed places, so some orders take quadratic time."""

from hypothesis import given
from hypothesis import strategies as st

BUDGET = 1400


def percentile(samples, percent):
    rank, visited = (len(samples) - 1) * percent // 100, 0
    while True:
        visited += len(samples)
        if visited > BUDGET:
            raise RuntimeError("too many steps")
        pivot = sorted([samples[0], samples[len(samples) // 2], samples[-1]])[1]
        below = [sample for sample in samples if sample < pivot]
        above = [sample for sample in samples if sample > pivot]
        settled = len(samples) - len(above)
        if rank < len(below):
            samples = below
        elif rank >= settled:
            samples, rank = above, rank - settled
        else:
            return pivot


@given(st.lists(st.integers(0, 60_000), min_size=1, max_size=120), st.integers(0, 100))
def test_complexity_latency_percentile(samples, percent):
    assert percentile(samples, percent) == sorted(samples)[(len(samples) - 1) * percent // 100]
