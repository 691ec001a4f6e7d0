"""A file server orders its locks by directory, not by lock stripe, so renames can deadlock."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack

from hypothesis import given
from hypothesis import strategies as st

STRIPES = 2**16 - 15


async def rename(locks, source, target):
    first, second = sorted([source, target])
    async with AsyncExitStack() as held:
        await held.enter_async_context(locks[first % STRIPES])
        await asyncio.sleep(0)
        if second % STRIPES != first % STRIPES:
            await held.enter_async_context(locks[second % STRIPES])
        await asyncio.sleep(0)


async def unfinished(renames):
    locks = defaultdict(asyncio.Lock)
    tasks = [asyncio.create_task(rename(locks, *pair)) for pair in renames]
    for _ in range(10 * len(tasks)):
        if all(task.done() for task in tasks):
            break
        await asyncio.sleep(0)
    return sum(task.cancel() for task in tasks)


directory = st.integers(2, 10**7)


@given(st.lists(st.tuples(directory, directory), max_size=8))
def test_async_striped_rename(renames):
    assert asyncio.run(unfinished(renames)) == 0
