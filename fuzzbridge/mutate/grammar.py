"""Splices and nests the pieces of a text that a parser read as units."""

import re
from itertools import islice
from typing import Any

from fuzzbridge.choices.domains import as_text
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent

_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_CLOSING = dict(zip("([{<", ")]}>", strict=True))
_LONGEST = 400


def units_of(text: str) -> set[tuple[int, int]]:
    """The ranges of its tokens, and of what stands in brackets, with them and without."""
    units = {match.span() for match in islice(_TOKEN.finditer(text), _LONGEST)}
    opened: list[int] = []
    for place, character in enumerate(text[:_LONGEST]):
        if character in _CLOSING:
            opened.append(place)
        elif opened and character == _CLOSING[text[opened[-1]]]:
            units |= {(opened[-1] + 1, place), (opened.pop(), place + 1)}
    return units


class Reading:
    """One text of an input, and the places at which it falls apart."""

    def __init__(self, parent: Parent, at: int) -> None:
        self.parent, self.at = parent, at
        text = self.text = as_text(parent.choices[at])
        self.units = units_of(text)
        for _, _, left, right, position, _ in parent.comparisons:
            for operand in (left, right):
                if type(operand) in (str, bytes) and (piece := as_text(operand)) in text:
                    start = text.rfind(piece) if text.endswith(piece) else text.find(piece)
                    self.units.add((min(start + position, len(text)), start + len(piece)))
        self.ranges = sorted(self.units)
        self.cuts = sorted({0, len(text), *(cut for unit in self.units for cut in unit)})

    def span(self, context: MutationContext) -> tuple[int, int]:
        roll = context.random()
        if roll < 0.55 and self.ranges:
            return context.pick(self.ranges)
        start, end = sorted((context.pick(self.cuts), context.pick(self.cuts)))
        return (context.pick((start, end)),) * 2 if roll > 0.8 else (start, end)

    def piece(self, context: MutationContext) -> str:
        start, end = (0, len(self.text)) if context.random() < 0.45 else self.span(context)
        return self.text[start:end]

    def with_text(self, text: str) -> list[Choice]:
        choices: list[Any] = self.parent.choices.copy()
        choices[self.at] = text
        return choices


def splice(context: MutationContext, reading: Reading, other: Reading) -> list[Choice]:
    """Put a piece of the other text in the place of a unit, or wrap the unit as that text would."""
    text, (start, end), roll = reading.text, reading.span(context), context.random()
    if roll < 0.55:
        new = other.piece(context)
    elif roll < 0.75:
        hole = other.span(context)
        new = other.text[: hole[0]] + text[start:end] + other.text[hole[1] :]
    elif roll < 0.85:
        # The whole text in the place of one of its own units, again and again.
        times = int(2 ** (3 * context.random() ** 2))
        new = text[:start] * times + text[start:end] + text[end:] * times
    else:
        words = context.fresh.dictionary.words or [""]
        new = context.pick(("", " ", "\n", context.pick(words))) + other.piece(context)
        start = end = len(text)
    head, tail = text[:start], text[end:]
    if context.random() < 0.7:
        # Two words must not run together.
        head += " " * (head[-1:].isalnum() and new[:1].isalnum())
        new += " " * ((head + new)[-1:].isalnum() and tail[:1].isalnum())
    return reading.with_text(head + new + tail)
