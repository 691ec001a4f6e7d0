"""What can be told about a target from its file's source, without importing it."""

import ast
from pathlib import Path

from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.ids import TargetId


def path_of(target: str, root: Path) -> Path | None:
    path = root / TargetId.parse(target).path
    try:
        return path if path.suffix == ".py" and path.is_file() else None
    except OSError:
        return None


def imports_atheris(target: str, root: Path) -> bool:
    return any(
        (isinstance(node, ast.Import) and any(alias.name == "atheris" for alias in node.names))
        or (isinstance(node, ast.ImportFrom) and node.module == "atheris")
        for node in _nodes(target, root)
    )


def is_harness(finding: Finding, root: Path) -> bool:
    """Whether the target takes bytes from atheris. A file may also hand it a Hypothesis test."""
    name = TargetId.parse(finding.target).function
    match list(finding.call.arguments.values()):
        case [{"bytes": _}] if name == "TestOneInput" or imports_atheris(finding.target, root):
            return not any(
                isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
                and node.name == name
                and any(map(is_given, node.decorator_list))
                for node in _nodes(finding.target, root)
            )
    return False


def is_given(decorator: ast.expr) -> bool:
    return isinstance(decorator, ast.Call) and ast.unparse(decorator.func).endswith("given")


def uses_provider(target: str, root: Path) -> bool:
    """Whether the harness, or a module beside it, mentions FuzzedDataProvider."""
    files = (root / TargetId.parse(target).path).parent.glob("*.py")
    return any(b"FuzzedDataProvider" in file.read_bytes() for file in files if file.is_file())


def _nodes(target: str, root: Path) -> list[ast.AST]:
    path = path_of(target, root)
    try:
        return list(ast.walk(ast.parse(path.read_bytes()))) if path else []
    except (OSError, SyntaxError, ValueError):
        return []
