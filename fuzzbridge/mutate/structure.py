"""Operators on spans and elements. They move choices, so only one applies, and last.

Each says whether it found something to do.
"""

from collections.abc import Callable
from typing import Any

from fuzzbridge.choices.domains import Booleans, Domain, Integers, as_text
from fuzzbridge.choices.record import Series, Span
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.leaves import move_boundary, within
from fuzzbridge.mutate.parent import Parent

Operator = Callable[[MutationContext, Parent, list[Choice]], bool]


def inventor_for(context: MutationContext, parent: Parent) -> Callable[[Domain], Choice]:
    """Half of them prefer values that the input has: the nodes of a graph, the keys of a table."""
    invent = context.fresh.inventor(10 if context.random() < 0.9 else 60)
    if context.random() < 0.5:
        return invent

    def reuse(domain: Domain) -> Choice:
        choice = invent(domain)
        peers = parent.texts if type(choice) in (str, bytes) else parent.numbers
        if peers and context.random() < 0.7:
            at = context.pick(peers)
            return parent.choices[at] if parent.domains[at] is domain else choice
        return choice

    return reuse


def collection_of(
    context: MutationContext, parent: Parent, *, grows: int, holds: int
) -> Span | None:
    """A collection of at least `holds` elements that has room for the change in size."""
    spans = parent.collections
    for _ in spans[:3]:
        span = spans[int(context.random() * len(spans))]
        series, size = span.series, len(span.cuts) - 1
        if series and size >= holds and series.fewest <= size + grows <= series.most:
            return span
    return None


def element_of(context: MutationContext, span: Span) -> tuple[int, int]:
    index = int(context.random() * (len(span.cuts) - 1))
    return span.cuts[index], span.cuts[index + 1]


def _gap(context: MutationContext, span: Span) -> int:
    return span.cuts[-1] if context.random() < 0.3 else context.pick(span.cuts)


def regenerate(context: MutationContext, parent: Parent, choices: list[Choice]) -> bool:
    if not parent.spans:
        return False
    span = context.pick(parent.spans)
    fragment = _regenerated(context, parent, span)
    if fragment is not None:
        choices[span.start : span.end] = fragment
    return fragment is not None


def _regenerated(context: MutationContext, parent: Parent, span: Span) -> list[Choice] | None:
    assert span.draw is not None
    invent = inventor_for(context, parent)
    kept = [parent.choices[at] for at in within(parent.leaves, span.start, span.end)[:8]]
    if not kept or context.random() < 0.6:
        return context.generate(span.draw, invent)

    def reuse(domain: Domain) -> Choice:
        """Another shape around the same leaves, such as a number's text for the number."""
        steers = type(domain) is Booleans or (type(domain) is Integers and domain.role != "number")
        return invent(domain) if steers or not kept else domain.bend(kept.pop(0))

    return context.generate(span.draw, reuse)


def graft(context: MutationContext, parent: Parent, choices: list[Choice]) -> bool:
    """Put in a span's place one of the same label, from this input or another."""
    if not parent.spans:
        return False
    span = context.pick(parent.spans)
    donor = context.pick(context.donors) if context.donors and context.random() < 0.4 else parent
    if span.label not in donor.by_label:
        return False
    other = context.pick(donor.by_label[span.label])
    if other is span:
        return False
    choices[span.start : span.end] = donor.choices[other.start : other.end]
    return True


def wrap(context: MutationContext, parent: Parent, choices: list[Choice]) -> bool:
    """Put a new node of a tree above a subtree, which becomes one of its children, or each."""
    if not parent.spans:
        return False
    # Most spans are leaves, and the root comes first.
    span = context.pick(parent.spans[:4] if context.random() < 0.3 else parent.spans)
    donor = context.pick(context.donors) if context.donors and context.random() < 0.7 else parent
    nodes = donor.by_label.get(span.label, ())
    at = int(context.random() * (len(nodes) - 1))
    if len(nodes) < 2 or nodes[at + 1].start >= (node := nodes[at]).end:
        return graft(context, parent, choices)
    subtree, children = choices[span.start : span.end], [nodes[at + 1]]
    for other in nodes[at + 2 : at + 32]:
        children += [other] * (children[-1].end <= other.start < node.end)
    new = donor.choices[node.start : node.end]
    if isinstance(domain := donor.domains[node.start], Integers) and domain.period:
        # On the highest level there is room for the subtree.
        new[0] += 16 * domain.period  # type: ignore[operator]
    for child in children[::-1] if context.random() < 0.4 else [context.pick(children)]:
        new[child.start - node.start : child.end - node.start] = subtree
    choices[span.start : span.end] = new
    return True


def delete_elements(context: MutationContext, parent: Parent, choices: list[Choice]) -> bool:
    if not (span := collection_of(context, parent, grows=-1, holds=1)):
        return False
    start, end = element_of(context, span)
    del choices[start : end if context.random() < 0.8 else max(end, context.pick(span.cuts))]
    return True


def insert_element(context: MutationContext, parent: Parent, choices: list[Choice]) -> bool:
    span = collection_of(context, parent, grows=1, holds=0)
    if not span or not (series := span.series) or not series.element:
        return False
    at = _gap(context, span)
    fragment = context.generate(series.element, inventor_for(context, parent))
    if fragment is not None:
        choices[at:at] = [series.marker, *fragment]
    return fragment is not None


def borrow_elements(context: MutationContext, parent: Parent, choices: list[Choice]) -> bool:
    """Insert an element or a run of them, from a like collection here or in another input."""
    if not (span := collection_of(context, parent, grows=1, holds=0)):
        return False
    donor = context.pick(context.donors) if context.donors and context.random() < 0.6 else parent
    other = context.pick(donor.by_label.get(span.label) or [span])
    if span.label not in donor.by_label or len(other.cuts) < 2:
        return False
    start, end = element_of(context, other)
    if context.random() < 0.35:
        end = max(end, context.pick(other.cuts))
    at = _gap(context, span)
    choices[at:at] = donor.elements(start, end)
    return _fits(span.series, len(span.cuts) + sum(start < cut < end for cut in other.cuts))


