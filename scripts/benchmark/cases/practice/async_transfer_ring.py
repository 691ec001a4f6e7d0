"""A transfer desk queues direct swaps, but deadlocks when clubs sell to each other in a ring."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st


async def next_turn():
    loop = asyncio.get_running_loop()
    turn = loop.create_future()
    loop.call_soon(turn.set_result, None)
    await turn


class Desk:
    def __init__(self):
        self.squads, self.pairs = {}, {}

    async def transfer(self, day, seller, buyer):
        if seller == buyer:
            return
        pair = day, min(seller, buyer), max(seller, buyer)
        async with self.pairs.setdefault(pair, asyncio.Lock()):
            async with self.squads.setdefault((day, seller), asyncio.Lock()):
                await next_turn()
                async with self.squads.setdefault((day, buyer), asyncio.Lock()):
                    await next_turn()


async def unfinished(deals):
    desk = Desk()
    tasks = [asyncio.create_task(desk.transfer(*deal)) for deal in deals]
    for _ in range(10 * len(tasks)):
        if all(task.done() for task in tasks):
            break
        await next_turn()
    return sum(not task.done() for task in tasks)


club = st.integers(1, 99_999)


@given(st.lists(st.tuples(st.integers(1, 366), club, club), max_size=12))
def test_async_transfer_ring(deals):
    assert asyncio.run(unfinished(deals)) == 0
