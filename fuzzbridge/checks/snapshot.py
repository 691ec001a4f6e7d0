"""Copies that protect a value from code that changes its argument in place."""

import copy
from collections import Counter, OrderedDict, defaultdict, deque
from typing import Any, TypeVar, cast

from fuzzbridge.checks.equality import PLAIN_TYPES, compared_fields, is_array

T = TypeVar("T")

_ATOMS = PLAIN_TYPES | {float}


def snapshot(value: T) -> T:
    """Copy the standard containers, dataclasses and arrays in `value`, and share the rest.

    `copy.deepcopy` is slower, fails on some objects, and gives an object that is compared by
    identity a copy that does not equal it.
    """
    try:
        return cast(T, _copy(value, {}))
    except RecursionError:
        return value


def _copy(value: Any, copies: dict[int, Any]) -> Any:
    kind = type(value)
    if kind in _ATOMS:
        return value
    if id(value) in copies:
        return copies[id(value)]
    if kind is tuple:
        result: Any = tuple(_copy_each(value, copies))
        result = copies.setdefault(id(value), result)
    elif kind is list or kind is deque:
        result = copies[id(value)] = value.copy()
        result.clear()
        result.extend(_copy_each(value, copies))
    elif kind in (dict, defaultdict, OrderedDict, Counter):
        result = copies[id(value)] = value.copy()
        for key, item in value.items():
            result[key] = _copy(item, copies)
    elif kind is set or kind is bytearray or is_array(value):
        result = copies[id(value)] = copy.copy(value)
    elif isinstance(value, tuple) and hasattr(kind, "_make"):
        result = kind._make(_copy_each(value, copies))
    elif (names := compared_fields(value)) is not None:
        result = copies[id(value)] = copy.copy(value)
        for name in names:
            object.__setattr__(result, name, _copy(getattr(value, name), copies))
    else:
        result = value
    return result


def _copy_each(items: Any, copies: dict[int, Any]) -> list[Any]:
    return [item if type(item) in _ATOMS else _copy(item, copies) for item in items]
