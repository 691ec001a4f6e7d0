"""Operators that leave every choice where it is, so that any number of them can be stacked."""

from bisect import bisect_left

from fuzzbridge.choices.domains import as_text
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent


def change_leaf(context: MutationContext, parent: Parent, choices: list[Choice]) -> None:
    at = parent.leaves[int(context.random() * len(parent.leaves))]
    choices[at] = context.change(choices[at], parent.domains[at])


def copy_leaf(context: MutationContext, parent: Parent, choices: list[Choice]) -> None:
    """Make one leaf equal to another, or nearly so. A number may become another's text."""
    source, at = context.pick(parent.leaves), context.pick(parent.leaves)
    if context.random() < 0.7 and len(peers := context.pick((parent.numbers, parent.texts))) > 1:
        source, at = context.pick(peers), context.pick(peers)
    domain = parent.domains[at]
    assert domain is not None
    choices[at] = domain.bend(choices[source])
    if source == at or context.random() < 0.3:
        choices[at] = context.change(choices[at], domain)


def borrow_leaves(context: MutationContext, parent: Parent, choices: list[Choice]) -> None:
    """Take some of what another input has in the same places."""
    donor, random = context.pick(context.donors or [parent]), context.random
    theirs, ours, share = donor.domains, parent.domains, random()
    for at in parent.leaves[:16]:
        if at < len(theirs) and theirs[at] is ours[at] and random() < share:
            choices[at] = donor.choices[at]
    if choices == parent.choices:
        change_leaf(context, parent, choices)


def redraw_leaves(context: MutationContext, parent: Parent, choices: list[Choice]) -> None:
    """The same shape with other values, which is quicker than drawing a whole input."""
    start = int(context.random() * len(parent.leaves)) if len(parent.leaves) > 8 else 0
    for at in parent.leaves[start : start + 8]:
        if context.random() < 0.8:
            choices[at] = context.fresh.choice(parent.domains[at])  # type: ignore[arg-type]


def change_equal_leaves(context: MutationContext, parent: Parent, choices: list[Choice]) -> None:
    """Change a value wherever it stands, which keeps what depends on their being equal."""
    at = context.pick(parent.leaves)
    old, new = choices[at], context.change(choices[at], parent.domains[at])
    # Indexes that happen to be equal have nothing to do with each other, or with numbers.
    peers = parent.numbers if at in parent.numbers else parent.texts if at in parent.texts else [at]
    for other in peers:
        if type(choices[other]) is type(old) and choices[other] == old:
            choices[other] = new


def within(positions: list[int], start: int, end: int) -> list[int]:
    return positions[bisect_left(positions, start) : bisect_left(positions, end)]


def move_boundary(
    context: MutationContext, parent: Parent, choices: list[Choice], texts: list[int]
) -> None:
    """Cut two neighbouring texts at another place, as a careless join or split would."""
    index = int(context.random() * (len(texts) - 1))
    left, right = texts[index], texts[index + 1]
    first, second = as_text(choices[left]), as_text(choices[right])
    joined = first + second
    at = int(context.random() * len(joined))
    if context.random() < 0.25:
        choices[left], choices[right] = joined[:at], joined[at:]
    else:
        # The character at the cut is taken for the separator that stood between them.
        joined = first + joined[at : at + 1] + second
        at += at >= len(first)
        choices[left], choices[right] = joined[:at], joined[at + 1 :]
