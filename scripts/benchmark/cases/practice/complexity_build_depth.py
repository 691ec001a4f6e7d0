"""A build planner measures shared dependencies again for every path that leads to them."""

from collections import defaultdict
from itertools import count

from hypothesis import given
from hypothesis import strategies as st

BUDGET = 20_000


def longest_chain(edges):
    needs, steps = defaultdict(set), count()
    for target, dependency in edges:
        if dependency < target:
            needs[target].add(dependency)

    def depth(target):
        assert next(steps) < BUDGET, "too many steps"
        deepest = 0
        for dependency in needs.get(target, ()):
            deepest = max(deepest, 1 + depth(dependency))
        return deepest

    return max(map(depth, needs), default=0)


target = st.integers(0, 63)


@given(st.lists(st.tuples(target, target), max_size=60))
def test_complexity_build_depth(edges):
    assert longest_chain(edges) <= len(edges)
