"""How Hypothesis spells tuples, calls, collections and filtered samples as choices."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from hypothesis.errors import UnsatisfiedAssumption
from hypothesis.internal.conjecture.utils import identity
from hypothesis.strategies._internal import core

from fuzzbridge.bridge.source import Replay
from fuzzbridge.choices.domains import Integers
from fuzzbridge.choices.record import Draw, Rejected, Series

REFUSED = object()
RETRIES = 3
_TRIES = tuple(range(RETRIES))
_LONGEST_SCAN = 10_000 - RETRIES
_OMITTED = getattr(core, "omit_argument", object())
"""What `from_type` draws for a field that is to have its default."""


@lru_cache(1024)
def indexes(count: int) -> Integers:
    return Integers(0, count - 1, role="index")


def tuples(source: Replay, parts: Sequence[Draw]) -> Draw:
    return source.span("tuple", _together(parts), parts)


def _together(parts: Sequence[Draw]) -> Draw:
    match parts:
        case []:
            return tuple
        case [only]:
            return lambda: (only(),)
        case [first, second]:
            return lambda: (first(), second())
        case [first, second, third]:
            return lambda: (first(), second(), third())
        case [first, second, third, fourth]:
            return lambda: (first(), second(), third(), fourth())
    return lambda: tuple([part() for part in parts])


def mapped(inner: Draw, pack: Callable[[Any], Any]) -> Draw:
    def draw(retries: int = RETRIES) -> Any:
        try:
            return pack(inner())
        except UnsatisfiedAssumption:
            if retries == 1:
                raise
        return draw(retries - 1)

    return draw


def builds(
    source: Replay,
    compile: Callable[[Any], Draw],
    target: Callable[..., Any],
    by_position: Sequence[Any],
    by_name: Mapping[str, Any],
) -> Draw:
    arguments = [compile(strategy) for strategy in by_position]
    keywords = [(name, compile(strategy)) for name, strategy in by_name.items()]

    draw_arguments = _together(arguments)

    def draw_with_keywords() -> Any:
        positional, named = draw_arguments(), {}
        for name, keyword in keywords:
            if (value := keyword()) is not _OMITTED:
                named[name] = value
        return target(*positional, **named)

    draw = draw_with_keywords if keywords else lambda: target(*draw_arguments())
    return source.span("builds", draw, [*arguments, *(value for _, value in keywords)])


def _series(element: Draw, fewest: int, most: int | None) -> Series:
    spare = math.inf if most is None else most - fewest
    average = min(max(fewest, 5), spare / 2)
    return Series(fewest, fewest + spare, average / (1 + average), element=element)


def lists(source: Replay, element: Draw, fewest: int, most: int | None) -> Draw:
    return source.span("list", source.elements(_series(element, fewest, most), element), [element])


def unique_lists(
    source: Replay,
    head: Draw,
    suffix: Draw | None,
    *,
    conditions: Sequence[Callable[[Any], Any]],
    keys: Sequence[Callable[[Any], Any]],
    fewest: int,
    most: int | None,
) -> Draw:
    """Lists whose heads differ under every key. With a suffix, each is a dictionary's item."""
    attempt = source.span("attempt", head, [head])
    element = head if suffix is None else lambda: (head(), suffix())
    more = source.more(_series(element, fewest, most))
    only_key = keys[0] if len(keys) == 1 else None
    is_itself = only_key is identity

    def draw_unseen(seen: set[Any]) -> Any:
        for _ in _TRIES:
            value = attempt()
            if not conditions or all(condition(value) for condition in conditions):
                if only_key is not None:
                    if (mark := value if is_itself else only_key(value)) not in seen:
                        seen.add(mark)
                        return value
                elif seen.isdisjoint(marks := [(n, key(value)) for n, key in enumerate(keys)]):
                    seen.update(marks)
                    return value
            source.discard()
        return REFUSED

    def draw() -> list[Any]:
        items: list[Any] = []
        seen: set[Any] = set()
        rejections = 0
        while more(len(items)):
            value = draw_unseen(seen)
            if value is not REFUSED:
                items.append(value if suffix is None else (value, *suffix()))
                continue
            rejections += 1
            if rejections > max(3, 2 * len(items)):
                if len(items) < fewest:
                    raise Rejected
                more(math.inf)
                break
        return items

    return source.span("unique_list", draw, [head] if suffix is None else [head, suffix])


def filtered_sample(source: Replay, count: int, candidate: Callable[[int], Any]) -> Draw:
    """One of `count` candidates that is not REFUSED: a few tries, then a scan."""
    index = source.leaf(indexes(count))

    def draw() -> Any:
        # Most first tries succeed, and need no set.
        if (value := candidate(at := index())) is not REFUSED:
            return value
        refused = {at}
        for _ in _TRIES[1:]:
            at = index()
            if at not in refused:
                if (value := candidate(at)) is not REFUSED:
                    return value
                refused.add(at)
        if len(refused) == count:
            raise Rejected
        wanted = source.read(indexes(min(count - len(refused), _LONGEST_SCAN)))
        allowed = []
        for at in range(min(count, _LONGEST_SCAN)):
            if at not in refused and (value := candidate(at)) is not REFUSED:
                allowed.append((at, value))
                if len(allowed) > wanted:
                    break
        else:
            if not allowed:
                raise Rejected
            at, value = allowed[source.read(indexes(len(allowed)))]
        source.force(at)
        return value

    return draw
