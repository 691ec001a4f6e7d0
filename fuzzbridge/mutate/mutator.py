"""Stacks operators to make one mutant of a parent."""

from contextlib import suppress

from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate import hints, leaves, moments, relations, structure
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent


def mutate(context: MutationContext, parent: Parent, guided: float = 0.04) -> list[Choice]:
    """`guided` is the chance that it follows one of the parent's comparisons."""
    random, choices = context.random, parent.choices.copy()
    roll = random()
    if roll < guided and parent.comparisons:
        if hints.follow(context, parent, choices, context.pick(parent.comparisons)):
            return choices
        choices = parent.choices.copy()
    if parent.moments and roll < 0.3:
        with suppress(OverflowError, ValueError, TypeError):
            moments.move(context, parent, choices)
            return choices
        choices = parent.choices.copy()
    if 0.42 < roll <= 0.5 and len(parent.numbers) > 1:
        # Huge integers and floats do not mix, and neither do infinities.
        with suppress(OverflowError, ValueError, KeyError):
            if context.pick(relations.OPERATORS)(context, parent, choices):
                return choices
        choices = parent.choices.copy()
    if (roll > 0.5 or not parent.leaves) and (parent.collections or parent.spans):
        if roll > 0.92 and parent.leaves:
            leaves.change_leaf(context, parent, choices)
        operators = structure.OPERATORS
        if operators[int(random() * len(operators))](context, parent, choices):
            return choices
        choices = parent.choices.copy()
    while parent.leaves:
        roll = random()
        if roll < 0.72 or len(parent.leaves) == 1:
            leaves.change_leaf(context, parent, choices)
        elif roll < 0.8:
            leaves.borrow_leaves(context, parent, choices)
        elif roll < 0.85:
            leaves.redraw_leaves(context, parent, choices)
        elif roll < 0.96:
            leaves.copy_leaf(context, parent, choices)
        else:
            leaves.change_equal_leaves(context, parent, choices)
        if random() < 0.8:
            break
    return choices
