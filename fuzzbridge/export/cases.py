"""One finding as the source of one test function."""

import dataclasses
import hashlib
import json
import re
import textwrap
from dataclasses import dataclass
from pathlib import PurePosixPath

from fuzzbridge.choices.packed import pack
from fuzzbridge.export import code
from fuzzbridge.export.code import INDENT, CannotExport, Code, call, prefixed, quoted
from fuzzbridge.export.names import Names
from fuzzbridge.export.source import Writer
from fuzzbridge.findings.finding import Call, Finding
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.values.text import assignment
from fuzzbridge.findings.values.tree import kind_of, trees_of, walk
from fuzzbridge.replay.jobs import Original
from fuzzbridge.report.findings import program, shortened
from fuzzbridge.store import finding_file

_LONGEST_PLAIN_LINES = 400
_OWN_NAMES = {"original", "instance", "state", "run", "hypothesis", "pytest"}


@dataclass(frozen=True)
class Case:
    name: str
    parameters: list[str]
    body: list[str]

    def text(self, finding: Finding | None = None) -> str:
        """Without its finding, it is bare: so it is a target, and can be tried."""
        head, docstring = [], []
        if finding is not None:
            failure = finding.failure
            where = f" at {failure.location}" if failure.location else ""
            summary = re.sub(r"[^\w ./:<>-]", "?", failure.type + where, flags=re.ASCII)
            docstring = [f'{INDENT}"""{summary} (finding {self.name[-8:]})"""']
            if finding.known is not None:
                head = code.lines(call("@pytest.mark.xfail", f"reason={quoted(finding.known)}"))
        signature = f"def {self.name}({', '.join(self.parameters)}):"
        return "\n".join([*head, signature, *docstring, *self.body]) + "\n"


def key_of(finding: Finding) -> str:
    """Equal for findings that would give the same test."""
    values = dataclasses.replace(finding.call, notes=[])
    parts: list[object] = [finding.target, values]
    if not is_one_call(finding):
        parts += [finding.failure.type, [(e.target, e.call, e.times) for e in finding.history]]
    if values == Call() or any(kind_of(node) == "opaque" for node in walk(trees_of(values))):
        parts += [finding.failure.type, pack(finding.choices)]
    text = json.dumps([*parts, *finding.script_arguments], default=vars)
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def name_of(finding: Finding) -> str:
    target = TargetId.parse(finding.target)
    subject = finding.call.machine or target.function
    if subject == "TestOneInput":
        subject = PurePosixPath(target.path).stem
    words = re.sub("(?<=[a-z])(?=[A-Z])", "_", subject).lower().removeprefix("test")
    return "_".join(["test", *re.findall("[a-z0-9]+", words), key_of(finding)])


def is_one_call(finding: Finding) -> bool:
    """Whether one call with its values shows it."""
    failure = finding.failure
    is_plain = failure.stage == "input" and not failure.is_leak
    return is_plain and not (finding.history or finding.rate or finding.explicit)


def replaying_case(name: str, finding: Finding) -> Case:
    """The values are for the reader. The test replays the finding itself."""
    values = [
        f"# {row.encode('ascii', 'backslashreplace').decode()}"
        for row in shortened(program(finding))
    ]
    pieces = textwrap.wrap(finding_file.pack(finding), 76, break_on_hyphens=False)
    rows = ["request,", "ROOT,", f"{quoted(finding.target)},", *(f'"{piece}"' for piece in pieces)]
    rows[-1] += ","
    body = [*values, "fuzzbridge.assert_fixed(", *(INDENT + row for row in rows), ")"]
    return Case(name, ["request"], [INDENT + row for row in body])


def plain_case(name: str, finding: Finding, original: Original) -> Case:
    """The test's body runs inside a property, so that `assume`, `note` and `event` work."""
    names, fixtures = Names(original, "original."), list(map(code.dotted, original.fixtures))
    if finding.call.draws or _OWN_NAMES.intersection(fixtures):
        raise CannotExport("it draws as it runs, or a fixture has a name that is needed")
    inner = (_steps if original.machine else _one_call)(finding, original, names)
    if len(inner) > _LONGEST_PLAIN_LINES:
        raise CannotExport("its values are too long to read")
    path = PurePosixPath(TargetId.parse(finding.target).path)
    top = path.parents[min(original.module.count("."), len(path.parents) - 1)]
    folders = ["ROOT", *[f"ROOT / {quoted(str(top))}"] * bool(top.name)]
    body = [
        *(f"monkeypatch.syspath_prepend({folder})" for folder in folders),
        *sorted({*names.imports, f"import {code.dotted(original.module)} as original"}),
        "",
        "@ONCE",
        "@hypothesis.given(hypothesis.strategies.none())",
        "def run(_):",
        *(INDENT + row for row in inner),
        "",
        "run()",
    ]
    parameters = list(dict.fromkeys(["monkeypatch", *fixtures]))
    return Case(name, parameters, [row and INDENT + row for row in body])


def _rows(statements: list[Code], depth: int) -> list[str]:
    """Laid out for their final depth, but not yet indented."""
    indent = INDENT * depth
    return [row[len(indent) :] for each in statements for row in code.lines(each, indent)]


def _one_call(finding: Finding, original: Original, names: Names) -> list[str]:
    *classes, _ = path = list(map(code.dotted, original.path))
    writer = Writer(finding.call, names.refer, "instance" if classes else None)
    statements: list[Code] = [f"instance = original.{'.'.join(classes)}()"] * bool(classes)
    passed: list[Code] = ["instance"] * bool(classes)
    passed += [f"{name}={name}" for name in original.fixtures]
    passed += writer.keywords(original.parameters | finding.call.arguments)
    body = call(f"original.{'.'.join(path)}.hypothesis.inner_test", *passed)
    return _rows([*statements, *writer.take_statements(), body], 2)


def _steps(finding: Finding, original: Original, names: Names) -> list[str]:
    assert original.machine is not None
    writer = Writer(finding.call, names.refer, "state")

    def checks(steps: int) -> list[Code]:
        due = (
            n for n, early in original.invariants.items() if early or steps >= original.initializers
        )
        return [f"state.{code.dotted(name)}()" for name in due]

    statements = checks(0)
    for number, step in enumerate(finding.call.steps, 1):
        rule = call(f"state.{code.dotted(step.rule)}", *writer.keywords(step.arguments))
        results = [writer.variable(name) for name in step.results]
        statements += [*writer.take_statements(), prefixed(assignment(results, step.unpacks), rule)]
        statements += checks(number)
    return [
        f"state = {names.refer(original.machine)}()",
        "try:",
        *(INDENT + row for row in _rows(statements or ["pass"], 3)),
        "finally:",
        f"{INDENT}state.teardown()",
    ]
