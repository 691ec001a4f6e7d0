"""Types that `from_type` can be trusted with: from annotations, or from values seen."""

import ast
import collections.abc as abc
import dataclasses
import enum
import functools
import inspect
import io
import operator
import os
import sys
import types
import typing
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal, get_args, get_origin

from fuzzbridge.checks.side_effects import SideEffect, guarded
from fuzzbridge.draft.subjects import Subject
from fuzzbridge.findings.sources import source_of

_DEEPEST = 3
_RECORDS = ("__dataclass_fields__", "_fields", "__attrs_attrs__", "model_fields")
_CONCRETE: dict[Any, Any] = {
    **dict.fromkeys((abc.Iterable, abc.Collection, abc.Sequence, abc.MutableSequence), list),
    **dict.fromkeys((abc.Mapping, abc.MutableMapping), dict),
    **dict.fromkeys((abc.Set, abc.MutableSet), set),
    **{kind: kind for kind in (list, dict, set, frozenset, tuple)},
}
# Any value of these would be a guess at what the code needs.
_VAGUE = (object, Any, type, memoryview, slice, range, *_CONCRETE)


def hint_of(subject: Subject, parameter: inspect.Parameter) -> Any:
    """None if it has none that says enough."""
    if parameter.annotation is parameter.empty or subject.function is None:
        return None
    names = _names_in(subject.value.__module__, subject.function.__module__)
    holder = types.SimpleNamespace(__annotations__={"it": parameter.annotation})
    try:
        scopes = names, subject.function.__globals__
        hint = typing.get_type_hints(holder, *scopes, include_extras=True)["it"]
    except Exception:
        return None
    hint = _definite(hint, 0)
    return list[hint] if hint and parameter.kind is parameter.VAR_POSITIONAL else hint  # type: ignore[valid-type]


@functools.cache
def _names_in(module: str, *others: str) -> dict[str, Any]:
    """With those that it defines for type checkers alone."""
    if others:
        return _names_in(module) | _names_in(*others)
    names = vars(sys.modules.get(module, typing)).copy()
    source = source_of(str(names.get("__file__")))
    for block in source.tree.body if source else ():
        if isinstance(block, ast.If) and ast.unparse(block.test).endswith("TYPE_CHECKING"):
            for statement in block.body:
                with suppress(Exception, SideEffect):
                    guarded(exec, ast.unparse(statement), names)
    return names


def _definite(hint: Any, depth: int) -> Any:
    origin, parts = get_origin(hint), get_args(hint)
    if depth > 2 * _DEEPEST:
        return None
    if origin is Literal or hasattr(hint, "__supertype__"):
        return hint
    if origin is typing.Annotated:
        return hint if _definite(parts[0], depth) == parts[0] else _definite(parts[0], depth)
    if type(hint).__name__ == "TypeAliasType":
        return _definite(hint.__value__, depth + 2)
    if isinstance(hint, typing.TypeVar):
        origin, parts = typing.Union, hint.__constraints__
    if is_union(hint) or origin is typing.Union:
        kept = [each for each in (_definite(part, depth) for part in parts) if each]
        return None if kept == [types.NoneType] else _union(kept)
    if origin in _CONCRETE and parts:
        kept = [part if part is ... else _definite(part, depth + 1) for part in parts]
        return _CONCRETE[origin][tuple(kept)] if all(kept) else None
    if origin is not None or not isinstance(hint, type) or hint in _VAGUE:
        return None
    is_open = inspect.isabstract(hint) or getattr(hint, "_is_protocol", False)
    # Code that names a base class mostly means another.
    if any(built_classes(hint)):
        is_open |= not _is_record(hint) or bool(type.__subclasses__(hint))
    return None if is_open or issubclass(hint, os.PathLike | io.IOBase | typing.IO) else hint


def _is_record(kind: type) -> bool:
    """The constructors of other classes mostly expect more than their hints say."""
    # A TypedDict that requires no key holds settings.
    return any(hasattr(kind, mark) for mark in _RECORDS) or bool(
        vars(kind).get("__required_keys__")
    )


def _union(hints: Sequence[Any]) -> Any:
    return functools.reduce(operator.or_, hints) if hints else None


def commonest(values: Sequence[Any]) -> list[Any]:
    """Those of the commonest outline. Outlines that mix may each need other arguments to match.

    Code that takes both text and bytes mostly takes only the bytes of some text.
    """
    outlines = Counter(_outline(value) for value in values if value is not None)
    outlines[str,] += outlines[bytes,] * ((str,) in outlines)
    [(outline, _)] = outlines.most_common(1)
    return [value for value in values if _outline(value) in (outline, outline[:1])]


def _outline(value: Any) -> tuple[object, ...]:
    """A list of lists is not a list of dictionaries."""
    parts = value if type(value) in (list, tuple) else ()
    inner = frozenset(map(type, parts)).intersection(_CONCRETE)
    return (type(value), inner) if inner else (type(value),)


def inferred(values: Sequence[Any], depth: int = 0) -> Any:
    kinds = dict.fromkeys(map(type, values))
    hints = (_of_one_kind([v for v in values if type(v) is kind], depth) for kind in kinds)
    return _union([hint for hint in hints if hint])


def _of_one_kind(values: Sequence[Any], depth: int) -> Any:
    kind: Any = type(values[0])
    if kind not in _CONCRETE:
        return kind
    if depth == _DEEPEST:
        return None
    groups = [[part for value in values for part in value]]
    is_record = kind is tuple and len(set(map(len, values))) == 1
    if kind is dict:
        groups.append([part for value in values for part in value.values()])
    elif is_record:
        groups = [list(column) for column in zip(*values, strict=True)]
    parts = [inferred(group, depth + 1) for group in groups]
    more = [...] if kind is tuple and not is_record else []
    return kind[(*parts, *more)] if parts and all(parts) else None


def is_union(hint: Any) -> bool:
    return get_origin(hint) in (typing.Union, types.UnionType)


def is_finite(hint: Any) -> bool:
    """Whether it lists its few values."""
    if is_union(hint):
        return all(map(is_finite, get_args(hint)))
    return (
        hint in (bool, types.NoneType)
        or get_origin(hint) is Literal
        or isinstance(hint, enum.EnumType)
    )


def built_classes(hint: Any) -> Iterator[type]:
    """Those whose constructors a strategy for it may call."""
    pending, seen = [hint], set()
    while pending:
        pending += get_args(each := pending.pop())
        is_class = isinstance(each, type) and not isinstance(each, enum.EnumType)
        if (
            is_class
            and each not in seen
            and each.__module__.partition(".")[0] not in sys.stdlib_module_names
        ):
            seen.add(each)
            yield each
            with suppress(Exception):
                pending += typing.get_type_hints(
                    each if dataclasses.is_dataclass(each) else each.__init__
                ).values()
