"""An input, laid out so that operators find what they need at once."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any

from fuzzbridge.choices.domains import Binaries, Domain, Floats, Integers, Texts
from fuzzbridge.choices.moment import YEAR, Moment
from fuzzbridge.choices.record import Record, Span
from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.mutate.decodings import decodings_of

_start = attrgetter("start")


class Parent:
    __slots__ = (
        "by_label",
        "choices",
        "collections",
        "comparisons",
        "decodings",
        "domains",
        "hits",
        "leaves",
        "moments",
        "numbers",
        "samples",
        "spans",
        "texts",
    )

    def __init__(
        self,
        record: Record,
        comparisons: Sequence[Comparison] = (),
        calls: Iterable[tuple[Any, ...]] = (),
        hits: int = 0,
    ) -> None:
        self.choices = record.choices
        self.domains: list[Domain | None] = record.domains
        self.comparisons = comparisons
        self.hits = hits
        """How many of its comparisons were met."""
        self.decodings = decodings_of(calls)
        self.leaves: list[int] = []
        """Where a choice can change without changing the meaning of the next."""
        self.numbers: list[int] = []
        self.texts: list[int] = []
        self.samples: list[int] = []
        self.moments: list[Moment] = []
        for at, domain in enumerate(record.domains):
            kind = type(domain)
            if kind is Texts or kind is Binaries:
                self.texts.append(at)
            elif isinstance(domain, Integers):
                if domain.role == "branch" or domain.low == domain.high is not None:
                    continue
                if domain.role == "number":
                    self.numbers.append(at)
                    if domain.towards == YEAR:
                        self.moments.append(Moment.starting(at, record.domains))
                elif type(domain.elements) is tuple and domain.elements:
                    self.samples.append(at)
            elif kind is Floats:
                self.numbers.append(at)
            elif domain is None:
                continue
            self.leaves.append(at)
        self.spans: list[Span] = []
        self.collections: list[Span] = []
        self.by_label: dict[int, list[Span]] = {}
        for span in record.spans:
            if span.cuts:
                self.collections.append(span)
            if span.end > span.start:
                self.by_label.setdefault(span.label, []).append(span)
                if span.draw is not None:
                    self.spans.append(span)

    def elements(self, start: int, end: int, mutant: list[Choice] | None = None) -> list[Choice]:
        """The choices of a run of elements, fit to stand elsewhere in their collection."""
        run = (mutant or self.choices)[start:end]
        if run[1:] and run[0] is False and type(run[1]) is int and self.domains[start + 1] is None:
            # Only a machine's first step draws how often rules are switched off.
            del run[1]
        return run

    def spans_within(self, start: int, end: int) -> list[Span]:
        spans = self.spans
        inside = spans[bisect_left(spans, start, key=_start) : bisect_left(spans, end, key=_start)]
        return [span for span in inside if span.end <= end]
