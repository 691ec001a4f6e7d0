"""The choice of the next parent."""

from random import Random

import pytest

from fuzzbridge.search.scheduler import CorpusEntry, Scheduler


@pytest.mark.parametrize(("likes_small", "least", "most"), [(False, 0, 100), (True, 500, 700)])
def test_a_large_program_goes_back_to_its_short_inputs(likes_small, least, most):
    scheduler = Scheduler(Random(0).random)
    scheduler.likes_small = likes_small
    short = CorpusEntry([0], cost=1, worth=1)
    late_and_long = CorpusEntry([0] * 300, cost=4, worth=1, born=10_000)
    for branch, entry in enumerate((short, late_and_long)):
        scheduler.place(entry, [branch])
        scheduler.add(entry)
    assert least < sum(scheduler.pick() is short for _ in range(1000)) < most
