"""Asks pytest, in another process, what an export needs to know about the original tests."""

import dataclasses
import inspect
import json
import os
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from fuzzbridge.errors import UsageError
from fuzzbridge.export.files import imports_atheris
from fuzzbridge.export.harness import without_atheris
from fuzzbridge.export.trust import objection
from fuzzbridge.findings.finding import Tree
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.values.capture import capture
from fuzzbridge.findings.values.names import look_up, name_of
from fuzzbridge.findings.values.tree import kind_of, walk
from fuzzbridge.targets import machines, neutral

_COLLECTION_SECONDS = 600
_MARKS_WITHOUT_EFFECT = {"parametrize", "hypothesis", "xfail"}
_PLAIN_KINDS = {"literal", "list", "tuple", "dict", "set", "frozenset"}


@dataclass
class Original:
    """A test as pytest collects it."""

    path: list[str]
    """The names that lead from the module to the test."""
    imports_atheris: bool
    given: list[str]
    """The arguments that Hypothesis generates."""
    callable_directly: bool
    """Whether calling it with `fixtures` and `parameters` does all that pytest would."""
    fixtures: list[str]
    parameters: dict[str, Tree]
    machine: str | None
    is_bare_machine: bool
    """Whether pytest itself does not collect it."""
    definition: tuple[str, int] | None
    """The file of its body, and the first line of its decorators."""
    own_names: list[str]
    """Those of the findings' names that its module holds."""
    objections: dict[str, str]
    """By name, why a class or function must not be used."""


@dataclass
class Survey:
    originals: dict[str, Original]
    errors: dict[str, str]
    """By file, why it could not be collected."""


def survey(root: Path, names: dict[str, list[str]], arguments: Sequence[str]) -> Survey:
    """`names` holds, by target, the classes and functions that its findings name."""
    if not names:
        return Survey({}, {})
    with tempfile.TemporaryDirectory() as folder:
        answer = Path(folder) / "answer.json"
        try:
            done = subprocess.run(
                [sys.executable, "-m", __name__, answer, *arguments],
                input=json.dumps(names),
                cwd=root,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_COLLECTION_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise UsageError(f"collecting the tests took over {_COLLECTION_SECONDS} s") from None
        if not answer.exists():
            output = (done.stdout + done.stderr).strip()[-2000:]
            raise UsageError(f"pytest could not collect the tests:\n{output}")
        originals, errors = json.loads(answer.read_text())
    return Survey({key: Original(**each) for key, each in originals.items()}, errors)


class _Plugin:
    def __init__(self, names: dict[str, list[str]], answer: Path) -> None:
        self._names = names
        self._answer = answer
        self._errors: dict[str, str] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        report = yield
        if not report.passed:
            self._errors[str(collector.path)] = report.longreprtext.strip().split("\n")[-1]
        return report

    def pytest_collection_finish(self, session: Any) -> None:
        items = {(item.path, TargetId.parse(item.nodeid).name): item for item in session.items}
        root = session.config.invocation_params.dir
        originals, errors = {}, {}
        for target, names in self._names.items():
            file, name = TargetId.parse(target)
            path = root / file
            if item := items.get((path, name)):
                originals[target] = dataclasses.asdict(
                    _describe(item, names, imports_atheris(target, root))
                )
            elif str(path) in self._errors:
                errors[file] = self._errors[str(path)]
        self._answer.write_text(json.dumps([originals, errors]))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> bool:
        return True


def _describe(item: Any, names: list[str], atheris: bool) -> Original:
    machine = getattr(item.obj, "_hypothesis_state_machine_class", None)
    handle = getattr(item.obj, "hypothesis", None)
    body = getattr(handle, "inner_test", None)
    code = getattr(body and inspect.unwrap(body), "__code__", None)
    fixed = getattr(getattr(item, "callspec", None), "params", {})
    parameters = {name: capture(value) for name, value in fixed.items()}
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    if machine:
        names = [*names, name_of(machine)]
    # What the test's module is called depends on who imported it, and how.
    own = {
        name: local
        for name in names
        if name.partition(":")[0].rpartition(".")[2] == item.path.stem
        and look_up(local := f"{item.module.__name__}:{name.partition(':')[2]}") is not None
    }
    return Original(
        path=[*classes, item.originalname],
        imports_atheris=atheris,
        given=list(getattr(handle, "_given_kwargs", ())),
        callable_directly=not inspect.iscoroutinefunction(body)
        and not _has_unittest_set_up(item.cls, machine)
        and all(mark.name in _MARKS_WITHOUT_EFFECT for mark in item.iter_markers())
        and all(_is_plain(node) for node in walk(parameters.values()))
        and all(_is_at_hand(item, name, fixed) for name in item.fixturenames),
        fixtures=[name for name in item._fixtureinfo.argnames if name not in fixed],
        parameters=parameters,
        machine=machine and name_of(machine),
        is_bare_machine=isinstance(item.parent, machines.BareMachine),
        definition=code and (code.co_filename, code.co_firstlineno),
        own_names=list(own),
        objections={name: why for name in names if (why := objection(own.get(name, name)))},
    )


def _is_plain(node: Tree) -> bool:
    return kind_of(node) in _PLAIN_KINDS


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


def _main() -> None:
    names = json.load(sys.stdin)
    files = dict.fromkeys(os.path.join(".", TargetId.parse(target).path) for target in names)
    plugin = _Plugin(names, Path(sys.argv[1]))
    plugins = [plugin, machines, neutral.Neutralizer(Path(sys.argv[1]).parent)]
    with without_atheris():
        options = ["--assert=plain", "-m=", "-k="]
        pytest.main([*sys.argv[2:], *files, *neutral.ARGUMENTS, *options], plugins=plugins)


if __name__ == "__main__":
    _main()
