"""A free-space map keeps a stale largest extent when a release joins both of its neighbours."""

from hypothesis import given
from hypothesis import strategies as st


class FreeSpace:
    def __init__(self):
        self.extents, self.largest = {}, 0

    def release(self, start, length):
        end, before, after = start + length, None, None
        for low, high in self.extents.items():
            if low < end and start < high:
                return
            if high == start:
                before = low
            if low == end:
                after = low
        if before is not None and after is not None:
            self.extents[before] = self.extents.pop(after)
            return
        if before is not None:
            start = before
        if after is not None:
            end = self.extents.pop(after)
        self.extents[start] = end
        self.largest = max(self.largest, end - start)

    def find(self, length):
        if length > self.largest:
            return None
        return min(low for low, high in self.extents.items() if high - low >= length)


offsets, lengths = st.integers(10**4, 2**40), st.integers(48, 2**30)


@given(st.lists(st.tuples(offsets, lengths)), lengths)
def test_relation_extent_coalesce(released, wanted):
    space = FreeSpace()
    for start, length in released:
        space.release(start, length)
    if space.find(wanted) is None:
        assert all(high - low < wanted for low, high in space.extents.items())
