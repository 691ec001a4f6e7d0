"""Collects what traced code notes, and pairs it up into comparisons."""

import builtins
import datetime
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

from fuzzbridge.instrument import matching
from fuzzbridge.instrument.sites import KIND_BITS, NOTE, POSITION_BITS, Test

_LONGEST_LOG = 6000
_MOST_MEMBERS = 256
_MOST_PER_SITE = 8
_POSITIONS = (1 << POSITION_BITS) - 1
_MOST_MATCHES = 32
_KINDS = (1 << KIND_BITS) - 1
_TESTS = list(Test)
_PLAIN = {int, float, str, bytes, re.Pattern}
_CONTAINERS: tuple[Any, ...] = (dict, set, frozenset, list, tuple, range, type({}.keys()))

log: list[tuple[int, Any]] = []


def _note(number: int, operand: Any) -> Any:
    if len(log) < _LONGEST_LOG:
        log.append((number, operand))
    return operand


vars(builtins)[NOTE] = _note


class Comparison(NamedTuple):
    site: int
    test: Test
    """Never LOOKUP, which is turned round into IN."""
    left: Any
    """Numbers, text, and tuples of them. For EQUAL, one side may be None, for any other value."""
    right: Any
    """For IN, a tuple of members. For REGEX, `left` is the text and this is the pattern."""
    position: int = 0


def take_comparisons(only: int | None = None) -> list[Comparison]:
    """A spread of each site's comparisons with its last few, or all those of one site."""
    found: list[Comparison] = []
    plain: dict[int, Any] = {}
    for site, pairs in _pairs_by_site(only).items():
        test = _TESTS[site & _KINDS]
        if len(pairs) > _MOST_PER_SITE and only is None:
            half = _MOST_PER_SITE // 2
            pairs = pairs[: -half : len(pairs) // half] + pairs[-half:]
        is_lookup = test is Test.LOOKUP
        for left, right, position in pairs:
            if is_lookup and not issubclass(type(left), dict):
                break
            if is_lookup or test is Test.REGEX:
                left, right = right, left
            if type(left) not in _PLAIN:
                left = _plain(left)
            if type(right) not in _PLAIN:
                if id(right) not in plain:
                    plain[id(right)] = _plain(right)
                right = plain[id(right)]
            if (left is not None and right is not None) or (test is Test.EQUAL and left != right):
                found.append(
                    Comparison(site, Test.IN if is_lookup else test, left, right, position)
                )
    log.clear()
    return found


def _pairs_by_site(only: int | None) -> dict[int, list[tuple[Any, Any, int]]]:
    firsts: dict[int, Any] = {}
    pairs: dict[int, list[tuple[Any, Any, int]]] = {}
    entries = log if only is None else [e for e in log if e[0] >> POSITION_BITS == only]
    for number, operand in entries:
        site, position = number >> POSITION_BITS, number & _POSITIONS
        if not position:
            firsts[site] = operand
        elif site not in pairs:
            if site in firsts:
                pairs[site] = [(firsts[site], operand, 0)]
        elif position == 1:
            pairs[site].append((firsts[site], operand, 0))
        elif type(operand) is int:
            pairs[site][-1] = (*pairs[site][-1][:2], operand)
    for site in [site for site in pairs if site & _KINDS == Test.MATCH]:
        steps: list[matching.Step] = []
        for subject, cases, _ in pairs.pop(site)[-_MOST_MATCHES:]:
            any(matching.walk(case, subject, steps) for case in cases)
        for serial, test, left, right in steps:
            pairs.setdefault(serial << KIND_BITS | test, []).append((left, right, 0))
    return pairs


def _plain(operand: Any, depth: int = 0) -> Any:
    """The operand as numbers, text and tuples of them; None for anything else."""
    kind = type(operand)
    if kind in _PLAIN:
        return operand
    if kind is bytearray:
        return bytes(operand)
    if kind is Decimal:
        return float(operand) if operand.is_finite() else None
    if kind in (datetime.date, datetime.datetime, datetime.time):
        fields = ("year", "month", "day", "hour", "minute", "second", "microsecond")
        return tuple(getattr(operand, field) for field in fields if hasattr(operand, field))
    if issubclass(kind, str):
        return str.__add__(operand, "")
    if issubclass(kind, int) and kind is not bool:
        return int.__add__(operand, 0)
    if depth < 2 and issubclass(kind, _CONTAINERS):
        members = tuple(_members(operand))
        if _PLAIN.issuperset(map(type, members)):
            return members
        return tuple([m if type(m) in _PLAIN else _plain(m, depth + 1) for m in members])
    return None


def _members(container: Any) -> Iterator[Any]:
    base = next(base for base in _CONTAINERS if issubclass(type(container), base))
    if base is range:
        return iter([*container[:1], *container[-1:]])
    return islice(base.__iter__(container), _MOST_MEMBERS)
