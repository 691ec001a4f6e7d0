"""Reduces an operand to numbers, text and tuples of them, without running the user's code."""

import datetime
import re
from collections import deque
from collections.abc import Iterator
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from itertools import islice, zip_longest
from types import GetSetDescriptorType, MappingProxyType, MemberDescriptorType
from typing import Any

SCALARS = {int, float, str, bytes, re.Pattern}
CONTAINERS: tuple[Any, ...] = (
    *(dict, set, frozenset, list, tuple, deque, range),
    *(type({}.keys()), MappingProxyType),
)
_MOST_MEMBERS = 256
_MOMENTS = {
    datetime.date: ("year", "month", "day"),
    datetime.time: ("hour", "minute", "second", "microsecond"),
    datetime.datetime: ("year", "month", "day", "hour", "minute", "second", "microsecond"),
    datetime.timedelta: ("days", "seconds", "microseconds"),
}


def plain(operand: Any, depth: int = 0) -> Any:
    """None for what cannot be reduced."""
    kind = type(operand)
    if kind in SCALARS:
        return operand
    if operand is None or kind is bool:
        return None
    if issubclass(kind, CONTAINERS):
        return _parts(_members(operand), depth)
    if issubclass(kind, str):
        return str.__add__(operand, "")
    if issubclass(kind, int):
        return int.__add__(operand, 0)
    if issubclass(kind, float):
        return float.__float__(operand)
    if issubclass(kind, Enum):
        return operand._name_
    if kind in _MOMENTS:
        return tuple([getattr(operand, field) for field in _MOMENTS[kind]])
    if kind is bytearray:
        return bytes(operand)
    if kind is Decimal or kind is Fraction:
        try:
            return float(operand)
        except (ValueError, OverflowError):
            return None
    if kind.__module__ == "numpy" and kind.__name__.startswith(("int", "uint", "float")):
        return operand.item()
    if "__dataclass_fields__" in vars(kind) or "__attrs_attrs__" in vars(kind):
        return _parts(iter(fields_of(operand).values()), depth)
    return None


def fields_of(instance: object) -> dict[str, Any]:
    kind = type(instance)
    # A proxy's `__dict__` is a property, which would run its code.
    holder = next(
        (vars(base)["__dict__"] for base in kind.__mro__ if "__dict__" in vars(base)), None
    )
    is_plain = type(holder) in (GetSetDescriptorType, MemberDescriptorType)
    fields = dict(holder.__get__(instance)) if is_plain and holder else {}
    for name in vars(kind).get("__slots__", ()):
        if type(slot := vars(kind).get(name)) is MemberDescriptorType:
            try:
                fields[name] = slot.__get__(instance)
            except AttributeError:
                continue
    return fields


def _parts(parts: Iterator[Any], depth: int) -> tuple[Any, ...] | None:
    if depth > 2:
        return None
    members = tuple(parts)
    if SCALARS.issuperset(map(type, members)):
        return members
    return tuple([plain(member, depth + 1) for member in members[: 64 >> 2 * depth]])


def _members(container: Any) -> Iterator[Any]:
    base = type(container)
    if base not in CONTAINERS:
        base = next(each for each in CONTAINERS if issubclass(base, each))
    if base is range:
        return iter([*container[:1], *container[-1:]])
    return islice(base.__iter__(container), _MOST_MEMBERS)


def numbers_of(left: Any, right: Any) -> Iterator[tuple[Any, Any]]:
    """Two plain values as pairs of numbers, in the order that a comparison reads them.

    A character that one side lacks is -1.
    """
    kind, other = type(left), type(right)
    if kind in (int, float) and other in (int, float):
        yield left, right
    elif kind is other is str:
        yield from zip_longest(map(ord, left), map(ord, right), fillvalue=-1)
    elif kind is other is bytes:
        yield from zip_longest(left, right, fillvalue=-1)
    elif kind is other is tuple:
        for parts in zip(left, right, strict=False):
            yield from numbers_of(*parts)
        yield len(left), len(right)
