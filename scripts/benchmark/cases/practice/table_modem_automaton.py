"""The last row of a modem's flat transition table points one state past its end."""

from hypothesis import given
from hypothesis import strategies as st

WIDTH = 8
CLASSES = bytes((byte >> 5 ^ byte) & 7 for byte in range(256))
# fmt: off
TRANSITIONS = bytes([
    0, 0, 0, 1, 0, 0, 0, 0,
    0, 0, 0, 1, 0, 0, 2, 0,
    0, 3, 0, 1, 0, 0, 0, 0,
    0, 0, 0, 1, 0, 4, 2, 0,
    0, 0, 5, 1, 0, 0, 0, 0,
    0, 0, 0, 1, 0, 0, 0, 6,
    0, 0, 5, 1, 7, 0, 0, 0,
    0, 8, 0, 1, 0, 0, 0, 0,
    0, 0, 0, 1, 0, 0, 9, 0,
    0, 0, 10, 1, 0, 0, 0, 0,
    0, 0, 0, 1, 0, 11, 0, 0,
    0, 0, 0, 1, 7, 0, 0, 12,
])
# fmt: on
CARRIER = (0, 0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3)


def carrier_levels(samples):
    state, levels = 0, []
    for symbol in samples.translate(CLASSES):
        state = TRANSITIONS[state * WIDTH + symbol]
        levels.append(CARRIER[state])
    return levels


@given(st.binary())
def test_table_modem_automaton(samples):
    assert len(carrier_levels(samples)) == len(samples)
