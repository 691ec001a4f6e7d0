"""Spells out the comparisons that a `match` statement makes unseen.

A pattern is kept as nested tuples, so that it can be a constant of the instrumented code.
"""

import ast
import dataclasses
from collections.abc import Iterator
from typing import Any, TypeAlias

from fuzzbridge.instrument.sites import Test

Outline: TypeAlias = tuple[Any, ...]
"""A kind, a serial number, and the parts that the kind calls for."""
Step: TypeAlias = tuple[int, Test, Any, Any]

_EXEMPLARS = {"str": "", "bytes": b"", "int": 0, "float": 0.0, "list": (), "dict": (), "tuple": ()}


def outline(pattern: ast.pattern, serials: Iterator[int]) -> Outline:
    match pattern:
        case ast.MatchAs(pattern=ast.pattern() as inner):
            return outline(inner, serials)
        case ast.MatchOr(patterns):
            return ("or", next(serials), tuple(outline(option, serials) for option in patterns))
        case ast.MatchValue(ast.Constant(value)):
            return ("value", next(serials), value)
        case ast.MatchSequence(patterns):
            fixed = [p for p in patterns if not isinstance(p, ast.MatchStar)]
            star = next((at for at, p in enumerate(patterns) if p not in fixed), None)
            return ("sequence", next(serials), star, tuple(outline(p, serials) for p in fixed))
        case ast.MatchMapping(keys, patterns):
            items = tuple(
                (next(serials), key.value, outline(value, serials))
                for key, value in zip(keys, patterns, strict=True)
                if isinstance(key, ast.Constant)
            )
            return ("mapping", next(serials), items)
        case ast.MatchClass(cls, patterns, names, keyword_patterns):
            fields = [*enumerate(patterns), *zip(names, keyword_patterns, strict=True)]
            parts = tuple((field, outline(p, serials)) for field, p in fields)
            return ("class", next(serials), ast.unparse(cls).rpartition(".")[2], parts)
    return ("any", 0)


def walk(pattern: Outline, value: Any, steps: list[Step]) -> bool:
    """Append the comparisons up to the first that fails. Looks only into plain containers."""
    kind = type(value)
    match pattern:
        case "or", _, options:
            return any(walk(option, value, steps) for option in options)
        case "value", serial, literal:
            steps.append((serial, Test.EQUAL, value, literal))
            return kind is type(literal) and bool(value == literal)
        case "sequence", serial, star, parts:
            size = len(value) if kind in (list, tuple) else None
            steps.append((serial, Test.EQUAL if star is None else Test.GREATER, size, len(parts)))
            if size is None or size < len(parts) or (star is None and size > len(parts)):
                return False
            items = value if star is None else value[:star] + value[size - len(parts) + star :]
            return all(walk(part, item, steps) for part, item in zip(parts, items, strict=True))
        case "mapping", serial, items:
            steps.append((serial, Test.EQUAL, () if kind is dict else None, ()))
            for key_serial, key, part in items if kind is dict else ():
                steps.append((key_serial, Test.IN, key, value))
                if key not in value or not walk(part, value[key], steps):
                    return False
            return kind is dict
        case "class", serial, name, parts:
            fits, exemplar = kind.__name__ == name, _EXEMPLARS.get(name, ())
            steps.append((serial, Test.EQUAL, exemplar if fits else None, exemplar))
            return fits and all(walk(part, _field(value, field), steps) for field, part in parts)
    return True


def _field(value: Any, field: int | str) -> Any:
    if type(value).__name__ in _EXEMPLARS:
        return value
    if not (dataclasses.is_dataclass(value) or isinstance(value, tuple)):
        return None
    names = getattr(type(value), "__match_args__", ())
    name = field if isinstance(field, str) else "".join(names[field : field + 1])
    return getattr(value, name) if name in names else None
