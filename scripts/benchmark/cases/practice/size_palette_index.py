"""An image packer fills its palette to 256 colours and forgets the slot for transparency."""

from hypothesis import given
from hypothesis import strategies as st


def pack(rows):
    colours = {pixel for row in rows for pixel in row}
    if len(colours) > 256:
        colours = {pixel & 0xFCFCFC for pixel in colours}
        rows = [[pixel & 0xFCFCFC for pixel in row] for row in rows]
    if len(colours) > 256:
        return None
    slots = {colour: slot for slot, colour in enumerate(sorted(colours), 1)}
    width = max(map(len, rows), default=0)
    return [bytes(slots[pixel] for pixel in row).ljust(width, b"\0") for row in rows]


@given(st.lists(st.lists(st.integers(0, 0xFFFFFF), max_size=32), max_size=32))
def test_size_palette_index(rows):
    packed = pack(rows)
    assert packed is None or len(packed) == len(rows)
