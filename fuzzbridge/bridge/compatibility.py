"""Checks an untested release of Hypothesis against the compiled decoder before trusting it."""

from collections.abc import Sequence
from functools import cache
from random import Random
from typing import Any

import hypothesis
from hypothesis import strategies as st
from hypothesis.control import BuildContext
from hypothesis.errors import StopTest
from hypothesis.internal.conjecture.data import ConjectureData

from fuzzbridge.bridge.data import TapeContext
from fuzzbridge.bridge.decoder import Decoder
from fuzzbridge.bridge.source import Recorder
from fuzzbridge.choices import tape
from fuzzbridge.choices.record import Rejected
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import UsageError

NEWEST_TESTED = (6, 179)


@cache
def can_compile() -> bool:
    """False when strategies must draw through Hypothesis's own, slower code."""
    if hypothesis.__version_info__[:2] <= NEWEST_TESTED or agrees(compiled=True):
        return True
    if agrees(compiled=False):
        return False
    raise UsageError(
        f"Hypothesis {hypothesis.__version__} draws values in a way that this release of "
        "fuzzbridge does not know. Upgrade fuzzbridge, or install "
        f"'hypothesis<{NEWEST_TESTED[0]}.{NEWEST_TESTED[1] + 1}'."
    )


def agrees(*, compiled: bool) -> bool:
    """Whether we make Hypothesis's values from its choices, for each kind that we compile."""
    strategy, generator = _every_kind(), Random(0)
    for _ in range(25):
        data = ConjectureData(random=generator)
        try:
            with BuildContext(data, wrapped_test=agrees):
                expected = repr(data.draw(strategy))
        except StopTest:
            continue
        try:
            if _decode(strategy, data.choices, compiled) != (expected, tape.encode(data.choices)):
                return False
        except (Exception, Rejected):
            return False
    return True


def _decode(strategy: Any, choices: Sequence[Choice], compiled: bool) -> tuple[str, bytes]:
    recorder = Recorder()
    decoder = Decoder(recorder, compiled=compiled)
    recorder.load(choices)
    with TapeContext(decoder.data, wrapped_test=agrees):
        return repr(decoder.compile(strategy)()), tape.encode(recorder.record.choices)


def _every_kind() -> st.SearchStrategy[Any]:
    small = st.integers(0, 3)
    leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
    return st.tuples(
        st.recursive(leaves, lambda inner: st.lists(inner, max_size=3), max_leaves=3),
        st.lists(small, min_size=1, max_size=2),
        st.lists(small, min_size=2, max_size=2),
        st.dictionaries(st.integers(0, 300).map(bool), st.characters()),
        st.fixed_dictionaries({"a": small, "b": st.just(1), "c": st.sampled_from("xy")}),
        st.builds(complex, small, imag=small),
        small.flatmap(lambda low: st.integers(low, 9)).filter(lambda number: number % 4),
        st.sampled_from(range(9)).filter(lambda number: number % 4 == 0),
        st.composite(lambda draw: (draw(small), draw(st.dates())))(),
    )
