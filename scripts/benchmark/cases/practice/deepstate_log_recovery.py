"""A reused write-ahead log has a two-bit salt, so recovery can replay a long-dead frame."""

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule


class Store:
    def __init__(self):
        self.file, self.cache, self.pending = {}, {}, {}
        self.log, self.end, self.salt = [], 0, 0

    def commit(self):
        if self.pending:
            self.log[self.end : self.end + 1] = [(self.salt, self.pending)]
            self.cache |= self.pending
            self.pending, self.end = {}, self.end + 1

    def checkpoint(self):
        if self.end >= 3 and not self.pending:
            self.file = dict(self.cache)
            self.end, self.salt = 0, (self.salt + 1) & 3

    def recover(self):
        self.cache, self.pending, self.end = dict(self.file), {}, 0
        for salt, changes in self.log:
            if salt != self.salt:
                break
            self.cache |= changes
            self.end += 1


class RecoveryMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.store, self.committed = Store(), {}

    @rule(key=st.integers(0, 15), value=st.integers())
    def put(self, key, value):
        self.store.pending[key] = value

    @rule()
    def commit(self):
        self.committed |= self.store.pending
        self.store.commit()

    @rule()
    def checkpoint(self):
        self.store.checkpoint()

    @rule()
    def crash(self):
        self.store.recover()

    @invariant()
    def holds_what_was_committed(self):
        assert self.store.cache == self.committed


TestRecovery = RecoveryMachine.TestCase
