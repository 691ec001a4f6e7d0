import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzbridge.shrink.ddmin import ddmin


def reduce(items, *causes):
    tests = []

    def fails(part):
        tests.append(part)
        return any(cause <= set(part) for cause in causes)

    return ddmin(list(items), fails), len(tests)


@pytest.mark.parametrize(
    ("cause", "tests"),
    [([37], 9), ([20, 21], 11), ([5, 60], 79), (range(0, 64, 2), 2300), (range(64), 252)],
)
def test_published_counts(cause, tests):
    assert reduce(range(64), set(cause)) == (list(cause), tests)


def test_two_causes():
    assert reduce(range(1, 9), {2, 3, 4}, {1, 5}) == ([2, 3, 4], 16)


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.sets(st.integers(0, 23), min_size=1), min_size=1, max_size=3))
def test_result_is_one_minimal(causes):
    result, tests = reduce(range(24), *causes)
    assert set(result) in causes
    assert not any(cause < set(result) for cause in causes)
    assert tests < 6 * 24**2


def test_one_cause_takes_logarithmic_tests():
    for cause in range(100):
        assert reduce(range(100), {cause})[1] <= 2 * math.ceil(math.log2(100))
