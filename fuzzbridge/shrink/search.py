"""The best record so far, and the one door through which passes try to better it."""

import marshal
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias, TypeVar

from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.shrink.order import sort_key

Attempt: TypeAlias = Callable[[list[Choice]], Record | None]
Pass: TypeAlias = Callable[["Search"], None]
_Item = TypeVar("_Item")

_WORK = 500_000
"""The choices that a pass may go through without a gain, which keeps long records affordable."""


class _GiveUp(Exception):
    """Ends the current pass."""


class Search:
    def __init__(
        self,
        start: Record,
        attempt: Attempt,
        on_gain: Callable[[Record], None],
        *,
        patience: int,
        budget: float,
    ) -> None:
        """A pass ends after `patience` misses in a row, and all do after `budget` attempts."""
        self.best = start
        self._key = sort_key(start)
        self._attempt, self._on_gain = attempt, on_gain
        self._patience, self._budget = patience, budget
        self._misses = self._work = 0
        self._tried = {_fingerprint(start.choices)}

    def run(self, passes: Iterable[Pass]) -> None:
        for shrink_pass in passes:
            self._misses = self._work = 0
            with suppress(_GiveUp):
                shrink_pass(self)

    def consider(self, candidate: list[Choice]) -> bool:
        """Whether the candidate shows the bug and is simpler. If so it is now the best."""
        self._spend(len(candidate))
        if (fingerprint := _fingerprint(candidate)) in self._tried:
            return False
        if self._misses >= self._patience or self._budget <= 0:
            raise _GiveUp
        self._tried.add(fingerprint)
        self._budget -= 1
        record = self._attempt(candidate)
        if record is None or not (key := sort_key(record)) < self._key:
            self._misses += 1
            return False
        self.best, self._key = record, key
        self._misses = self._work = 0
        self._tried.add(_fingerprint(record.choices))
        self._on_gain(record)
        return True

    def first(self, candidates: Iterable[list[Choice]]) -> bool:
        return any(map(self.consider, candidates))

    def change(self, record: Record, changes: Mapping[int, Choice]) -> bool:
        return self.consider(changed(record, changes))

    def each(self, find: Callable[[Record], Sequence[_Item]]) -> Iterator[tuple[Record, _Item]]:
        """Walk through what `find` sees in the best record, looking again after each gain."""
        record, at = self.best, 0
        items = find(record)
        while at < len(items):
            self._spend(len(record.choices))
            yield record, items[at]
            at += 1
            if self.best is not record:
                count, record = len(items), self.best
                items = find(record)
                # If items went, another has moved into this place.
                at -= len(items) < count

    def _spend(self, choices: int) -> None:
        self._work += choices
        if self._work > _WORK:
            raise _GiveUp


def changed(record: Record, changes: Mapping[int, Choice]) -> list[Choice]:
    choices = record.choices.copy()
    for at, choice in changes.items():
        choices[at] = choice
    return choices


def spliced(choices: list[Choice], *edits: tuple[int, int, Sequence[Choice]]) -> list[Choice]:
    """Put new choices between each start and end. The stretches must not overlap."""
    result = choices.copy()
    for start, end, new in sorted(edits, key=lambda edit: edit[:2], reverse=True):
        result[start:end] = new
    return result


def _fingerprint(choices: list[Choice]) -> int:
    # Unlike ==, this tells True from 1 and 1.0, and finds a NaN equal to itself. From version 3
    # on, the bytes would also depend on which objects are shared.
    return hash(marshal.dumps(choices, 2))
