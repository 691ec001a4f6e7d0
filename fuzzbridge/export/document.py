"""The exported file: imports, the definitions that its tests need, and the tests."""

import ast
import functools
import io
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from fuzzbridge.export.cases import Case
from fuzzbridge.export.code import quoted

_HEADER = '"""Regression tests, exported by fuzzbridge. Edit freely: another export only adds."""\n'
_PACKAGE = Path(__file__).parents[1]
_SOURCES = (
    "export/support.py",
    "export/isolation.py",
    "export/harness.py",
    "choices/provider.py",
)


@dataclass(frozen=True)
class _Definition:
    text: str
    uses: frozenset[str]
    is_import: bool = False


def extended(existing: str, cases: list[Case], root: Path, output: Path) -> str:
    """The file with these tests added. Nothing that it already holds is changed."""
    text = existing if existing.strip() else _HEADER
    newline = newline_of(text)
    text += "" if text.endswith("\n") else newline
    module = ast.parse(text)
    present = {name for statement in module.body for name in _bound(statement)}
    library = _library() | {"ROOT": _Definition(_root(root, output), frozenset({"Path"}))}
    needed: set[str] = set()
    pending = [name for case in cases for name in names_used(ast.parse(case.text))]
    while pending:
        name = pending.pop()
        if name in library and name not in present | needed:
            needed.add(name)
            pending.extend(library[name].uses)
    chosen = [definition for name, definition in library.items() if name in needed]
    imports = {line for each in chosen if each.is_import for line in each.text.split("\n")}
    imports.update(line for case in cases for line in case.imports)
    blocks = [each.text for each in chosen if not each.is_import]
    blocks += [case.text.rstrip() for case in cases]
    addition = "".join(f"\n\n{block}\n" for block in blocks)
    return with_imports(text, imports) + addition.replace("\n", newline)


def split_lines(text: str) -> list[str]:
    """The lines as Python counts them, with their endings."""
    return io.StringIO(text, newline="").readlines()


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _root(root: Path, output: Path) -> str:
    folder = Path(os.path.realpath(output)).parent
    if not folder.is_relative_to(root):
        return f"ROOT = Path({quoted(str(root))})"
    levels = len(folder.relative_to(root).parts)
    return "ROOT = Path(__file__).resolve()." + (f"parents[{levels}]" if levels else "parent")


def with_imports(text: str, imports: set[str]) -> str:
    """Each missing import goes before the first leading import that sorts after it."""
    rows, module, newline = split_lines(text), ast.parse(text), newline_of(text)
    leading: list[ast.stmt] = []
    end = 0
    for statement in module.body:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            leading.append(statement)
        elif end or ast.get_docstring(module) is None:
            break
        end = statement.end_lineno or end
    added: dict[int, list[str]] = {}
    for line in sorted(imports - set(map(ast.unparse, leading)), key=_import_order):
        later = (s for s in leading if _import_order(ast.unparse(s)) > _import_order(line))
        at = next((statement.lineno - 1 for statement in later), end)
        starts_group = not leading and (at not in added or line == "import pytest")
        added.setdefault(at, []).append(newline * starts_group + line + newline)
    for at in sorted(added, reverse=True):
        rows[at:at] = added[at]
    return "".join(rows)


def _import_order(line: str) -> tuple[bool, bool, bool, str]:
    keyword, module = line.split()[:2]
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return module != "__future__", not is_standard, keyword == "from", line


@functools.cache
def _library() -> dict[str, _Definition]:
    library: dict[str, _Definition] = {}
    for source in _SOURCES:
        text = (_PACKAGE / source).read_text(encoding="utf-8")
        rows = text.split("\n")
        for statement in ast.parse(text).body:
            if isinstance(statement, ast.Import | ast.ImportFrom):
                _add_imports(library, statement)
                continue
            first = getattr(statement, "decorator_list", None) or [statement]
            segment = "\n".join(rows[first[0].lineno - 1 : statement.end_lineno])
            for name in _bound(statement):
                library[name] = _Definition(segment, names_used(statement))
    return library


def _add_imports(library: dict[str, _Definition], statement: ast.Import | ast.ImportFrom) -> None:
    origin = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
    if origin.startswith("from fuzzbridge"):
        return
    for alias, name in zip(statement.names, _bound(statement), strict=True):
        lines = {f"{origin}import {ast.unparse(alias)}"}
        lines.update(library[name].text.split("\n") if name in library else ())
        library[name] = _Definition("\n".join(lines), frozenset(), is_import=True)


def _bound(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return [alias.asname or alias.name.partition(".")[0] for alias in aliases]
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return sorted(names_used(target))
    return []


def names_used(node: ast.AST) -> frozenset[str]:
    return frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name))


def reserved_names() -> set[str]:
    """The names that a fixture must not hide."""
    return {*_library(), "original", "instance", "draws", "steps"}
