"""Makes strategies quicker to build, for the composites that build some on every call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import pytest
from hypothesis.strategies._internal import core, numbers, utils
from hypothesis.strategies._internal.lazy import LazyStrategy
from hypothesis.strategies._internal.strategies import SampledFromStrategy

from fuzzbridge.checks.equality import PLAIN_TYPES
from fuzzbridge.choices.domains import Integers

_CACHED_STRATEGIES = 2048
_LONGEST_SAMPLE = 64


@contextmanager
def quick_construction() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patches:
        patches.setattr(utils, "_STRATEGY_CACHE", _StrategyCache(), raising=False)
        for kind in (LazyStrategy, SampledFromStrategy):
            patches.setattr(kind, "is_cacheable", property(_is_cacheable))
        # Users hold the function by many names, so what it calls is changed instead.
        for function, name, quicken in (
            (numbers.integers, "cached_strategy", _quick_integers),
            (core.sampled_from, "accept", _quick_samples),
        ):
            for cell in function.__closure__ or ():
                if getattr(cell.cell_contents, "__name__", "") == name:
                    patches.setattr(cell, "cell_contents", quicken(cell.cell_contents))
        yield


class Range(numbers.IntegersStrategy):
    """`integers` with two sound bounds. Those that depend on earlier draws are seldom cached."""

    force_has_reusable_values = cached_is_cacheable = True

    def __init__(self, start: int, end: int) -> None:
        super().__init__(start, end)
        self.domain = Integers(start, end)


def _quick_integers(usual: Callable[..., Any]) -> Callable[..., Any]:
    ranges, unbounded = lru_cache(_CACHED_STRATEGIES)(Range), usual(None, None)

    def integers(min_value: Any = None, max_value: Any = None) -> Any:
        if type(min_value) is int and type(max_value) is int and min_value < max_value:
            return ranges(min_value, max_value)
        is_unbounded = min_value is None and max_value is None
        return unbounded if is_unbounded else usual(min_value, max_value)

    return integers


def _quick_samples(usual: Callable[..., Any]) -> Callable[..., Any]:
    """A list is not hashable, so nothing that is built on a sample of one would be cached."""
    known = lru_cache(_CACHED_STRATEGIES, typed=True)(lambda *elements: usual(list(elements)))

    def sampled_from(elements: Any) -> Any:
        is_short = type(elements) is list and 0 < len(elements) <= _LONGEST_SAMPLE
        is_plain = is_short and PLAIN_TYPES.issuperset(map(type, elements))
        return known(*elements) if is_plain else usual(elements)

    return sampled_from


class _StrategyCache(dict[Any, Any]):
    """Hypothesis's own keeps a heap in order."""

    def __setitem__(self, key: Any, strategy: Any) -> None:
        if len(self) > _CACHED_STRATEGIES:
            self.clear()
        super().__setitem__(key, strategy)


def _is_cacheable(strategy: Any) -> Any:
    """Hypothesis's answer, less its search for a fixed point, which these kinds never need."""
    attributes = vars(strategy)
    if "cached_is_cacheable" not in attributes:
        attributes["cached_is_cacheable"] = strategy.calc_is_cacheable(_ask)
    return attributes["cached_is_cacheable"]


def _ask(strategy: Any) -> Any:
    return strategy.is_cacheable
