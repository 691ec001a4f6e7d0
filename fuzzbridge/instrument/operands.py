"""Collects what traced code notes, and pairs it up into comparisons."""

import builtins
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, repeat
from operator import contains, eq, is_
from types import MappingProxyType
from typing import Any, NamedTuple

from fuzzbridge.instrument import matching
from fuzzbridge.instrument.constants import Constants
from fuzzbridge.instrument.plain import SCALARS, fields_of, plain
from fuzzbridge.instrument.sites import KIND_BITS, NOTE, POSITION_BITS, Test, test_of

_LONGEST_LOG, _KEPT = 512, 128
_MOST_PER_SITE = 10
_MOST_OBJECTS = 32
_POSITIONS = (1 << POSITION_BITS) - 1
_KINDS, _FIRST_OTHER, _MATCH = (1 << KIND_BITS) - 1, int(Test.TRUTH), int(Test.MATCH)
_TESTS = list(Test)
_SAFE = {*SCALARS, bool, type(None), type}
"""Hashing these runs none of the user's code."""
_NUMBERS = {int, float}
_MAPPINGS = (dict, MappingProxyType)
_SEQUENCES = (list, tuple, str, bytes)

log: defaultdict[int, list[Any]] = defaultdict(list)
"""For each operand of each site, its first values and its last."""


def _note(number: int, operand: Any) -> Any:
    noted = log[number]
    noted.append(operand)
    if len(noted) > _LONGEST_LOG:
        del noted[_KEPT:-_KEPT]
    return operand


vars(builtins)[NOTE] = _note


class Comparison(NamedTuple):
    site: int
    test: Test
    """Up to REGEX, and never LOOKUP, which is turned round into IN."""
    left: Any
    """Numbers, text, and tuples of them. For EQUAL and IN, None stands for any other value."""
    right: Any
    """For IN, a tuple of members. For REGEX, `left` is the text and this is the pattern."""
    position: int = 0
    turn: int = 0
    """Its place among the site's comparisons."""


class Operands(NamedTuple):
    """The comparisons of one site, as columns."""

    site: int
    test: Test
    lefts: Sequence[Any]
    rights: Sequence[Any]
    positions: Sequence[Any]
    are_numbers: bool
    is_table: bool
    """Whether the lefts are keys of a table that the program holds."""
    hits: Sequence[Any]
    """The values that were equal, or were found."""

    def at(self, turn: int) -> Comparison:
        position = self.positions[turn] if turn < len(self.positions) else 0
        left, right = self.lefts[turn], self.rights[turn]
        return Comparison(
            self.site, self.test, left, right, position if type(position) is int else 0, turn
        )


