"""A compressor keeps one byte of each code word, so the longest words of a full code collide."""

from fractions import Fraction

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


def complete(lengths):
    return len(lengths) < 2 or sum(Fraction(1, 2**length) for length in lengths) == 1


def code_words(lengths):
    words, code, previous = {}, 0, 0
    for length, symbol in sorted(zip(lengths, range(len(lengths)))):
        code <<= length - previous
        words[symbol] = format(code & 0xFF, f"0{length}b")
        code, previous = code + 1, length
    return words


@settings(suppress_health_check=[HealthCheck.filter_too_much])
@given(st.lists(st.integers(1, 30)).filter(complete))
def test_sparse_prefix_code(lengths):
    words = sorted(code_words(lengths).values())
    for word, following in zip(words, words[1:]):
        assert not following.startswith(word)
