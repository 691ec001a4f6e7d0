"""intervaltree==3.1.0. A tree holds what a set would, and passes its own verify() throughout.

Report: https://github.com/chaimleib/intervaltree/issues/135
"""

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from intervaltree import Interval, IntervalTree

points = st.integers(0, 1000)
sizes = st.integers(1, 1000)
intervals = st.builds(lambda begin, size: Interval(begin, begin + size), points, sizes)


class IntervalTreeMachine(RuleBasedStateMachine):
    @initialize(items=st.lists(intervals))
    def build(self, items):
        self.real, self.model = IntervalTree(items), set(items)

    @rule(item=intervals)
    def add(self, item):
        self.real.add(item)
        self.model.add(item)

    @precondition(lambda self: self.model)
    @rule(position=points)
    def remove(self, position):
        item = sorted(self.model)[position % len(self.model)]
        self.real.remove(item)
        self.model.remove(item)

    @rule(point=points)
    def look_up(self, point):
        assert self.real.at(point) == {i for i in self.model if i.begin <= point < i.end}

    @invariant()
    def consistent(self):
        assert set(self.real) == self.model
        self.real.verify()


TestIntervalTree = IntervalTreeMachine.TestCase
