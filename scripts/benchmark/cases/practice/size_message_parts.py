"""A text splitter leaves room for a one-digit part count, which a long message outgrows."""

from hypothesis import given
from hypothesis import strategies as st

LIMIT = 160


def split(message):
    if len(message) <= LIMIT:
        return [message]
    room = LIMIT - len(" (1/9)")
    pieces = [message[at : at + room] for at in range(0, len(message), room)]
    return [f"{piece} ({number}/{len(pieces)})" for number, piece in enumerate(pieces, 1)]


@given(st.text())
def test_size_message_parts(message):
    for part in split(message):
        assert len(part) <= LIMIT
