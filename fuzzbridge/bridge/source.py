"""Where decoders get their choices: a quick replay, or one that records and can invent.

A choice of the wrong type is mended so that later draws fall back into step. Collections are
marked out by booleans, so a boolean draw skips ahead to the next boolean, and no other draw
uses one up.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from fuzzbridge import limits
from fuzzbridge.choices.domains import Booleans, Domain, Floats, Integers, Texts
from fuzzbridge.choices.record import Draw, Record, Rejected, Series, Span
from fuzzbridge.choices.tape import Choice


class Replay:
    """Hands out the given choices, and keeps no account of them."""

    def __init__(self) -> None:
        self.unread: list[Any] = []
        """Last choice first, because popping from the end is the quickest read there is."""
        self.missing = 0

    def load(self, choices: Sequence[Choice]) -> None:
        self.unread[:] = choices[::-1]
        self.missing = 0

    def read(self, domain: Domain) -> Any:
        if not self.unread:
            return self._past_the_end(domain)
        choice = self.unread.pop()
        return choice if domain.allows(choice) else self._mend(choice, domain)

    def read_incidental(self, domain: Domain) -> Any:
        """Read a choice that is not worth inventing or mutating."""
        return self.read(domain)

    def force(self, choice: Any) -> Any:
        unread = self.unread
        if unread and (type(unread[-1]) is bool) == (type(choice) is bool):
            unread.pop()
        return choice

    def leaf(self, domain: Domain) -> Draw:
        if isinstance(domain, Integers):
            return self._integer_leaf(domain)
        unread, pop, allows, read = self.unread, self.unread.pop, domain.allows, self.read
        if isinstance(domain, Texts) and domain.alphabet.has_ascii:
            shortest, longest, known = domain.shortest, domain.longest, domain.alphabet.known

            def draw_text() -> Any:
                if unread:
                    text = unread[-1]
                    fits = type(text) is str and shortest <= len(text) <= longest
                    if fits and (text.isascii() or known.issuperset(text)):
                        return pop()
                return read(domain)

            return draw_text
        if isinstance(domain, Booleans) and 0 < domain.chance < 1:
            return lambda: pop() if unread and type(unread[-1]) is bool else read(domain)
        if isinstance(domain, Floats):
            low, high, smallest = domain.low, domain.high, domain.smallest

            def draw_float() -> Any:
                if unread:
                    real = unread[-1]
                    if type(real) is float and low <= real <= high and abs(real) >= smallest:
                        return pop()
                return read(domain)

            return draw_float
        return lambda: pop() if unread and allows(unread[-1]) else read(domain)

    def _integer_leaf(self, domain: Integers) -> Draw:
        unread, low, high = self.unread, domain.low, domain.high

        def draw_integer() -> Any:
            if not unread:
                return self._past_the_end(domain)
            choice = unread.pop()
            if (
                type(choice) is int
                and (low is None or low <= choice)
                and (high is None or choice <= high)
            ):
                return choice
            return self._mend(choice, domain)

        return draw_integer

    def more(self, series: Series) -> Callable[[float], bool]:
        """Make the function that says, given a count of elements, whether another follows."""
        unread, fewest, most, marker = self.unread, series.fewest, series.most, series.marker
        if fewest == most:
            return lambda count: count < fewest
        ceiling = most if most < math.inf else 2**29

        def another(count: float) -> bool:
            if fewest <= count < ceiling:
                while unread:
                    choice = unread.pop()
                    if choice is marker:
                        return True
                    if type(choice) is bool:
                        break
                return False
            self.force(marker)
            return count < fewest

        return another

    def elements(self, series: Series, element: Draw) -> Draw:
        """Make the function that draws a list."""
        more, unread, most = self.more(series), self.unread, series.most
        has_markers = type(self) is Replay and series.fewest < most

        def draw() -> list[Any]:
            items: list[Any] = []
            # The usual case, without a call for each marker.
            while has_markers and unread and unread[-1] is True and len(items) < most:
                unread.pop()
                items.append(element())
            while more(len(items)):
                items.append(element())
            return items

        return draw

    def span(
        self, kind: Hashable, draw: Draw, parts: Sequence[Draw] = (), *, portable: bool = True
    ) -> Draw:
        """Group what `draw` reads. A portable span can be drawn outside its test."""
        return draw

    def discard(self) -> None:
        """Note that the value of the span that has just closed is thrown away."""

    def cut(self, series: Series) -> None:
        """Note that a collection's marker comes next."""

    def _mend(self, choice: Choice, domain: Domain) -> Choice:
        if isinstance(domain, Booleans):
            while type(choice) is not bool and self.unread:
                choice = self.unread.pop()
            return domain.bend(choice) if type(choice) is bool else domain.simplest
        if type(choice) is bool:
            self.unread.append(choice)
            return self._past_the_end(domain)
        return domain.bend(choice)

    def _past_the_end(self, domain: Domain) -> Choice:
        self.missing += 1
        if self.missing > limits.INPUT_BYTES:
            raise Rejected
        return domain.simplest


