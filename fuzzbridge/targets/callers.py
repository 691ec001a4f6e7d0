"""Plain tests that define or call a property, such as a `@given` function or a state machine."""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from hypothesis import given, is_hypothesis_test

from fuzzbridge.findings.origins import Origin, origin_of
from fuzzbridge.targets.syntax import called_name

_RUNNER = "run_state_machine_as_test"
_HELPER_DEPTH = 2
# An exported test calls a property too, but only with its finding's values.
_EXPORTED = re.compile(r"\(finding [0-9a-f]{8}\)")


def calls_property(test: Any, owner: type | None = None) -> bool:
    """Whether its code, or a helper's, names one. Only running it would tell for certain."""
    return _reaches(test, owner, _HELPER_DEPTH, _names_property)


def calls_atheris(test: Any, owner: type | None = None) -> bool:
    return _reaches(test, owner, _HELPER_DEPTH, lambda names, _: {"Setup", "Fuzz"} <= names)


def _names_property(names: set[str], functions: list[Any]) -> bool:
    is_named = _RUNNER in names or {"hypothesis", "given"} <= names
    return is_named or any(each is given or is_hypothesis_test(each) for each in functions)


def _reaches(
    test: Any, owner: type | None, depth: int, is_it: Callable[[set[str], list[Any]], bool]
) -> bool:
    function = inspect.unwrap(getattr(test, "__func__", test))
    if (
        type(function) is not FunctionType
        or origin_of(function.__code__.co_filename) is not Origin.USER
        or _EXPORTED.search(function.__doc__ or "")
    ):
        return False
    names = set(_names(function.__code__))
    values = [function.__globals__.get(name) for name in names]
    holders = [
        *(value for value in values if type(value) is ModuleType),
        *(owner.__mro__ if owner else ()),
    ]
    values += [vars(holder).get(name) for holder in holders for name in names]
    functions = [value for value in values if type(value) is FunctionType]
    return is_it(names, functions) or any(
        depth and _reaches(function, owner, depth - 1, is_it) for function in functions
    )


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def expects_failure(test: Any) -> bool:
    """Whether all that it does with its own property is to see it fail."""
    try:
        function = ast.parse(textwrap.dedent(inspect.getsource(test))).body[0]
    except (OSError, SyntaxError):
        return False
    nodes = list(ast.walk(function))
    names = {_RUNNER} | {
        node.name
        for node in nodes
        if isinstance(node, ast.FunctionDef) and "given" in map(called_name, node.decorator_list)
    }
    calls = {node for node in nodes if called_name(node) in names}
    guarded = {
        inner
        for node in nodes
        if isinstance(node, ast.With)
        and any("raises" in ast.unparse(item).lower() for item in node.items)
        for inner in ast.walk(node)
    }
    return bool(calls) and calls <= guarded
