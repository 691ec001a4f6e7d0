"""Strategies built from Hypothesis's public ones."""

from collections.abc import Iterable
from typing import TypeVar

from hypothesis import reject
from hypothesis import strategies as st
from hypothesis.errors import HypothesisException
from hypothesis.lowlevel import weighted_booleans

from fuzzbridge.checks.side_effects import SideEffect, guarded
from fuzzbridge.checks.snapshot import snapshot
from fuzzbridge.choices.suggestions import suggest
from fuzzbridge.errors import UsageError

T = TypeVar("T")
U = TypeVar("U")


def with_special(
    strategy: st.SearchStrategy[T], values: Iterable[U], weight: float = 0.1
) -> st.SearchStrategy[T | U]:
    """Draw one of `values` with probability `weight`, and otherwise from `strategy`.

    Failures shrink towards `strategy`, then towards earlier values. The mutator also tries the
    numbers, strings and bytes in `values` elsewhere in the input.
    """
    if not isinstance(strategy, st.SearchStrategy):
        raise UsageError(f"with_special needs a strategy first, not {strategy!r}")
    if not 0 < weight <= 1:
        raise UsageError(f"weight must be above 0 and at most 1, not {weight!r}")
    listed = ordered_values(values, "the special values")
    suggest(listed)
    special = copies_of(listed)

    def pick(is_special: bool) -> st.SearchStrategy[T | U]:
        return special if is_special else strategy

    return weighted_booleans(p=weight).flatmap(pick)


@st.composite
def constructed(draw: st.DrawFn, strategy: st.SearchStrategy[T]) -> T:
    """For a strategy that calls your constructors. Rejects a value if one raises or has effects."""
    try:
        return guarded(draw, strategy)
    except HypothesisException:
        raise
    except (Exception, SideEffect):
        reject()


def copies_of(values: tuple[T, ...]) -> st.SearchStrategy[T]:
    """Like `sampled_from`, but a test that changes its argument does not change later draws."""
    return st.sampled_from(values).map(snapshot)


def ordered_values(values: Iterable[T], what: str) -> tuple[T, ...]:
    """The values as a tuple. Saved inputs hold indices, so every process needs the same order."""
    if isinstance(values, set | frozenset):
        raise UsageError(f"{what} are a set, whose order changes between runs: use a list")
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise UsageError(f"{what} must be a list of values, not {values!r}")
    if not (listed := tuple(values)):
        raise UsageError(f"{what} are empty")
    return listed
