"""One finding as the source of one test function."""

import base64
import dataclasses
import hashlib
import json
import re
import textwrap
import zlib
from dataclasses import dataclass
from pathlib import PurePath

from fuzzbridge.export import code
from fuzzbridge.export.code import INDENT, CannotExport, Code, call, prefixed, quoted
from fuzzbridge.export.names import Names
from fuzzbridge.export.probe import Original
from fuzzbridge.export.source import Writer
from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.values import literals
from fuzzbridge.findings.values.text import assignment
from fuzzbridge.findings.values.tree import kind_of, trees_of, walk
from fuzzbridge.report.findings import program, shortened
from fuzzbridge.store import finding_file


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory: int


@dataclass(frozen=True)
class Case:
    name: str
    text: str
    imports: list[str]
    """Of the standard library. The project's modules are imported inside the test."""


def key_of(finding: Finding) -> str:
    """Equal for findings that would give the same test."""
    values = dataclasses.replace(finding.call, notes=[])
    parts: list[object] = [finding.target, values]
    if needs_fuzzbridge(finding):
        parts += [finding.failure.type, [(e.target, e.call, e.times) for e in finding.history]]
    text = json.dumps(parts, default=vars)
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def needs_fuzzbridge(finding: Finding) -> bool:
    """Whether one call with its values would say too little."""
    failure = finding.failure
    is_plain = failure.stage == "input" and not failure.is_leak
    return bool(finding.history or finding.rate or finding.explicit) or not is_plain


def mention_of(finding: Finding) -> str:
    """Words in a test's docstring, by which it is known even after it has been renamed."""
    return f"finding {key_of(finding)}"


def machine_name(finding: Finding) -> str:
    """Where a machine's class is looked for when its test does not say."""
    return f"{PurePath(finding.target.partition('::')[0]).stem}:{finding.call.machine}"


def hypothesis_case(finding: Finding, original: Original, limits: Limits | None) -> Case:
    """With `limits`, the test runs in a subprocess, in the place of the original."""
    names = Names(original, "original.")
    fixtures = [] if limits else [code.dotted(name) for name in original.fixtures]
    if finding.call.machine is not None:
        body = _machine_body(finding, original, names)
    else:
        body = _call_body(finding, original, names, isolated=limits is not None)
        fixtures = ["test"] if limits else fixtures
    opening = [INDENT + line for line in names.imports(standard=False)]
    opening += [""] if opening else []
    if names.uses_test_module or opening:
        load = f"load({quoted(finding.target.partition('::')[0])})"
        opening.insert(0, INDENT + "original = " * names.uses_test_module + load)
    around = ["around=without_atheris"] if original.imports_atheris else []
    node = None if original.is_bare_machine else finding.target
    decorators = _decorators(finding, node, limits, *around)
    if original.imports_atheris and not limits:
        decorators.append("@without_atheris()")
    return _case(finding, decorators, fixtures, opening + body, names.imports(standard=True))


def harness_case(finding: Finding, limits: Limits | None, *, provider: bool) -> Case:
    (data,) = map(literals.decode, finding.call.arguments.values())
    file, function = TargetId.parse(finding.target)
    members = ["FuzzedDataProvider=FuzzedDataProvider"] if provider else []
    run = call("run_harness", quoted(file), quoted(function), quoted(data), *members)
    return _case(finding, _decorators(finding, None, limits), [], code.lines(run, INDENT), [])


def replaying_case(finding: Finding) -> Case:
    """The values are for the reader. The test replays the finding itself."""
    failure = dataclasses.replace(finding.failure, message="", frames=(), site=(), cause=None)
    content = finding_file.dumps(dataclasses.replace(finding, failure=failure, known=None))
    packed = base64.b64encode(zlib.compress(content.encode(), 9)).decode()
    values = [
        f"{INDENT}# {row.encode('ascii', 'backslashreplace').decode()}"
        for row in shortened(program(finding))
    ]
    pieces = [
        f'{INDENT * 2}"{piece}"' for piece in textwrap.wrap(packed, 76, break_on_hyphens=False)
    ]
    body = [
        *values,
        f"{INDENT}import fuzzbridge",
        "",
        f"{INDENT}fuzzbridge.assert_fixed(",
        f"{INDENT * 2}ROOT,",
        *pieces[:-1],
        f"{pieces[-1]},",
        f"{INDENT})",
    ]
    return _case(finding, _decorators(finding, None, None), [], body, [])


