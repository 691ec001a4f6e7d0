"""A slow read caches a stale page when the newer copy is evicted while the read is in flight."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

FRAMES = 12


class BufferPool:
    def __init__(self):
        self.disk, self.frames = {}, {}

    def keep(self, page, version):
        self.frames.pop(page, None)
        self.frames[page] = version
        if len(self.frames) > FRAMES:
            del self.frames[next(iter(self.frames))]

    async def read(self, page):
        if page in self.frames:
            return self.frames[page]
        version = self.disk.get(page, 0)
        for _ in range(1 + page // 4096):  # Far pages take longer to arrive.
            await asyncio.sleep(0)
        if page in self.frames:
            return self.frames[page]
        self.keep(page, version)
        return version

    async def write(self, page):
        self.disk[page] = self.disk.get(page, 0) + 1
        self.keep(page, self.disk[page])


async def serve(requests):
    pool = BufferPool()
    async with asyncio.TaskGroup() as group:
        for kind, page in requests:
            group.create_task(pool.read(page) if kind == "read" else pool.write(page))
            await asyncio.sleep(0)
    return pool


@given(st.lists(st.tuples(st.sampled_from(["read", "write"]), st.integers(0, 2**16 - 1))))
def test_async_buffer_pool(requests):
    pool = asyncio.run(serve(requests))
    for page, version in pool.frames.items():
        assert version == pool.disk.get(page, 0)
