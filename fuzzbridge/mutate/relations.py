"""Operators that change several numbers, and keep or make a relation: order, a sum, nearness."""

from typing import Any

from fuzzbridge.choices.domains import as_text
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.leaves import within
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.mutate.structure import Operator, collection_of, element_of


def _group(context: MutationContext, parent: Parent) -> list[int]:
    """The numbers of one collection or of the whole input, often only those of one column."""
    group = parent.numbers
    if parent.collections and context.random() < 0.7:
        cuts = context.pick(parent.collections).cuts
        group = within(group, cuts[0], cuts[-1])
        if len(cuts) > 2 and (width := len(group) // (len(cuts) - 1)) and context.random() < 0.4:
            group = group[int(context.random() * width) :: width]
    return group


def _step(context: MutationContext, parent: Parent, choices: list[Any], at: int) -> Any:
    domain: Any = parent.domains[at]
    return domain.bend(context.change(choices[at], domain)) - choices[at]


def transfer(context: MutationContext, parent: Parent, choices: list[Any]) -> bool:
    """Keeps the sum of two numbers, or their difference."""
    one, other = context.pick(parent.numbers), context.pick(parent.numbers)
    step = _step(context, parent, choices, one)
    choices[one] += step
    choices[other] += step if context.random() < 0.5 else -step
    return one != other


def shift(context: MutationContext, parent: Parent, choices: list[Any]) -> bool:
    """Keeps their order, and most of their differences."""
    if len(group := _group(context, parent)) < 2:
        return False
    at = context.pick(group)
    step, least = _step(context, parent, choices, at), choices[at]
    is_all = context.random() < 0.5
    for each in group:
        if is_all or (choices[each] >= least if step > 0 else choices[each] <= least):
            choices[each] += step
    return True


def rescale(context: MutationContext, parent: Parent, choices: list[Any]) -> bool:
    """Keeps their order and their equalities, at even steps from one of them."""
    if len(group := _group(context, parent)) < 2:
        return False
    at = context.pick(group)
    ranks = {value: rank for rank, value in enumerate(sorted({choices[each] for each in group}))}
    first = context.pick((0, choices[at], choices[at] + _step(context, parent, choices, at)))
    step = context.pick((1, 1, 2, 10, abs(_step(context, parent, choices, at))))
    for each in group:
        choices[each] = first + step * ranks[choices[each]]
    return True


def sort(context: MutationContext, parent: Parent, choices: list[Any]) -> bool:
    group = _group(context, parent)
    values = sorted((choices[at] for at in group), reverse=context.random() < 0.25)
    for at, value in zip(group, values, strict=True):
        choices[at] = value
    return len(group) > 1


def swap(context: MutationContext, parent: Parent, choices: list[Any]) -> bool:
    if not (group := _group(context, parent)):
        return False
    one, other = context.pick(group), context.pick(group)
    choices[one], choices[other] = choices[other], choices[one]
    return one != other


def split(context: MutationContext, parent: Parent, choices: list[Any]) -> bool:
    """Two elements for one, with the same sum."""
    if not (span := collection_of(context, parent, grows=1, holds=1)):
        return False
    start, end = element_of(context, span)
    if not (numbers := within(parent.numbers, start, end)):
        return False
    at, copy = context.pick(numbers), choices[start:end]
    copy[at - start] = type(choices[at])(choices[at] * context.random())
    choices[at] -= copy[at - start]
    choices[end:end] = copy
    return True


def copy_shifted(context: MutationContext, parent: Parent, choices: list[Any]) -> bool:
    """A run of elements once more, under other numbers: a second part of the same shape."""
    if not (span := collection_of(context, parent, grows=2, holds=2)):
        return False
    start, end = context.pick((span.cuts[0], context.pick(span.cuts[:-1]))), span.cuts[-1]
    if not (values := [choices[at] for at in within(parent.numbers, start, end)]):
        return False
    step, copy = max(values) - min(values) + context.pick((0, 1)), choices[start:end]
    kept = context.pick(values) if context.random() < 0.4 else None
    for at in within(parent.numbers, start, end):
        copy[at - start] += step * (choices[at] != kept)
    choices[end:end] = copy
    return True


def extrapolate(context: MutationContext, parent: Parent, choices: list[Any]) -> bool:
    """Go on as the last elements do, which keeps a list sorted and its elements apart."""
    if not (span := collection_of(context, parent, grows=1, holds=1)):
        return False
    count = int(2 ** (3.5 * context.random() ** 2))
    choices[span.cuts[-1] : span.cuts[-1]] = continuation(context, parent, span.cuts, count)
    return True


def continuation(
    context: MutationContext, parent: Parent, cuts: list[int], count: int
) -> list[Choice]:
    choices: list[Any] = parent.choices
    last, before = within(parent.numbers, *cuts[-2:]), within(parent.numbers, *cuts[-3:][:2])
    if len(cuts) > 2 and len(last) == len(before) and context.random() < 0.6:
        steps = [choices[new] - choices[old] for new, old in zip(last, before, strict=True)]
    else:
        values = [choices[at] for at in last] or [0]
        steps = [max(values) - min(values) + context.pick((1, 1, 2, 10))] * len(last)
    element, added = choices[cuts[-2] : cuts[-1]], []
    texts = within(parent.texts, *cuts[-2:])[:1] if context.random() < 0.7 else []
    for number in range(count):
        for at, step in zip(last, steps, strict=True):
            element[at - cuts[-2]] += step
        for at in texts:
            element[at - cuts[-2]] = f"{len(cuts) + number}{as_text(choices[at])}"
        added += element
    return added


OPERATORS: tuple[Operator, ...] = (
    *(
        transfer,
        transfer,
        shift,
        shift,
        rescale,
        sort,
        swap,
        swap,
        split,
        copy_shifted,
        copy_shifted,
        extrapolate,
    ),
)