def _case(
    finding: Finding, head: list[str], parameters: list[str], body: list[str], imports: list[str]
) -> Case:
    target = TargetId.parse(finding.target)
    subject = finding.call.machine or target.function
    if subject == "TestOneInput":
        subject = PurePath(target.path).stem
    words = re.sub("(?<=[a-z])(?=[A-Z])", "_", subject).lower().removeprefix("test")
    name = "_".join(["test", *re.findall("[a-z0-9]+", words), key_of(finding)])
    failure = finding.failure
    where = f" at {failure.location}" if failure.location else ""
    summary = re.sub(r"[^\w ./:<>-]", "?", failure.type + where, flags=re.ASCII)
    rows = [
        *head,
        f"def {name}({', '.join(parameters)}):",
        f'{INDENT}"""{summary} ({mention_of(finding)})"""',
        *body,
    ]
    return Case(name, "\n".join(rows) + "\n", imports)


def _decorators(finding: Finding, node: str | None, limits: Limits | None, *more: str) -> list[str]:
    rows = []
    if finding.known is not None:
        rows += code.lines(call("@pytest.mark.xfail", f"reason={quoted(finding.known)}"))
    if limits:
        options = [f"hash_seed={quoted(finding.hash_seed)}", f"seconds={limits.seconds:g}"]
        if finding.failure.kind != "exception":
            options.append(f"memory={limits.memory >> 20} * 2**20")
        rows += code.lines(
            call("@in_subprocess", *([quoted(node)] if node else []), *options, *more)
        )
    return rows


def _block(statements: list[Code], indent: str) -> list[str]:
    return [row for statement in statements for row in code.lines(statement, indent)]


def _draws(finding: Finding, writer: Writer) -> list[Code]:
    givens = (node["given"] for node in walk(trees_of(finding.call)) if kind_of(node) == "given")
    if not finding.call.draws and "data" not in givens:
        return []
    draws = call("Draws", *writer.recorded([draw.value for draw in finding.call.draws]))
    return [*writer.take_statements(), prefixed("draws = ", draws)]


def _call_body(finding: Finding, original: Original, names: Names, *, isolated: bool) -> list[str]:
    *classes, function = map(code.dotted, original.path)
    statements: list[Code] = []
    passed: list[Code] = []
    if isolated:
        test, runner = "test", "test.__wrapped__.__self__"
    else:
        names.uses_test_module = True
        test, runner = f"{'instance' if classes else 'original'}.{function}", "instance"
        if classes:
            statements.append(f"instance = original.{'.'.join(classes)}()")
    writer = Writer(finding.call, names.refer, runner if classes else None)
    if not isolated:
        passed += [f"{name}={name}" for name in original.fixtures]
        passed += writer.keywords(original.parameters)
    statements += _draws(finding, writer)
    passed += writer.keywords(finding.call.arguments)
    if writer.seed is not None:
        test = f"seeded({test}, {writer.seed:d})"
    return _block([*statements, *writer.take_statements(), call("replay", test, *passed)], INDENT)


def _machine_body(finding: Finding, original: Original, names: Names) -> list[str]:
    machine = names.refer(original.machine or machine_name(finding))
    writer = Writer(finding.call, names.refer, "state._machine")
    statements = _draws(finding, writer)
    for step in finding.call.steps:
        rule = call(f"state.{code.dotted(step.rule)}", *writer.keywords(step.arguments))
        if step.rule.startswith("__") or "." in step.rule:
            raise CannotExport(f"{step.rule!a} is not a rule's name")
        results = [writer.variable(name) for name in step.results]
        statements += [*writer.take_statements(), prefixed(assignment(results, step.unpacks), rule)]
    return [
        "",
        f"{INDENT}def steps(state):",
        *_block(statements or ["pass"], INDENT * 2),
        "",
        f"{INDENT}replay_steps({machine}, steps)",
    ]
