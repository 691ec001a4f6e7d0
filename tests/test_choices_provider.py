"""The plain FuzzedDataProvider, and its calls as typed choices, held against atheris's."""

import math
import sys
from random import Random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzzbridge.bridge.harness import Harness
from fuzzbridge.choices.dissection import assemble, is_dissected
from fuzzbridge.choices.domains import Floats
from fuzzbridge.choices.provider import FuzzedDataProvider
from fuzzbridge.choices.record import Record
from fuzzbridge.mutate.dictionary import Dictionary
from fuzzbridge.mutate.generation import Generation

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


def consume(provider, calls):
    """The values, with lists spread out. A size of None is the number that came before."""
    values = []
    for method, arguments in calls:
        if arguments == (None,):
            arguments = (values.pop(),)
        value = getattr(provider, method)(*arguments)
        values += value if "List" in method and method != "PickValueInList" else [value]
    return values


def dissection(provider, content, calls):
    harness = Harness(None, None, SimpleNamespace(FuzzedDataProvider=provider))
    with harness.dissecting() as dissected:
        consume(provider(content), calls)
    return dissected(Record.bare([content]), 0)


SMALL = st.integers(0, 12)
ORDERED = st.tuples(st.floats(-1e9, 1e9), st.floats(1, 1e9)).map(lambda p: (p[0], p[0] + p[1]))
NARROW = st.tuples(st.integers(), EDGE.filter(lambda n: 0 <= n < 2**64)).map(
    lambda p: (p[0], p[0] + p[1])
)
VALID = {
    **{name: st.tuples() for name, each in ARGUMENTS.items() if each is ARGUMENTS["buffer"]},
    **dict.fromkeys(["ConsumeFloat", "ConsumeRegularFloat", "ConsumeProbability"], st.tuples()),
    **dict.fromkeys(["ConsumeBytes", "ConsumeInt", "ConsumeUInt"], st.tuples(SMALL)),
    **{name: st.tuples(SMALL) for name in ARGUMENTS if "Unicode" in name or "String" in name},
    **dict.fromkeys(
        ["ConsumeFloatList", "ConsumeRegularFloatList", "ConsumeProbabilityList"], st.just((2,))
    ),
    "ConsumeIntInRange": NARROW | st.just((-5, 2**72 - 7)),
    "ConsumeFloatInRange": ORDERED,
    "ConsumeIntList": st.tuples(st.integers(1, 3), SMALL),
    "ConsumeIntListInRange": NARROW.map(lambda pair: (2, *pair)),
    "ConsumeFloatListInRange": ORDERED.map(lambda pair: (2, *pair)),
    "PickValueInList": st.tuples(LISTS.filter(bool)),
}
del VALID["buffer"], VALID["remaining_bytes"]
SIZED = st.sampled_from(["ConsumeBytes", "ConsumeUnicode", "ConsumeUnicodeNoSurrogates"]).map(
    lambda method: [("ConsumeIntInRange", (0, 300)), (method, (None,))]
)
# Between two calls, so that no number is taken for the size of what follows by chance.
FENCE = ("ConsumeBool", ())
OTHERS = st.lists(
    st.one_of(*(each.map(lambda a, m=m: [(m, a)]) for m, each in VALID.items())) | SIZED, max_size=2
).map(lambda groups: [call for group in groups for call in (*group, FENCE)])


def test_every_consuming_method_is_dissected():
    assert set(VALID) == {name for name in ARGUMENTS if name.startswith(("Consume", "Pick"))}


@pytest.mark.parametrize("provider", [atheris.FuzzedDataProvider, FuzzedDataProvider])
@pytest.mark.parametrize("method", VALID)
@settings(derandomize=True, database=None, deadline=None, max_examples=25)
@given(content=DATA, before=OTHERS, after=OTHERS, seed=st.integers(), data=st.data())
def test_a_changed_value_is_what_atheris_then_gives(
    provider, method, content, before, after, seed, data
):
    calls = [*before, (method, data.draw(VALID[method])), FENCE, *after]
    record = dissection(provider, content, calls)
    values = consume(atheris.FuzzedDataProvider(content), calls)
    assert is_dissected(record.choices) and assemble(record.choices) == [content]
    assert repr(record.choices[2::2]) == repr(values[: len(record.choices) // 2])

    at = data.draw(st.integers(0, len(record.choices) // 2 - 1))
    domain, choices = record.domains[2 + 2 * at], record.choices.copy()
    choices[2 + 2 * at] = values[at] = Generation(Random(seed), Dictionary()).choice(domain)
    now = consume(atheris.FuzzedDataProvider(*assemble(choices)), calls)
    for place, (wanted, got) in enumerate(zip(values[: len(choices) // 2], now, strict=False)):
        if isinstance(wanted, str | bytes):
            # It is filled up if a later call needs bytes.
            assert got.startswith(wanted) and set(got[len(wanted) :]) <= {*wanted[-1:], 0, "0"}
        elif place == at and isinstance(domain, Floats) and math.isfinite(wanted):
            step = min(domain.high / 2**50 - domain.low / 2**50, sys.float_info.max / 2**50)
            assert abs(got - wanted) <= max(step, 2 * math.ulp(wanted))
        else:
            assert repr(got) == repr(wanted)