class Trace:
    """What was noted since the last one. It holds the test's objects until `release`."""

    def __init__(self, constants: Constants) -> None:
        self._noted: dict[int, list[Any]] = log.copy()
        log.clear()
        self._constants, self._tables = constants, constants.tables
        self._read: dict[int, Operands | None] = {}
        self.sites: list[int] = []
        """Those that compare."""
        self._others: dict[int, list[tuple[int, list[Any]]]] = {}
        for number, column in list(self._noted.items()):
            if not number & _POSITIONS:
                site = number >> POSITION_BITS
                if (kind := site & _KINDS) >= _FIRST_OTHER:
                    self._others.setdefault(kind, []).append((site, column))
                elif kind == _MATCH:
                    self._spell_out(site)
                else:
                    self.sites.append(site)

    def release(self) -> None:
        self._noted, self._others = {}, {}

    def noted(self, test: Test) -> Sequence[tuple[int, list[Any]]]:
        """The sites of one of the kinds that compare nothing, with their first operands."""
        return self._others.get(test, ())

    def calls(self) -> Iterator[tuple[Any, ...]]:
        """The last callees of each site, with their arguments."""
        for site, callees in self.noted(Test.CALL):
            columns = filter(None, (self._column(site, position) for position in (1, 2, 3)))
            yield from list(zip(callees, *columns, strict=False))[-4:]

    def fingerprint(self, site: int) -> int | None:
        """Equal only if the operands are. None where that cannot be told quickly."""
        number = site << POSITION_BITS
        lefts, rights = self._noted.get(number, []), self._noted.get(number + 1, [])
        if _SAFE.issuperset(map(type, both := (site, *lefts, *rights))):
            return hash(both)
        parts = [site]
        for column in (lefts, rights):
            if _SAFE.issuperset(map(type, column)):
                parts += column
            elif (key := id(column[-1])) not in self._tables:
                return None
            else:
                parts += [key] if column[0] is column[-1] else map(id, column)
        return hash(tuple(parts))

    def operands(self, site: int) -> Operands | None:
        if site not in self._read:
            self._read[site] = self._pair_up(site)
        return self._read[site]

    def hits(self) -> int:
        return sum(len(each.hits) for each in map(self.operands, self.sites) if each)

    def comparisons(self) -> list[Comparison]:
        """A spread of each site's comparisons, with its last few."""
        found = []
        for operands in filter(None, map(self.operands, self.sites)):
            size, half = len(operands.lefts), _MOST_PER_SITE // 2
            turns: Sequence[int] = range(size)
            if size > _MOST_PER_SITE:
                turns = [*turns[: -half : size // half], *turns[-half:]]
            for comparison in map(operands.at, turns):
                _, test, left, right, *_ = comparison
                is_whole = left is not None and right is not None
                if is_whole or (test in (Test.EQUAL, Test.IN) and left != right):
                    found.append(comparison)
        return found

    def _column(self, site: int, position: int = 0) -> list[Any]:
        return self._noted.get(site << POSITION_BITS | position) or []

    def _pair_up(self, site: int) -> Operands | None:
        test, lefts, rights = _TESTS[test_of(site)], self._column(site), self._column(site, 1)
        is_table = False
        if test is Test.ZERO:
            if not lefts or type(plain(lefts[-1])) not in _NUMBERS:
                return None
            test, rights = Test.LESS, [0] * len(lefts)
        elif not rights or not lefts:
            return None
        elif test is Test.LOOKUP:
            is_table = id(lefts[-1]) in self._tables
            if issubclass(type(lefts[-1]), _MAPPINGS) or type(rights[-1]) is str:
                test, lefts, rights = Test.IN, rights, lefts
            elif is_table and all(type(table) in _SEQUENCES for table in lefts):
                test, lefts, rights = Test.LESS, rights, list(map(len, lefts))
            else:
                return None
        elif test is Test.ATTRIBUTE:
            test, lefts, rights = Test.IN, rights, [_names(lefts[-1])] * len(rights)
        elif test is Test.REGEX:
            is_pattern = type(lefts[-1]) in SCALARS
            test, lefts, rights = test if is_pattern else Test.IN, rights, lefts
        elif test is Test.CONTAINS and not issubclass(type(lefts[-1]), str | bytes | bytearray):
            test, lefts, rights = Test.IN, rights, lefts
        if len(lefts) != len(rights):
            lefts, rights = lefts[: len(rights)], rights[: len(lefts)]
        kinds = {*map(type, lefts), *map(type, rights)}
        if not kinds <= SCALARS:
            if len(lefts) > _MOST_OBJECTS and not is_table:
                lefts, rights = lefts[-_MOST_OBJECTS:], rights[-_MOST_OBJECTS:]
            lefts, rights = self._plain(lefts), self._plain(rights)
            kinds = {*map(type, lefts), *map(type, rights)}
        positions = self._column(site, 2)
        hits = _hits(test, lefts, rights, positions)
        return Operands(site, test, lefts, rights, positions, kinds <= _NUMBERS, is_table, hits)

    def _plain(self, column: list[Any]) -> list[Any]:
        if SCALARS.issuperset(map(type, column)):
            return column
        first = column[0]
        if all(map(is_, column, repeat(first))):
            return [self._constants.plain(first)] * len(column)
        ids = list(map(id, column))
        distinct = dict(zip(ids, column, strict=True))
        reduced = {key: self._constants.plain(each) for key, each in distinct.items()}
        return list(map(reduced.__getitem__, ids))

    def _spell_out(self, site: int) -> None:
        steps: list[matching.Step] = []
        subjects = list(zip(self._column(site), self._column(site, 1), strict=False))
        for subject, cases in subjects[-_MOST_OBJECTS:]:
            any(matching.walk(case, subject, steps) for case in cases)
        for serial, test, left, right in steps:
            number = (step := serial << KIND_BITS | test) << POSITION_BITS
            if number not in self._noted:
                self.sites.append(step)
            self._noted.setdefault(number, []).append(left)
            self._noted.setdefault(number + 1, []).append(right)


def _hits(test: Test, lefts: list[Any], rights: list[Any], positions: list[Any]) -> list[Any]:
    if test <= Test.GREATER:
        hits = list(compress(lefts, map(eq, lefts, rights)))
        return [hit for hit in hits if hit is not None] if None in hits else hits
    try:
        if test is Test.IN:
            return list(compress(lefts, map(contains, rights, lefts)))
        if test is Test.CONTAINS:
            return list(compress(rights, map(contains, lefts, rights)))
        if test is not Test.REGEX:
            search = getattr(type(lefts[0]), "startswith" if test is Test.PREFIX else "endswith")
            return list(compress(rights, map(search, lefts, rights, *filter(None, [positions]))))
    except (TypeError, ValueError, AttributeError):
        pass
    # Matching a pattern again could take as long as the test did. The branch after it tells enough.
    return []


def _names(owner: object) -> tuple[str, ...]:
    names = [*fields_of(owner), *(name for kind in type(owner).__mro__[:-1] for name in vars(kind))]
    return tuple([name for name in names if type(name) is str and not name.startswith("__")])