def _fits(series: Series | None, size: int) -> bool:
    return series is not None and size <= series.most


def move_element(context: MutationContext, parent: Parent, choices: list[Choice]) -> bool:
    if not (span := collection_of(context, parent, grows=0, holds=2)):
        return False
    (start, end), at = element_of(context, span), _gap(context, span)
    if at < start:
        choices[at:end] = choices[start:end] + choices[at:start]
    elif at > end:
        choices[start:at] = choices[end:at] + choices[start:end]
    return not start <= at <= end


def copy_and_vary(context: MutationContext, parent: Parent, choices: list[Choice]) -> bool:
    """Add an element that differs from another in one thing: what keys and caches confuse."""
    if not (span := collection_of(context, parent, grows=1, holds=1)):
        return False
    start, end = element_of(context, span)
    varied: list[Any] = choices[:end]
    roll = context.random()
    leaves, texts = within(parent.leaves, start, end), within(parent.texts, start, end)
    if roll < 0.3 and len(texts) > 1:
        move_boundary(context, parent, varied, texts)
    elif roll < 0.2 and len(numbers := within(parent.numbers, start, end)) > 1:
        # The next link of a chain starts where this one ends.
        at, other = context.pick(numbers), context.pick(numbers)
        varied[at], varied[other] = choices[other], choices[context.pick(parent.numbers)]
    elif roll > 0.75 and (unions := _unions_of_leaves(parent, start, end)):
        part = context.pick(unions)
        varied[part.start : part.end] = _retyped(context, parent, part) or ()
    elif roll < 0.6 and leaves:
        at = context.pick(leaves)
        varied[at] = context.change(varied[at], parent.domains[at])
    elif roll < 0.95 and (parts := parent.spans_within(start, end)):
        part = context.pick(parts)
        varied[part.start : part.end] = _regenerated(context, parent, part) or ()
    at = end if context.random() < 0.5 else _gap(context, span)
    if at == end and context.random() < 0.25 and _fits(span.series, len(span.cuts) + 1):
        # Twins with a near twin between them mislead code that looks only at neighbours.
        varied += choices[start:end]
    choices[at:at] = varied[start:]
    return True


def _unions_of_leaves(parent: Parent, start: int, end: int) -> list[Span]:
    spans, domains = parent.spans_within(start, end), parent.domains
    unions = (span for span in spans if getattr(domains[span.start], "role", "") == "branch")
    return [span for span in unions if within(parent.leaves, span.start + 1, span.start + 2)]


def _retyped(context: MutationContext, parent: Parent, union: Span) -> list[Choice] | None:
    """The same value in another branch: 1 becomes "1", 1.0 or True."""
    assert union.draw is not None
    kept: list[Any] = parent.choices[union.start : union.end]
    kept[0] += context.pick((1, -1, 1, -1, 2, -2))
    return context.generate(union.draw, lambda d: d.bend(kept.pop(0)) if kept else d.simplest)


def repeat_element(context: MutationContext, parent: Parent, choices: list[Choice]) -> bool:
    """Add many copies at once, the same, counting or varied: many bugs wait for some size."""
    if not (span := collection_of(context, parent, grows=2, holds=1)) or span.series is None:
        return False
    start, end = element_of(context, span)
    # Long runs are slow to execute, so they are rare.
    count = int(2 ** (1 + context.random() * (4.2 if context.random() < 0.98 else 9.2)))
    count = int(min(count, span.series.most + 1 - len(span.cuts), 2 + 4096 // (end - start + 1)))
    element: list[Any] = choices[start:end]
    leaves = within(parent.numbers, start, end) + within(parent.texts, start, end)
    if not leaves or context.random() < 0.15:
        choices[end:end] = element * count
        return True
    at, step = context.pick(leaves), context.pick((1, 1, -1, 0))
    first, domain, copies = element[at - start], parent.domains[at], []
    for number in range(1, count + 1):
        if not step:
            element[at - start] = context.change(first, domain)
        elif isinstance(first, str | bytes):
            element[at - start] = as_text(first) + str(number)
        else:
            element[at - start] = first + step * number
        copies += element
    choices[end:end] = copies
    return True


def repeat_run(context: MutationContext, parent: Parent, choices: list[Choice]) -> bool:
    """A few steps again and again, as a counter needs before it wraps round."""
    if not (span := collection_of(context, parent, grows=2, holds=2)):
        return False
    first = int(context.random() * (len(span.cuts) - 2))
    last = first + 2 + int(context.random() * min(len(span.cuts) - first - 2, 12))
    start, end = span.cuts[first], span.cuts[last]
    times = int(2 ** (context.random() * 3))
    leaves = within(parent.numbers, start, end) + within(parent.texts, start, end)
    varies = leaves and context.random() < 0.5
    for _ in range(times):
        varied = parent.choices[:end]
        for at in leaves if varies else ():
            if context.random() < 0.5:
                varied[at] = context.change(varied[at], parent.domains[at])
        choices[end:end] = parent.elements(start, end, varied)
    return _fits(span.series, len(span.cuts) - 1 + times * (last - first))


OPERATORS: tuple[Operator, ...] = (
    *[copy_and_vary] * 6,
    *[regenerate] * 3,
    *[graft] * 2,
    *[wrap] * 2,
    *[insert_element] * 2,
    *[borrow_elements] * 3,
    *[delete_elements] * 2,
    move_element,
    repeat_element,
    repeat_run,
)
