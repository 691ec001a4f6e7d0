"""A file's statements, each with its own lines, its names, and where it shows that it has run."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from fuzzbridge.findings.sources import Function

_BLOCK_PARTS = (ast.stmt, ast.ExceptHandler, ast.match_case)


@dataclass
class Statement:
    lines: range
    """Of a compound statement, those of its header."""
    function: str
    """The qualified name, or empty for what runs as its module is imported."""
    aim: int
    """Its first line. For a `def`, an `except` or a `case`, the first that runs below it."""
    uses: set[str]
    binds: set[str]
    is_import: bool


def statements_in(node: ast.AST, prefix: str = "", function: str = "") -> Iterator[Statement]:
    for child in filter(_is_code, ast.iter_child_nodes(node)):
        inner_prefix, inner = prefix, function
        if isinstance(child, Function):
            inner, inner_prefix = prefix + child.name, f"{prefix}{child.name}.<locals>."
        elif isinstance(child, ast.ClassDef):
            inner_prefix = f"{prefix}{child.name}."
        aim: ast.AST | None = child
        if isinstance(child, Function | ast.ExceptHandler | ast.match_case):
            aim = next(filter(_is_code, child.body), None)
        if isinstance(aim, ast.stmt):
            yield _statement(child, inner, aim.lineno)
        yield from statements_in(child, inner_prefix, inner)


def _is_code(node: ast.AST) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return isinstance(node, _BLOCK_PARTS) and not is_text


def _statement(node: ast.AST, function: str, aim: int) -> Statement:
    children = list(ast.iter_child_nodes(node))
    header = [child for child in children if not isinstance(child, _BLOCK_PARTS)]
    parts = [part for child in header for part in ast.walk(child)]
    spanning = parts if len(header) < len(children) else [node]
    lines = [vars(each).get("lineno") for each in (node, *parts)]
    lines += [vars(each).get("end_lineno") for each in spanning]
    uses, binds = set[str](), {node.name} if isinstance(node, ast.ClassDef) else set()
    for part in parts:
        if isinstance(part, ast.Name | ast.Attribute):
            name = part.id if isinstance(part, ast.Name) else part.attr
            (binds if isinstance(part.ctx, ast.Store) else uses).add(name)
        elif isinstance(part, ast.alias):
            binds.add(part.asname or part.name.partition(".")[0])
    span = range(min(filter(None, lines)), max(filter(None, lines)) + 1)
    return Statement(
        span, function, aim, uses, binds, isinstance(node, ast.Import | ast.ImportFrom)
    )
