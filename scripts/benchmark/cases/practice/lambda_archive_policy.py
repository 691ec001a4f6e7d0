"""An archive policy builds its exclusions in a loop, so each one tests the last suffix."""

from hypothesis import given
from hypothesis import strategies as st

PRIVATE = (".payroll", ".medical", ".draft")


def every(*checks):
    return lambda value: all(check(value) for check in checks)


def part(index, check):
    return lambda value: check(value[index])


def between(low, high):
    return lambda number: low <= number < high


EXCLUSIONS = [lambda path: not path.endswith(suffix) for suffix in PRIVATE]
publishable = every(
    part(0, lambda team: team == "records"),
    part(1, between(52_100, 52_140)),
    part(2, every(lambda path: path.startswith("public/"), *EXCLUSIONS)),
)


@given(st.lists(st.tuples(st.text(), st.integers(0, 10**6), st.text()), max_size=5))
def test_lambda_archive_policy(documents):
    for _, _, path in filter(publishable, documents):
        assert not path.endswith(PRIVATE)
