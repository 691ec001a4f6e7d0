"""A pay report's quickselect takes quadratic time when its three samples keep being extreme."""

from hypothesis import given
from hypothesis import strategies as st

BUDGET = 1000


class Report:
    def __init__(self):
        self.visits = 0

    def split(self, salaries, pivot):
        lower, higher = [], []
        for salary in salaries:
            self.visits += 1
            assert self.visits <= BUDGET, "too many steps"
            if salary < pivot:
                lower.append(salary)
            elif salary > pivot:
                higher.append(salary)
        return lower, higher

    def median(self, salaries):
        rank = len(salaries) // 2
        while True:
            pivot = sorted([salaries[0], salaries[len(salaries) // 2], salaries[-1]])[1]
            lower, higher = self.split(salaries, pivot)
            settled = len(salaries) - len(higher)
            if rank < len(lower):
                salaries = lower
            elif rank >= settled:
                salaries, rank = higher, rank - settled
            else:
                return pivot


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=100))
def test_complexity_median_salary(salaries):
    assert Report().median(salaries) == sorted(salaries)[len(salaries) // 2]
