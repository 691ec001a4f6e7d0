"""The exported file: imports, two constants, and the tests."""

import ast
import io
import os
import sys
from pathlib import Path

from fuzzbridge.export.code import quoted

_HEADER = '"""Regression tests, exported by fuzzbridge. Edit freely: another export only adds."""\n'
_ONCE = """\
ONCE = hypothesis.settings(
    max_examples=1,
    phases=[hypothesis.Phase.generate],
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)"""
_IMPORTS = {
    "fuzzbridge": "import fuzzbridge",
    "hypothesis": "import hypothesis.strategies",
    "pytest": "import pytest",
    "Path": "from pathlib import Path",
}


def extended(existing: str, tests: list[str], root: Path, output: Path) -> str:
    """The file with these tests added. Nothing that it already holds is changed."""
    text = existing if existing.strip() else _HEADER
    newline = newline_of(text)
    text += "" if text.endswith("\n") else newline
    assigned = (s.targets for s in ast.parse(text).body if isinstance(s, ast.Assign))
    present = {name for targets in assigned for name in names_used(targets[0])}
    missing = names_used(ast.parse("".join(tests))) - present
    constants = {"ROOT": _root(root, output), "ONCE": _ONCE}
    head = "\n".join(source for name, source in constants.items() if name in missing)
    addition = f"\n{head}\n" * bool(head) + "".join(f"\n\n{test}" for test in tests)
    imports = {_IMPORTS[name] for name in names_used(ast.parse(addition)) & _IMPORTS.keys()}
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
    kinds: set[tuple[bool, bool]] = set()
    for line in sorted(imports - set(map(ast.unparse, leading)), key=_import_order):
        later = (s for s in leading if _import_order(ast.unparse(s)) > _import_order(line))
        at = next((statement.lineno - 1 for statement in later), end)
        is_first_of_kind = _import_order(line)[:2] not in kinds
        kinds.add(_import_order(line)[:2])
        starts_group = not leading and is_first_of_kind
        added.setdefault(at, []).append(newline * starts_group + line + newline)
    for at in sorted(added, reverse=True):
        rows[at:at] = added[at]
    return "".join(rows)


def _import_order(line: str) -> tuple[bool, bool, bool, str]:
    keyword, module = line.split()[:2]
    is_standard = module.partition(".")[0] in sys.stdlib_module_names
    return module != "__future__", not is_standard, keyword == "from", line


def names_used(node: ast.AST) -> frozenset[str]:
    return frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name))
