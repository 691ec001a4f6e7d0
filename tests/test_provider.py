"""The plain FuzzedDataProvider, held against atheris's."""

import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzbridge.targets.provider import FuzzedDataProvider

atheris = pytest.importorskip("atheris")

WRONG = st.sampled_from([-1, 2**64, 1.0, None, "1"])
COUNT = st.integers(0, 5) | st.just(-1)
SIZE = st.integers(0, 20) | st.sampled_from([2**62, sys.maxsize, 2**63, 2**64 - 1]) | WRONG
EDGE = st.builds(lambda bits, off: 2**bits + off, st.integers(0, 140), st.integers(-2, 1))
INT_RANGE = st.builds(
    lambda low, width: (low, low + width), st.integers(), EDGE | st.integers(-1, 300)
) | st.just((0, 1.0))
BOUND = st.floats() | st.integers(-9, 9) | st.sampled_from([-1e308, 1e308])
FLOAT_RANGE = st.tuples(BOUND, BOUND) | st.tuples(BOUND, BOUND).map(sorted)
LISTS = st.sampled_from([0, 1, 2, 7, 255, 256, 257, 65536, 65537]).map(lambda n: list(range(n)))


def counted(bounds):
    return st.builds(lambda count, pair: (count, *pair), COUNT, bounds)


ARGUMENTS = {
    **dict.fromkeys(["buffer", "remaining_bytes", "ConsumeBool"], st.tuples()),
    **dict.fromkeys(["ConsumeFloat", "ConsumeRegularFloat", "ConsumeProbability"], st.tuples()),
    **dict.fromkeys(["ConsumeBytes", "ConsumeInt", "ConsumeUInt"], st.tuples(SIZE)),
    **dict.fromkeys(
        ["ConsumeString", "ConsumeUnicode", "ConsumeUnicodeNoSurrogates"], st.tuples(SIZE)
    ),
    **dict.fromkeys(
        ["ConsumeFloatList", "ConsumeRegularFloatList", "ConsumeProbabilityList"], st.tuples(COUNT)
    ),
    "ConsumeIntInRange": INT_RANGE,
    "ConsumeFloatInRange": FLOAT_RANGE,
    "ConsumeIntList": st.tuples(COUNT, SIZE),
    "ConsumeIntListInRange": counted(INT_RANGE),
    "ConsumeFloatListInRange": counted(FLOAT_RANGE),
    "PickValueInList": st.tuples(LISTS | st.just((1, 2))),
}
# Surrogates, the top of Unicode, and the bytes that choose a kind of text or float.
PIECES = st.sampled_from([b"\x00\xd8", b"\xff\xdf\0\0", b"\xff" * 8, b"\0\0\x11\0"])
DATA = st.lists(st.binary(max_size=12) | PIECES | st.integers(0, 12).map(lambda n: bytes([n]))).map(
    b"".join
)


def outcome(provider, method, arguments):
    try:
        return repr(getattr(provider, method)(*arguments))
    except (TypeError, RuntimeError, IndexError) as error:
        return type(error)


def test_every_method_is_compared():
    assert set(ARGUMENTS) == {n for n in dir(atheris.FuzzedDataProvider) if n[0] != "_"}


@pytest.mark.parametrize("method", ARGUMENTS)
@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(content=DATA, data=st.data())
def test_it_gives_the_values_of_atheris(method, content, data):
    real, plain = atheris.FuzzedDataProvider(content), FuzzedDataProvider(content)
    for _ in range(2):
        arguments = data.draw(ARGUMENTS[method])
        assert outcome(plain, method, arguments) == outcome(real, method, arguments)
        assert plain.buffer() == real.buffer()


def test_every_first_byte_chooses_the_same_kind():
    for first in range(256):
        content = bytes([first]) + b"\x01\xd8\x00\x00\xff\xff\xff\xff\x07\x09\x0b"
        for call in [("ConsumeFloat", ()), ("ConsumeUnicodeNoSurrogates", (9,))]:
            real, plain = atheris.FuzzedDataProvider(content), FuzzedDataProvider(content)
            assert outcome(plain, *call) == outcome(real, *call)
