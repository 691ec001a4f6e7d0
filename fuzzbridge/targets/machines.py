"""The state machines that no `TestCase` shows to pytest. This module is a pytest plugin."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

import pytest
from _pytest.unittest import UnitTestCase

from fuzzbridge.bridge import handover
from fuzzbridge.targets.syntax import called_name

_RUNNER = "run_state_machine_as_test"


class BareMachine(UnitTestCase):
    def _getobj(self) -> Any:
        return getattr(self.parent.obj, self.name).TestCase  # type: ignore[union-attr]


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: Any, name: str, obj: object) -> BareMachine | None:
    if isinstance(collector, pytest.Module) and _is_bare_machine(collector, name, obj):
        return BareMachine.from_parent(collector, name=name)
    return None


def _is_bare_machine(module: pytest.Module, name: str, value: object) -> bool:
    """Whether the module defines this machine, and nothing there runs it or builds on it."""
    if not (isinstance(value, type) and value.__module__ == module.obj.__name__):
        return False
    if not handover.is_runnable_machine(value) or value.__name__ != name or value.__subclasses__():
        return False
    case = value.TestCase  # type: ignore[attr-defined]
    if any(isinstance(v, type) and issubclass(v, case) for v in vars(module.obj).values()):
        return False
    return not any(
        isinstance(node, ast.Name) and node.id == name
        for statement in ast.parse(module.path.read_bytes()).body
        if not _is_about_machine_alone(statement, name)
        for node in ast.walk(statement)
    )


def _is_about_machine_alone(statement: ast.stmt, name: str) -> bool:
    match statement:
        case ast.ClassDef():
            return statement.name == name
        case ast.Assign(targets=[ast.Attribute()]):
            return True
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
            return True
    return False


def calls_runner(test: Any) -> bool:
    return _RUNNER in getattr(getattr(inspect.unwrap(test), "__code__", None), "co_names", ())


def runs_one_machine(test: Any) -> bool:
    """Whether the test runs one machine, once, and lets the machine's failure be its own."""
    try:
        function = ast.parse(textwrap.dedent(inspect.getsource(test))).body[0]
    except (OSError, SyntaxError):
        return False
    calls = [node for node in ast.walk(function) if called_name(node) == _RUNNER]
    return len(calls) == 1 and calls[0] in _plain_expressions(function)


def _plain_expressions(block: Any) -> Iterator[ast.AST]:
    for statement in block.body:
        match statement:
            case ast.Expr(value=value):
                yield value
            case ast.Try(handlers=[]):
                yield from _plain_expressions(statement)
            case ast.With(items=items):
                managers = " ".join(map(ast.unparse, items)).lower()
                if not any(word in managers for word in ("raises", "suppress", "fail")):
                    yield from _plain_expressions(statement)
