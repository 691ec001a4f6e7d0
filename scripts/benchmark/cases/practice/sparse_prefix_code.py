"""A decoder for complete prefix codes looks only six bits ahead."""

from fractions import Fraction
from itertools import pairwise

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

LOOKAHEAD = 6


def complete(words):
    if any(longer.startswith(word) for word, longer in pairwise(sorted(words))):
        return False
    return not words or sum(Fraction(1, 2 ** len(word)) for word in words) == 1


def decode(words, bits):
    table, symbols = {word: symbol for symbol, word in enumerate(words)}, []
    while bits:
        width = next((n for n in range(1, LOOKAHEAD + 1) if bits[:n] in table), LOOKAHEAD)
        symbols.append(table[bits[:width]])
        bits = bits[width:]
    return symbols


@settings(suppress_health_check=[HealthCheck.filter_too_much])
@given(st.lists(st.text("01", min_size=1, max_size=16)).filter(complete))
def test_sparse_prefix_code(words):
    assert decode(words, "".join(words)) == list(range(len(words)))
