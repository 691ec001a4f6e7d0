"""A sampler's dump ends at the first trailer, which packed 12-bit audio can happen to spell."""

from hypothesis import given
from hypothesis import strategies as st

HEADER, TRAILER = b"SMP", b"DONE"


def dump(samples):
    padded = samples + [0] * (len(samples) % 2)
    body = bytearray()
    for left, right in zip(padded[::2], padded[1::2]):
        left, right = left + 2048, right + 2048
        body += bytes([left >> 4, (left & 15) << 4 | right >> 8, right & 255])
    return HEADER + bytes(body) + TRAILER + bytes([len(samples) % 2])


def restore(data):
    end = data.index(TRAILER)
    body, samples = data[len(HEADER) : end], []
    for high, middle, low in zip(body[::3], body[1::3], body[2::3]):
        samples.append((high << 4 | middle >> 4) - 2048)
        samples.append(((middle & 15) << 8 | low) - 2048)
    return samples[:-1] if data[end + len(TRAILER)] else samples


@given(st.lists(st.integers(-2048, 2047)))
def test_encoding_sample_dump(samples):
    assert restore(dump(samples)) == samples
