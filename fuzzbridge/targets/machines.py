"""The state machines that no `TestCase` shows to pytest. This module is a pytest plugin."""

import ast
from typing import Any

import pytest
from _pytest.unittest import UnitTestCase

from fuzzbridge.bridge import handover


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
