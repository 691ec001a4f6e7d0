"""A sorted block stores the length that a key shares with the one before it in a single byte."""

from hypothesis import given
from hypothesis import strategies as st


def shared_length(first, second):
    length = 0
    for a, b in zip(first, second):
        if a != b:
            break
        length += 1
    return length


def write_block(keys):
    block, previous = bytearray(), b""
    for key in keys:
        shared = shared_length(previous, key)
        block.append(shared & 0xFF)
        block += (len(key) - shared).to_bytes(4, "big") + key[shared:]
        previous = key
    return bytes(block)


def read_block(block):
    keys, key, at = [], b"", 0
    while at < len(block):
        end = at + 5 + int.from_bytes(block[at + 1 : at + 5], "big")
        key = key[: block[at]] + block[at + 5 : end]
        keys.append(key)
        at = end
    return keys


@given(st.lists(st.binary()))
def test_size_sstable_keys(keys):
    keys = sorted(set(keys))
    assert read_block(write_block(keys)) == keys
