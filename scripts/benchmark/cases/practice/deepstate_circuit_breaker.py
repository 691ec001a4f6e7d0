"""A circuit breaker runs out of cool-downs when a service relapses after three recoveries."""

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

COOL_DOWNS = [5, 30, 120]


class Breaker:
    def __init__(self):
        self.state, self.streak, self.trips, self.remaining = "closed", 0, 0, 0

    def record(self, failed):
        if self.state == "closed" and failed:
            self.streak += 1
            if self.streak == 4:
                self.state, self.remaining = "open", COOL_DOWNS[self.trips]
                self.trips += 1
        elif self.state == "closed":
            self.streak = self.trips = 0
        elif self.state == "probing" and failed:
            self.state, self.remaining, self.trips = "open", COOL_DOWNS[0], 0
        elif self.state == "probing":
            self.streak += 1
            if self.streak == 3:
                self.state, self.streak = "closed", 0

    def wait(self, seconds):
        self.remaining -= seconds
        if self.state == "open" and self.remaining <= 0:
            self.state, self.streak = "probing", 0
        elif self.state == "closed":
            self.streak = self.trips = 0


class BreakerMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.breaker = Breaker()

    @rule(status=st.integers(100, 599))
    def respond(self, status):
        self.breaker.record(status >= 500)

    @rule(seconds=st.integers(1, 300))
    def wait(self, seconds):
        self.breaker.wait(seconds)


TestBreaker = BreakerMachine.TestCase