class Recorder(Replay):
    """Also keeps a record. Given `invent`, it goes on past the end with what that returns."""

    def __init__(self) -> None:
        super().__init__()
        self.record = Record()
        self.invent: Callable[[Domain], Choice] | None = None
        self.journal: Callable[[Choice], None] | None = None
        """Hears of each choice at once, in case the process does not survive the test."""
        self._open: list[Span] = []
        self._closed = Span(0, 0)

    def load(self, choices: Sequence[Choice]) -> None:
        super().load(choices)
        self.record = Record()
        self._open = [Span(0, 0)]

    def read(self, domain: Domain) -> Any:
        return self._keep(self._choose(domain), domain)

    def read_incidental(self, domain: Domain) -> Any:
        return self._keep(super().read(domain), None)

    def force(self, choice: Any) -> Any:
        return self._keep(super().force(choice), None)

    def leaf(self, domain: Domain) -> Draw:
        def draw() -> Any:
            return self._keep(self._choose(domain), domain)

        return _labelled(draw, hash(type(domain)))

    def more(self, series: Series) -> Callable[[float], bool]:
        marker, fewest, most = series.marker, series.fewest, series.most
        free = Booleans(series.chance if marker else 1 - series.chance, fallback=not marker)

        def another(count: float) -> bool:
            self.cut(series)
            if fewest == most:
                return count < fewest
            if fewest <= count < most:
                return self._keep(self._choose(free), None) is marker
            return self.force((count < fewest) == marker) is marker

        return another

    def span(
        self, kind: Hashable, draw: Draw, parts: Sequence[Draw] = (), *, portable: bool = True
    ) -> Draw:
        label = hash((kind, *[getattr(part, "label", 0) for part in parts]))

        def draw_in_span() -> Any:
            record, enclosing = self.record, self._open
            span = Span(label, len(record.choices), 0, draw_in_span if portable else None)
            record.spans.append(span)
            enclosing.append(span)
            try:
                return draw()
            finally:
                span.end = len(record.choices)
                self._closed = enclosing.pop()

        return _labelled(draw_in_span, label)

    def discard(self) -> None:
        self._closed.discarded = True

    def cut(self, series: Series) -> None:
        span = self._open[-1]
        span.series = series
        span.cuts.append(len(self.record.choices))

    def _choose(self, domain: Domain) -> Any:
        if self.invent is not None and not self.unread:
            return self.invent(domain)
        return Replay.read(self, domain)

    def _keep(self, choice: Choice, domain: Domain | None) -> Any:
        record = self.record
        record.choices.append(choice)
        record.domains.append(domain)
        if len(record.choices) > limits.INPUT_BYTES:
            raise Rejected
        if self.journal is not None:
            self.journal(choice)
        return choice


def _labelled(draw: Draw, label: int) -> Draw:
    draw.label = label  # type: ignore[attr-defined]
    return draw
