"""A stream multiplexer keeps a reset stream on its list of paused streams."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

OPEN, PAUSE, RESET, RESUME_ALL = 0x21, 0x34, 0x47, 0x5A


async def frames(reader):
    try:
        if await reader.readexactly(4) != b"MUX1":
            return
        while True:
            kind, stream = await reader.readexactly(2)
            yield kind, stream
    except asyncio.IncompleteReadError:
        return


async def serve(data):
    reader, streams, paused = asyncio.StreamReader(), {}, set()
    reader.feed_data(data)
    reader.feed_eof()
    async for kind, stream in frames(reader):
        if kind == OPEN and stream % 2:
            streams[stream] = asyncio.Event()
        elif kind == PAUSE and stream in streams:
            streams[stream].clear()
            paused.add(stream)
        elif kind == RESET and stream in streams:
            del streams[stream]
        elif kind == RESUME_ALL:
            while paused:
                streams[paused.pop()].set()
        else:
            break


@given(st.binary())
def test_async_mux_reset(data):
    asyncio.run(serve(data))
