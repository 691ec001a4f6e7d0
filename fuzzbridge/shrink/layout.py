"""Finds the parts of a record that passes work on."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from fuzzbridge.choices.record import Record, Span
from fuzzbridge.choices.tape import Choice
from fuzzbridge.shrink.order import domain_at

_Item = TypeVar("_Item")
_PAIRS = 600


@dataclass(slots=True)
class Collection:
    """A list, a dictionary or the steps of a state machine."""

    record: Record
    cuts: list[int]
    is_fixed: bool = False
    """Whether its length was settled before it was drawn."""

    @property
    def bounds(self) -> list[tuple[int, int]]:
        return list(pairwise(self.cuts))

    @property
    def elements(self) -> list[list[Choice]]:
        elements = [self.record.choices[start:end] for start, end in self.bounds]
        del elements[0][1 : 1 + len(self._preamble)]
        return elements

    def holding(
        self, elements: Iterable[list[Choice]], around: list[Choice] | None = None
    ) -> list[Choice]:
        """All the choices, with these elements instead of its own."""
        around = around or self.record.choices
        body = [choice for element in elements for choice in element]
        rest = body + around[self.cuts[-1] :]
        return around[: self.cuts[0]] + rest[:1] + self._preamble + rest[1:]

    @property
    def _preamble(self) -> list[Choice]:
        """A state machine draws one setting after its first marker, whichever step is first."""
        record, at = self.record, self.cuts[0] + 1
        is_setting = (
            at < self.cuts[1] and type(record.choices[at]) is int and not is_free(record, at)
        )
        return record.choices[at : at + is_setting]


def collections(record: Record) -> list[Collection]:
    """Those with elements, outer first. Without spans, each boolean is taken for a marker."""
    if not record.spans:
        markers = [at for at, choice in enumerate(record.choices) if type(choice) is bool]
        return [Collection(record, markers)] if markers[1:] else []
    return [
        Collection(record, span.cuts, span.series.fewest == span.series.most)
        for span in record.spans
        if span.series and span.cuts[1:]
    ]


def is_free(record: Record, at: int) -> bool:
    return not record.spans or record.domains[at] is not None


def is_branch(record: Record, at: int) -> bool:
    return role_at(record, at) == "branch"


def role_at(record: Record, at: int) -> str | None:
    """What a free integer is for; None for any other choice."""
    is_integer = type(record.choices[at]) is int and is_free(record, at)
    return domain_at(record, at).role if is_integer else None


def leaves(record: Record, *kinds: type) -> list[int]:
    """Where the free choices of these types are, branches aside."""
    return [
        at
        for at, choice in enumerate(record.choices)
        if type(choice) in kinds and is_free(record, at) and not is_branch(record, at)
    ]


def numbers(record: Record) -> list[int]:
    return [at for at in range(len(record.choices)) if role_at(record, at) == "number"]


def filled_spans(record: Record) -> list[Span]:
    return [span for span in record.spans if span.start < span.end]


def grouped(items: Iterable[_Item], key: Callable[[_Item], Hashable]) -> list[list[_Item]]:
    """The groups of two or more items with one key."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return [group for group in groups.values() if group[1:]]


def pairs(items: Sequence[_Item]) -> list[tuple[_Item, _Item]]:
    """Every pair of a few items; of many, only those that lie close together."""
    reach = max(_PAIRS // max(len(items), 1), 1)
    return [(a, b) for at, a in enumerate(items) for b in items[at + 1 : at + 1 + reach]]
