"""A wallet checks its balance before it waits for a review, and not again afterwards."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

REPORTING_LIMIT = 1_000_000


class Wallet:
    def __init__(self):
        self.balance, self.amounts = 3 * REPORTING_LIMIT + 500_000, set()
        self.reviewers = asyncio.Semaphore(2)

    async def withdraw(self, amount, delay):
        for _ in range(delay):
            await asyncio.sleep(0)
        if amount in self.amounts or amount > self.balance:
            return
        self.amounts.add(amount)
        if 0.97 < amount / REPORTING_LIMIT < 0.99:
            async with self.reviewers:
                await asyncio.sleep(0)
            self.balance -= amount
        elif amount <= 5000 and not self.reviewers.locked():
            self.balance -= amount


async def settle(withdrawals):
    wallet = Wallet()
    async with asyncio.TaskGroup() as group:
        for amount, delay in withdrawals:
            group.create_task(wallet.withdraw(amount, delay))
    return wallet.balance


@given(st.lists(st.tuples(st.integers(1, 10**9), st.integers(0, 20)), max_size=12))
def test_async_review_overdraft(withdrawals):
    assert asyncio.run(settle(withdrawals)) >= 0
