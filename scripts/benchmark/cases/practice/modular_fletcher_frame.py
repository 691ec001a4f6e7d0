"""A meter frame with a good Fletcher checksum may ask for an average over zero samples."""

from hypothesis import given
from hypothesis import strategies as st

AVERAGE = 0x6B


def fletcher(data):
    low, high = 1, 0
    for byte in data:
        low = (low + byte) % 255
        high = (high + low) % 255
    return high << 8 | low


def reading(frame):
    body, check = frame[:-2], int.from_bytes(frame[-2:], "big")
    if len(body) < 8 or fletcher(body) != check:
        return None
    if int.from_bytes(body[:3], "big") % 89 != 34:
        return None
    total = int.from_bytes(body[5:], "big")
    return total // body[4] if body[3] == AVERAGE else total


@given(st.binary(max_size=32))
def test_modular_fletcher_frame(frame):
    reading(frame)
