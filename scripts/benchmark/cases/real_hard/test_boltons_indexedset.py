"""boltons==23.0.0. An IndexedSet behaves like a list without repeats."""

from boltons.setutils import IndexedSet
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

items = st.integers(0, 1000)
positions = st.integers(0, 1000)


class IndexedSetMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.real, self.model = IndexedSet(), []

    @rule(item=items)
    def add(self, item):
        self.real.add(item)
        if item not in self.model:
            self.model.append(item)

    @rule(item=items)
    def discard(self, item):
        self.real.discard(item)
        if item in self.model:
            self.model.remove(item)

    @precondition(lambda self: self.model)
    @rule(position=positions)
    def pop(self, position):
        position %= len(self.model)
        assert self.real.pop(position) == self.model.pop(position)

    @rule(start=positions, stop=positions)
    def take_slice(self, start, stop):
        start, stop = start % (len(self.model) + 1), stop % (len(self.model) + 1)
        assert list(self.real[start:stop]) == self.model[start:stop]

    @invariant()
    def same_items(self):
        assert list(self.real) == self.model
        for position, item in enumerate(self.model):
            assert self.real[position] == item
            assert self.real.index(item) == position


TestIndexedSet = IndexedSetMachine.TestCase
