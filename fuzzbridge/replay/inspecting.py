"""Looks at a test as pytest has collected it, to learn whether another file could call it."""

import inspect
import unittest
from typing import Any

import pytest

from fuzzbridge.bridge import handover
from fuzzbridge.findings.values.capture import capture
from fuzzbridge.findings.values.names import name_of
from fuzzbridge.replay.jobs import Original
from fuzzbridge.targets.harnesses import HarnessItem
from fuzzbridge.targets.syntax import mentions_atheris

_MARKS_WITHOUT_EFFECT = {"parametrize", "hypothesis"}


def inspect_test(item: Any, state: handover.State) -> Original:
    test = getattr(item.obj, "__func__", item.obj)
    machine = getattr(test, "_hypothesis_state_machine_class", None)
    body = getattr(getattr(test, "hypothesis", None), "inner_test", None)
    code = getattr(body and inspect.unwrap(body), "__code__", None)
    fixed = getattr(getattr(item, "callspec", None), "params", {})
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    invariants = machine and handover.plain_invariants(machine)
    is_bare = invariants is not None if machine else handover.is_bare(test, state)
    return Original(
        item.module.__name__,
        [*classes, item.originalname],
        is_plain=is_bare
        and not mentions_atheris(item.path)
        and not _has_unittest_set_up(item.cls, machine)
        and all(mark.name in _MARKS_WITHOUT_EFFECT for mark in item.iter_markers())
        and all(_is_at_hand(item, name, fixed) for name in item.fixturenames),
        fixtures=[name for name in item._fixtureinfo.argnames if name not in fixed],
        parameters={name: capture(value) for name, value in fixed.items()},
        definition=None
        if isinstance(item, HarnessItem)
        else code and (code.co_filename, code.co_firstlineno),
        machine=machine and name_of(machine),
        invariants=invariants or {},
        initializers=len(machine.setup_state().initializers) if machine else 0,
    )


def _has_unittest_set_up(owner: Any, machine: Any) -> bool:
    if owner is None or not issubclass(owner, unittest.TestCase):
        return False
    own = [base for base in owner.__mro__ if base not in unittest.TestCase.__mro__]
    return machine is None or any(
        name.startswith(("setUp", "tearDown")) for base in own for name in vars(base)
    )


def _is_at_hand(item: Any, name: str, parameters: dict[str, Any]) -> bool:
    """Whether a test in another module gets the same fixture or parameter."""
    definitions = item._fixtureinfo.name2fixturedefs.get(name)
    if not definitions:
        return name not in item._fixtureinfo.argnames
    definition = definitions[-1]
    if name in parameters:
        is_direct = definition.func.__name__ == "get_direct_param_fixture_func"
        others = (each[-1] for each in item._fixtureinfo.name2fixturedefs.values())
        return is_direct and not any(name in other.argnames for other in others)
    return name.startswith("_unittest_") or ".py" not in definition.baseid
