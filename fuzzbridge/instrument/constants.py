"""The literals, tables and regular expressions that a function works with."""

import re
from collections.abc import Iterator
from itertools import islice
from types import CodeType
from typing import Any

_MOST_MEMBERS = 200


def constants_of(code: CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
    for value in code.co_consts:
        if type(value) is CodeType:
            yield from constants_of(value, namespace)
        else:
            yield from _leaves(value)
    for name in code.co_names:
        if not name.startswith("__"):
            yield from _leaves(namespace.get(name))


def _leaves(value: Any, depth: int = 0) -> Iterator[Any]:
    kind = type(value)
    if kind in (int, float, str, bytes, re.Pattern):
        yield value
    elif kind is type(len) and type(value.__self__) is re.Pattern:
        yield value.__self__
    elif kind in (tuple, list, set, frozenset, dict) and depth < 2:
        for member in list(islice(value, _MOST_MEMBERS)):
            yield from _leaves(member, depth + 1)
