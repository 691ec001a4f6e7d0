"""A library both shelves and sets aside a recalled book that was out on a long-term loan."""

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

PERIOD, WINDOW, LONG_TERM = 28, 2, 5


class Book:
    def __init__(self):
        self.places, self.days_left, self.renewals, self.recalled = {"shelf"}, 0, 0, False

    def borrow(self):
        if "reader" not in self.places:
            self.places, self.days_left = {"reader"}, PERIOD
            self.renewals, self.recalled = 0, False

    def renew(self):
        if "reader" in self.places and not self.recalled and 0 <= self.days_left < WINDOW:
            self.days_left += PERIOD
            self.renewals += 1

    def give_back(self):
        if "reader" not in self.places:
            return
        self.places.remove("reader")
        if self.renewals >= LONG_TERM and self.days_left >= 0:
            self.places.add("shelf")
        self.places.add("desk" if self.recalled else "shelf")


class LoanMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.book = Book()

    @rule()
    def borrow(self):
        self.book.borrow()

    @rule(days=st.integers(1, 365))
    def wait(self, days):
        self.book.days_left -= days

    @rule()
    def renew(self):
        self.book.renew()

    @rule()
    def recall(self):
        self.book.recalled = True

    @rule()
    def give_back(self):
        self.book.give_back()

    @invariant()
    def is_in_one_place(self):
        assert len(self.book.places) == 1


TestLoan = LoanMachine.TestCase
