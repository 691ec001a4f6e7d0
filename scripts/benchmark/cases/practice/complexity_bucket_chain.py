"""A session table never rehashes, so identifiers that share a bucket take quadratic time."""

from hypothesis import given
from hypothesis import strategies as st

BUCKETS, BUDGET = 251, 450


class Sessions:
    def __init__(self):
        self.buckets, self.steps = [[] for _ in range(BUCKETS)], 0

    def touch(self, identifier):
        chain = self.buckets[(identifier ^ identifier >> 16) % BUCKETS]
        for entry in chain:
            if entry[0] == identifier:
                entry[1] += 1
                return
            self.steps += 1
            if self.steps > BUDGET:
                raise RuntimeError("too many steps")
        chain.append([identifier, 1])


@given(st.sets(st.integers(0, 2**32 - 1), max_size=48))
def test_complexity_bucket_chain(identifiers):
    sessions = Sessions()
    for identifier in sorted(identifiers):
        sessions.touch(identifier)
