"""Draws a part of the input anew so that it holds a wanted value, whatever branch that takes."""

from typing import Any

from fuzzbridge.choices.domains import Domain, Integers
from fuzzbridge.choices.record import Draw
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent

_TRIES = 6


def redraw_with(
    context: MutationContext, parent: Parent, choices: list[Choice], wanted: Any
) -> bool:
    if not parent.spans or len(choices) != len(parent.choices):
        return False
    # The smaller of two, since a value is more often a part than the whole.
    span = min(
        context.pick(parent.spans), context.pick(parent.spans), key=lambda s: s.end - s.start
    )
    assert span.draw is not None
    if fragment := _drawn_with(context, span.draw, wanted):
        choices[span.start : span.end] = fragment
    return bool(fragment)


def add_with(context: MutationContext, parent: Parent, choices: list[Choice], wanted: Any) -> bool:
    if not parent.collections or not _can_plant(parent, choices, wanted):
        return False
    span = context.pick(parent.collections)
    series = span.series
    if series is None or series.element is None or len(span.cuts) > series.most:
        return False
    if fragment := _drawn_with(context, series.element, wanted):
        choices[span.cuts[-1] : span.cuts[-1]] = [series.marker, *fragment]
    return bool(fragment)


def _can_plant(parent: Parent, choices: list[Choice], wanted: Any) -> bool:
    return isinstance(wanted, Choice) and len(choices) == len(parent.choices)


def _drawn_with(context: MutationContext, draw: Draw, wanted: Any) -> list[Choice] | None:
    planted = not isinstance(wanted, Choice)

    def plant(domain: Domain) -> Any:
        nonlocal planted
        is_selector = isinstance(domain, Integers) and domain.role != "number"
        if planted or is_selector or not domain.allows(wanted):
            return invent(domain)
        planted = True
        return wanted

    for _ in range(_TRIES):
        invent = context.fresh.inventor(6)
        fragment = context.generate(draw, plant)
        if planted:
            return fragment
    return None
