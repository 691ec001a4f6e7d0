"""Source files and their statements, read so that a test's fake file system is not in the way."""

import ast
import contextlib
import copy
import hashlib
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import decode_source
from io import FileIO
from typing import TypeAlias
from zipimport import zipimporter

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Aims: TypeAlias = Mapping[str, frozenset[int]]
"""Lines to steer toward. A file is known by its digest, since what runs may be a copy."""

_LONGEST_STATEMENT = 500
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_NAMES = ("id", "attr", "arg", "name")


def read_source(filename: str) -> bytes | None:
    """Neither `mock.patch("builtins.open")` nor pyfakefs replaces FileIO."""
    try:
        with FileIO(filename) as file:
            return file.readall()
    except (OSError, ValueError):
        return _read_zipped(filename)


def digest_of(source: bytes) -> str:
    """The same whichever line endings a checkout has."""
    return hashlib.sha256(source.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _read_zipped(filename: str) -> bytes | None:
    for importer in list(sys.path_importer_cache.values()):
        if isinstance(importer, zipimporter) and filename.startswith(importer.archive):
            with contextlib.suppress(OSError, ImportError):
                return importer.get_data(filename)
    return None


@dataclass(frozen=True)
class Source:
    lines: list[str]
    tree: ast.Module

    def line(self, number: int) -> str:
        return self.lines[number - 1].strip() if 0 < number <= len(self.lines) else ""

    def enclosing(self, first: int, last: int | None = None) -> list[ast.stmt]:
        """The statements that hold these lines, outermost first."""
        path: list[ast.stmt] = []
        node: ast.AST = self.tree
        while inner := [s for s in _children(node) if _spans(s, first, last or first)]:
            path.append(node := inner[0])
        return path

    def holds(self, function: str, code: str) -> bool:
        """Whether a function of this name has a statement that `text_of` spells so."""
        named = (n for n in ast.walk(self.tree) if isinstance(n, Function) and n.name == function)
        return any(text_of(each) == code for node in named for each in statements_of(node))


@lru_cache(256)
def source_of(filename: str) -> Source | None:
    if (content := read_source(filename)) is None:
        return None
    try:
        lines = decode_source(content).split("\n")
    except (SyntaxError, ValueError):
        return None
    return Source(lines, _parsed(content) or ast.Module([], []))


def statements_of(node: ast.AST) -> Iterator[ast.stmt]:
    """At any depth, in the order of the source, less docstrings."""
    for child in _children(node):
        if not (isinstance(child, ast.Expr) and isinstance(child.value, ast.Constant)):
            yield child
            yield from statements_of(child)


def text_of(statement: ast.stmt) -> str:
    """Its header alone, and the same however it is formatted or commented."""
    header = copy.copy(statement)
    vars(header).update({block: [] for block in _BLOCKS if hasattr(header, block)})
    try:
        return ast.unparse(header).strip()[:_LONGEST_STATEMENT]
    except (ValueError, RecursionError):
        return type(statement).__name__


def without_names(code: str) -> str:
    """The same for statements that differ only in what things are called."""
    tree = _parsed(code + " pass" * code.endswith(":"))
    if tree is None:
        return code
    for node in ast.walk(tree):
        vars(node).update({field: "_" for field in _NAMES if getattr(node, field, None)})
    return ast.unparse(tree)


def _parsed(source: str | bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _children(node: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif isinstance(child, ast.ExceptHandler | ast.match_case):
            yield from child.body


def _spans(statement: ast.stmt, first: int, last: int) -> bool:
    start = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return bool(start <= first and last <= (statement.end_lineno or start))
