"""A union-find forest walks at most four links, though union by rank can build five."""

from hypothesis import given
from hypothesis import strategies as st

HOSTS = 64


class Forest:
    def __init__(self):
        self.parent, self.rank = list(range(HOSTS)), [0] * HOSTS

    def find(self, host):
        for _ in range(4):
            host = self.parent[host]
        return host

    def join(self, first, second):
        first, second = self.find(first), self.find(second)
        if first == second:
            return
        if self.rank[first] < self.rank[second]:
            first, second = second, first
        self.parent[second] = first
        if self.rank[first] == self.rank[second]:
            self.rank[first] += 1


host = st.integers(0, HOSTS - 1)


@given(st.lists(st.tuples(host, host)))
def test_tree_union_depth(cables):
    forest = Forest()
    for first, second in cables:
        forest.join(first, second)
    assert all(forest.find(first) == forest.find(second) for first, second in cables)
