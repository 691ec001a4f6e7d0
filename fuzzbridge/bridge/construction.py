"""Makes strategies quicker to build, for the composites that build some on every call."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import pytest
from hypothesis.strategies._internal import numbers, utils
from hypothesis.strategies._internal.lazy import LazyStrategy
from hypothesis.strategies._internal.strategies import SampledFromStrategy

from fuzzbridge.choices.domains import Integers

_CACHED_STRATEGIES = 2048


@contextmanager
def quick_construction() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patches:
        patches.setattr(utils, "_STRATEGY_CACHE", _StrategyCache(), raising=False)
        for kind in (LazyStrategy, SampledFromStrategy):
            patches.setattr(kind, "is_cacheable", property(_is_cacheable))
        # Users hold the function by many names, so what it calls is changed instead.
        for cell in numbers.integers.__closure__ or ():
            if getattr(cell.cell_contents, "__name__", "") == "cached_strategy":
                patches.setattr(cell, "cell_contents", _quick_integers(cell.cell_contents))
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
