"""Proposes a smaller input at random."""

from collections.abc import Callable
from typing import Any

from fuzzbridge.choices.domains import as_text
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.grammar import units_of


def smaller(context: MutationContext, record: Record, misses: int = 0) -> list[Choice] | None:
    """With a run of elements or characters left out, a shorter one after each miss.

    None if there is nothing to leave out.
    """
    choices = record.without_discards()
    if len(choices) < len(record.choices) and context.random() < 0.7:
        return choices
    choices = record.choices.copy()
    collections = [span.cuts for span in record.spans if len(span.cuts) > 2]
    texts = [at for at, c in enumerate(choices) if isinstance(c, str | bytes) and len(c) > 2]
    if collections and (not texts or context.random() < 0.8):
        cuts = max(collections, key=lambda cuts: (cuts[-1] - cuts[0]) * context.random())
        start, end = _range(context, len(cuts) - 1, misses)
        del choices[cuts[start] : cuts[end]]
    elif texts:
        at = context.pick(texts)
        text: Any = choices[at]
        start, end = _range(context, len(text), misses)
        if context.random() < 0.6:
            start, end = _balanced(context, as_text(text))
        choices[at] = text[:start] + text[end:]
    else:
        return None
    return choices


def beginnings(record: Record) -> tuple[int, Callable[[int], list[Choice]]]:
    """The size of the longest collection or text, and a way to keep only so much of it."""
    choices: list[Any] = record.choices
    cuts = max((span.cuts for span in record.spans), key=len, default=[])
    sizes = [len(choice) if type(choice) in (str, bytes) else 0 for choice in choices]
    if len(cuts) > max(sizes, default=0):
        return len(cuts) - 1, lambda count: choices[: cuts[count]] + choices[cuts[-1] :]
    at = sizes.index(max(sizes)) if sizes else 0
    return max(sizes, default=0), lambda n: [*choices[:at], choices[at][:n], *choices[at + 1 :]]


def _balanced(context: MutationContext, text: str) -> tuple[int, int]:
    """A run of whole units, which a parser may do without."""
    ends = dict(sorted(units_of(text)))
    start = end = context.pick(list(ends))
    for _ in range(1 + int(context.random() ** 2 * 8)):
        if end > start and text[end : end + 1] in ")]}":
            break
        end = ends.get(end, end)
    return start, end


def _range(context: MutationContext, size: int, misses: int) -> tuple[int, int]:
    length, roll = 1 + int(context.random() * size / (2 + misses)), context.random()
    start = (
        size - length
        if roll < 0.3
        else 0
        if roll < 0.5
        else int(context.random() * (size - length))
    )
    return start, start + length
