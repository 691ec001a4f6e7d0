"""Compiles the plainest strategies straight from their arguments.

Composites build these anew on each call, and Hypothesis takes longer to validate one than we
take for a whole execution.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from hypothesis.internal.reflection import required_args
from hypothesis.strategies import SearchStrategy, none
from hypothesis.strategies._internal.lazy import LazyStrategy
from hypothesis.strategies._internal.misc import JustStrategy
from hypothesis.strategies._internal.strategies import SampledFromStrategy

from fuzzbridge.bridge import shapes
from fuzzbridge.bridge.construction import Range
from fuzzbridge.bridge.source import Replay
from fuzzbridge.choices.domains import Integers
from fuzzbridge.choices.record import Draw

_HOME = "hypothesis.strategies._internal."


def is_plain(strategy: Any) -> bool:
    """Whether a look at its arguments shows the strategy to be valid and to have values."""
    kind = type(strategy)
    if kind is SampledFromStrategy or kind is JustStrategy:
        return not strategy._transformations
    if kind is Range:
        return True
    if kind is not LazyStrategy or not strategy.function.__module__.startswith(_HOME):
        return False
    if strategy._transformations and any(step[0] != "map" for step in strategy._transformations):
        return False
    arguments, keywords = strategy._LazyStrategy__args, strategy._LazyStrategy__kwargs
    match strategy.function.__name__:
        case "integers":
            return _is_range(*arguments, *keywords.values())
        case "tuples":
            return all(map(_has_values, arguments))
        case "builds":
            return (
                isinstance(arguments[0], type)
                and all(map(_has_values, (*arguments[1:], *keywords.values())))
                and _needs_no_more(arguments[0], len(arguments) - 1, tuple(keywords))
            )
        case "lists":
            fewest, most = keywords["min_size"], keywords["max_size"]
            return (
                keywords["unique"] is False
                and keywords["unique_by"] is None
                and type(fewest) is int
                and 0 <= fewest <= 1000
                and _is_range(max(fewest, 1), most)
                and _has_values(arguments[0])
            )
    return False


def compile_lazy(strategy: Any, source: Replay, compile: Callable[[Any], Draw]) -> Draw:
    arguments, keywords = strategy._LazyStrategy__args, strategy._LazyStrategy__kwargs
    match strategy.function.__name__:
        case "integers":
            draw = source.leaf(Integers(*arguments, *keywords.values()))
        case "tuples":
            draw = shapes.tuples(source, [compile(part) for part in arguments])
        case "builds":
            draw = shapes.builds(source, compile, arguments[0], arguments[1:], keywords)
        case _:
            element = compile(arguments[0])
            draw = shapes.lists(source, element, keywords["min_size"], keywords["max_size"])
    for _, pack, *_ in strategy._transformations:
        draw = shapes.mapped(draw, pack)
    return draw


def _is_range(low: object, high: object) -> bool:
    if type(low) is int and type(high) is int:
        return low <= high
    return all(bound is None or type(bound) is int for bound in (low, high))


def _has_values(strategy: object) -> bool:
    return is_plain(strategy) or (isinstance(strategy, SearchStrategy) and not strategy.is_empty)


@lru_cache(1024)
def _needs_no_more(target: type, count: int, names: tuple[str, ...]) -> bool:
    """Otherwise Hypothesis infers strategies for the other arguments."""
    return not required_args(target, (none(),) * count, dict.fromkeys(names, ...))
