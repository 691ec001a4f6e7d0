"""What the project's own tests and examples show of how a subject is called."""

import ast
import doctest
import inspect
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fuzzbridge.draft.subjects import Subject
from fuzzbridge.findings.values.names import look_up
from fuzzbridge.findings.values.rebuild import CannotRebuild, rebuild
from fuzzbridge.harvest.calls import Observations

_OBJECT: Any = object()
"""Stands for an argument that is not plain data."""


@dataclass
class Evidence:
    calls: list[dict[str, Any]]
    """The arguments of each call that returned."""
    refused: list[tuple[dict[str, Any], type[Exception]]]
    is_internal: bool = False
    """Whether its own package calls it, and no test does."""

    def plain_calls(self, parameters: Collection[str]) -> list[dict[str, Any]]:
        return [c for c in self.calls if all(c.get(n, _OBJECT) is not _OBJECT for n in parameters)]

    def values(self, parameter: str) -> list[Any]:
        return [
            call[parameter] for call in self.calls if call.get(parameter, _OBJECT) is not _OBJECT
        ]


def evidence_of(subject: Subject, observations: Observations) -> Evidence:
    """Calls within a package do not count: they rely on what its other code has checked."""
    evidence = Evidence([], [])
    for each in observations.of(subject.key, is_direct=True) if subject.key else ():
        values = dict.fromkeys(each.values.keys() | each.kinds.keys(), _OBJECT)
        for name in each.values.keys() - each.kinds.keys():
            with suppress(CannotRebuild):
                values[name] = rebuild(each.values[name])
        if not each.raised:
            evidence.calls.append(values)
        elif isinstance(kind := look_up(each.raised), type) and issubclass(kind, Exception):
            evidence.refused.append((values, kind))
    evidence.calls += _examples(subject)
    if subject.key and not (evidence.calls or evidence.refused):
        evidence.is_internal = bool(observations.of(subject.key, is_direct=False))
    return evidence


def _examples(subject: Subject) -> Iterator[dict[str, Any]]:
    """The literal arguments of the calls that its docstring shows. None of them is run."""
    with suppress(ValueError, SyntaxError):
        for example in doctest.DocTestParser().get_examples(subject.docstring):
            nodes = () if example.exc_msg else ast.walk(ast.parse(example.source))
            for call in (node for node in nodes if isinstance(node, ast.Call)):
                if ast.unparse(call.func).rpartition(".")[2] == subject.name:
                    yield dict(_literals(call, subject.parameters))


def _literals(call: ast.Call, parameters: list[inspect.Parameter]) -> Iterator[tuple[str, Any]]:
    names = (each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD)
    keywords = [(each.arg, each.value) for each in call.keywords if each.arg]
    for name, node in [*zip(names, call.args, strict=False), *keywords]:
        with suppress(ValueError, TypeError):
            yield name, ast.literal_eval(node)
