"""A tempering kettle forgets the crust left on its wall when a rescued batch thickens again."""

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

BATCH, MOULD = 5000, 90


class Kettle:
    def __init__(self):
        self.phase, self.degrees, self.stirs = "solid", 20, 0
        self.bulk, self.crust, self.bars = BATCH, 0, 0

    def adjust(self, change):
        self.degrees = max(15, self.degrees + change)
        if self.degrees > 52 or self.phase == "scorched":
            self.phase = "scorched"
        elif self.degrees >= 45:
            self.phase, self.stirs = "melted", 0
            self.bulk, self.crust = self.bulk + self.crust, 0
        elif self.phase == "seeded" and 31 <= self.degrees <= 32:
            self.phase = "tempered"
        elif self.phase == "tempered" and self.degrees < 29 and self.bars >= 2:
            self.phase, self.stirs = "thick", 0
            self.crust = self.bulk // 10
            self.bulk -= self.bulk // 10
        elif self.phase in ("seeded", "tempered", "thick") and self.degrees > 33:
            self.phase = "streaky"

    def stir(self):
        if self.phase == "melted" and 27 <= self.degrees <= 28:
            self.stirs += 1
            if self.stirs == 3:
                self.phase = "seeded"
        elif self.phase == "thick" and 31 <= self.degrees <= 32:
            self.stirs += 1
            if self.stirs == 2:
                self.phase = "tempered"

    def pour(self):
        if self.phase == "tempered" and self.bulk >= MOULD:
            self.bulk, self.bars = self.bulk - MOULD, self.bars + 1


class KettleMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.kettle = Kettle()

    @rule(change=st.integers(-10, 10))
    def adjust(self, change):
        self.kettle.adjust(change)

    @rule()
    def stir(self):
        self.kettle.stir()

    @rule()
    def pour(self):
        self.kettle.pour()

    @invariant()
    def nothing_is_lost(self):
        assert self.kettle.bulk + self.kettle.crust + self.kettle.bars * MOULD == BATCH


TestKettle = KettleMachine.TestCase
