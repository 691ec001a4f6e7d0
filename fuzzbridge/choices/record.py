"""What one execution drew: its choices, their domains, and the spans that group them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

from fuzzbridge.choices.domains import Domain, Integers
from fuzzbridge.choices.tape import Choice

Draw: TypeAlias = Callable[[], Any]


class Rejected(BaseException):
    """The choices make no value: a filter, the depth cap or the size limit refused them.

    Its argument, if it has one, is the filter's condition.
    """


@dataclass(slots=True, eq=False)
class Series:
    """How a collection spells its elements."""

    fewest: int = 0
    most: float = float("inf")
    chance: float = 0.8
    """Of one more element, when generating."""
    marker: bool = True
    """The choice that stands before each element; its opposite ends the collection."""
    element: Draw | None = None
    """Draws one element, without its marker, if that can be done out of context."""


@dataclass(slots=True, eq=False)
class Span:
    """The choices from `start` up to `end`, which made one value."""

    label: int
    """Equal for spans that can stand in for one another. Valid in one process only."""
    start: int
    end: int = 0
    draw: Draw | None = None
    """Draws another such value, if that can be done out of context."""
    series: Series | None = None
    cuts: list[int] = field(default_factory=list)
    """In a collection, element k with its marker lies between cuts k and k + 1."""
    discarded: bool = False
    """Whether the value was thrown away and drawn again."""


@dataclass(slots=True, eq=False)
class Record:
    choices: list[Choice] = field(default_factory=list)
    """Hypothesis's own sequence, forced choices included."""
    domains: list[Domain | None] = field(default_factory=list)
    """None where a choice is forced, or only marks out a collection."""
    spans: list[Span] = field(default_factory=list)
    """Outer before inner, earlier before later."""

    def without_discards(self) -> list[Choice]:
        """The choices less the draws that were thrown away. Usually they make the same value."""
        kept: list[Choice] = []
        at = 0
        for span in self.spans:
            if span.discarded and span.start >= at:
                kept += self.choices[at : span.start]
                at = span.end
        return kept + self.choices[at:]

    def without_closures(self) -> "Record":
        """A copy that can be pickled, and is all that shrinking needs."""
        spans = [
            replace(span, draw=None, series=span.series and replace(span.series, element=None))
            for span in self.spans
        ]
        domains = [replace(d, elements=()) if isinstance(d, Integers) else d for d in self.domains]
        return Record(self.choices, domains, spans)

    @classmethod
    def bare(cls, choices: list[Choice]) -> "Record":
        """For choices of which nothing else is known."""
        return cls(choices, [None] * len(choices))
