"""A key ring reuses a slot on its third rotation while tokens still depend on the old key."""

from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, rule

ROLLOUT = ["canary", "west", "east", "north"]


class KeyRing:
    def __init__(self):
        self.generation, self.slots, self.waiting = 0, [0, None, None], None

    def begin(self):
        self.waiting = list(ROLLOUT) if self.waiting is None else None

    def acknowledge(self, region):
        if self.waiting and self.waiting[0] == region:
            self.waiting.pop(0)
        else:
            self.waiting = None

    def commit(self):
        if self.waiting == []:
            self.generation += 1
            self.slots[self.generation % 3] = self.generation
        self.waiting = None

    def accepts(self, token):
        return self.slots[token % 3] == token


class KeyRingMachine(RuleBasedStateMachine):
    tokens = Bundle("tokens")

    def __init__(self):
        super().__init__()
        self.ring = KeyRing()

    @rule(target=tokens)
    def issue(self):
        return self.ring.generation

    @rule()
    def begin(self):
        self.ring.begin()

    @rule(region=st.sampled_from(sorted(ROLLOUT)))
    def acknowledge(self, region):
        self.ring.acknowledge(region)

    @rule()
    def commit(self):
        self.ring.commit()

    @rule(token=tokens)
    def present(self, token):
        assert self.ring.accepts(token) == (self.ring.generation - token <= 3)


TestKeyRing = KeyRingMachine.TestCase
