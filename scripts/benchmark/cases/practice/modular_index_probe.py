"""A hash index doubled its prime size, so one stride visits only two slots and finds it full."""

from hypothesis import given
from hypothesis import strategies as st

BASE_SLOTS = 1009


class HashIndex:
    def __init__(self, doublings):
        self.size, self.slots = BASE_SLOTS << doublings, {}

    def locate(self, key):
        home = slot = key % self.size
        stride = 1 + key % (self.size - 1)
        while slot in self.slots and self.slots[slot] != key:
            slot = (slot + stride) % self.size
            if slot == home:
                raise OverflowError("the index is full")
        return slot

    def add(self, key):
        self.slots[self.locate(key)] = key


@given(st.lists(st.integers(0, 2**48), max_size=50))
def test_modular_index_probe(keys):
    index = HashIndex(doublings=1)
    for key in keys:
        index.add(key)
    assert sorted(index.slots.values()) == sorted(set(keys))
