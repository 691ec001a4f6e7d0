"""Findings as `@example(...)` lines on their original tests, in a unified diff."""

import ast
import difflib
import io
import tokenize
from pathlib import Path

from fuzzbridge.export import code
from fuzzbridge.export.code import CannotExport
from fuzzbridge.export.document import names_used, newline_of, split_lines, with_imports
from fuzzbridge.export.names import Names
from fuzzbridge.export.source import Writer
from fuzzbridge.findings.finding import Finding
from fuzzbridge.replay.jobs import Original
from fuzzbridge.store.files import explained
from fuzzbridge.targets.syntax import called_name


class Patch:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._files: dict[Path, _File] = {}

    def add(self, finding: Finding, original: Original) -> bool:
        """False if the test has that example already."""
        if finding.failure.kind != "exception":
            raise CannotExport(f"a {finding.failure.kind} in an @example would take pytest down")
        if finding.call.machine is not None or original.definition is None:
            raise CannotExport("only a test with @given takes an @example")
        names = Names(original, "")
        writer = Writer(finding.call, names.refer, None)
        example = code.call("example", *writer.keywords(finding.call.arguments))
        if writer.statements or not finding.call.arguments:
            raise CannotExport("its values cannot be written inside @example(...)")
        path = Path(original.definition[0]).resolve()
        if not path.is_relative_to(self._root):
            raise CannotExport(f"its test is defined outside the project, in {path}")
        if path not in self._files:
            self._files[path] = _File(path)
        file = self._files[path]
        if not file.add(original.definition[1], example, finding.known):
            return False
        file.imports.update(names.imports)
        return True

    def diff(self) -> bytes:
        return b"".join(
            file.diff(path.relative_to(self._root).as_posix())
            for path, file in sorted(self._files.items())
        )


class _File:
    def __init__(self, path: Path) -> None:
        with explained(f"cannot read {path}"):
            self._content = path.read_bytes()
        self._encoding = tokenize.detect_encoding(io.BytesIO(self._content).readline)[0]
        self._text = self._content.decode(self._encoding)
        self._module = ast.parse(self._text)
        self._examples: dict[int, list[str]] = {}
        self._added: set[tuple[int, str]] = set()
        self.imports: set[str] = set()

    def add(self, line: int, example: code.Group, known: str | None) -> bool:
        functions = (
            node
            for node in ast.walk(self._module)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            and any(decorator.lineno == line for decorator in node.decorator_list[:1])
        )
        function = next(functions, None)
        if function is None:
            raise CannotExport("its test does not get @given as a decorator")
        wanted = ast.parse(example.line, mode="eval").body
        calls = (n for d in function.decorator_list for n in ast.walk(d) if type(n) is ast.Call)
        if _form(wanted) in map(_form, calls):
            return False
        if (line, example.line) in self._added:
            return False
        for node in self._module.body:
            if node.lineno >= line and getattr(node, "name", None) in names_used(wanted):
                raise CannotExport("its values need a definition that comes after the test")
        self._added.add((line, example.line))
        if known is not None:
            example = code.Group(
                example.opening, example.parts, f").xfail(reason={code.quoted(known)})"
            )
        # Above a decorator that wraps the test, Hypothesis would never see the example.
        line = next(
            (each.lineno for each in function.decorator_list if called_name(each) == "given"), line
        )
        first = split_lines(self._text)[line - 1]
        indent = first[: len(first) - len(first.lstrip())]
        self._examples.setdefault(line, []).extend(code.lines(code.prefixed("@", example), indent))
        return True

    def diff(self, name: str) -> bytes:
        if not self._examples:
            return b""
        rows = split_lines(self._text)
        newline = newline_of(self._text)
        for line in sorted(self._examples, reverse=True):
            rows[line - 1 : line - 1] = [row + newline for row in self._examples[line]]
        imports = self.imports
        if "example" not in (
            alias.asname or alias.name
            for node in self._module.body
            if isinstance(node, ast.ImportFrom) and node.module == "hypothesis"
            for alias in node.names
        ):
            imports = imports | {"from hypothesis import example"}
        changed = with_imports("".join(rows), imports).encode(self._encoding)
        before, after = (io.BytesIO(each).readlines() for each in (self._content, changed))
        labels = (f"a/{name}".encode(), f"b/{name}".encode())
        return b"".join(
            row if row.endswith(b"\n") else row + b"\n\\ No newline at end of file\n"
            for row in difflib.diff_bytes(difflib.unified_diff, before, after, *labels)
        )


def _form(expression: ast.AST) -> list[object]:
    """Equal for expressions that differ only in layout. `ast.dump` cannot print huge numbers."""
    form: list[object] = []
    for node in ast.walk(expression):
        form.append(type(node))
        for _, part in ast.iter_fields(node):
            if not isinstance(part, ast.AST):
                form.append(len(part) if isinstance(part, list) else (type(part), part))
    return form
