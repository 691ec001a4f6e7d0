"""The literals, tables and regular expressions that a function works with."""

import re
from collections.abc import Callable
from enum import EnumType
from itertools import islice
from types import CodeType, MappingProxyType
from typing import Any

from fuzzbridge.instrument.plain import SCALARS, plain

_MOST_MEMBERS = 200
_MOST_PER_TABLE = 1000
_TABLES = (tuple, list, set, frozenset, dict, MappingProxyType)


class Constants:
    def __init__(self, on_constant: Callable[[Any], None]) -> None:
        self._on_constant = on_constant
        self.values: set[Any] = set()
        self.tables: dict[int, object] = {}
        """By id."""
        self._reduced: dict[int, tuple[int, Any]] = {}
        self._allowance = 0

    def gather(self, code: CodeType, namespace: dict[str, Any]) -> None:
        owner = namespace.get(code.co_qualname.partition(".")[0])
        scopes = [namespace, *map(vars, owner.__mro__[:-1])] if type(owner) is type else [namespace]
        names = [name for name in code.co_names if not name.startswith("__")]
        for value in (*code.co_consts, *(scope.get(name) for name in names for scope in scopes)):
            if type(value) is CodeType:
                self.gather(value, namespace)
            elif value is not None:
                self._allowance = _MOST_PER_TABLE
                self._take(value, 0)
                if type(value) in (str, bytes):
                    self.tables[id(value)] = value

    def plain(self, operand: Any) -> Any:
        """A table is reduced once, and again only if its size changes."""
        if (key := id(operand)) not in self.tables or type(operand) not in _TABLES:
            return plain(operand)
        size, reduced = self._reduced.get(key, (None, None))
        if size != len(operand):
            _, reduced = self._reduced[key] = len(operand), plain(operand)
        return reduced

    def _take(self, value: Any, depth: int) -> None:
        kind = type(value)
        self._allowance -= 1
        if kind in SCALARS:
            self.values.add(value)
            self._on_constant(value)
        elif kind is type(len) and type(value.__self__) is re.Pattern:
            self._on_constant(value.__self__)
        elif depth > 12 or self._allowance < 0 or id(value) in self.tables:
            pass
        elif issubclass(kind, EnumType):
            members = value._member_map_
            self._take([*members, *(member._value_ for member in members.values())], depth)
        elif issubclass(kind, _TABLES):
            self.tables[id(value)] = value
            if depth and issubclass(kind, tuple):
                self.values.add(plain(value))
            base: Any = next(base for base in _TABLES if issubclass(kind, base))
            members = list(islice(base.__iter__(value), _MOST_MEMBERS))
            if base is dict:
                members += islice(dict.values(value), _MOST_MEMBERS)
            for member in members:
                self._take(member, depth + 1)
        elif (reduced := plain(value)) is not None:
            self.values.add(reduced)
            self._take(reduced, depth + 1)
