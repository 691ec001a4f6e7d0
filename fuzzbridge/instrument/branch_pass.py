"""The pass that bumps a saturating counter at each branch."""

import ast
from collections.abc import Container
from itertools import pairwise
from typing import Any, TypeAlias

from fuzzbridge.instrument.rewriting import FunctionRewriter, call, constant, item, name, placed
from fuzzbridge.instrument.sites import HIT, HITS, MARKERS, NEXT

_JUMPS = (ast.Return, ast.Raise, ast.Continue, ast.Break)

Fork: TypeAlias = tuple[int, int, list[int], list[int]]
"""A condition's first and last line, then the markers that show it true, and false."""


class BranchPass(FunctionRewriter):
    def __init__(self) -> None:
        super().__init__()
        self._marker = MARKERS.start - 1
        self.forks: dict[ast.AST, Fork] = {}
        self.refusals: list[int] = []
        """The markers of the handlers that end in `pass` or `return`."""
        self.aims: dict[int, int] = {}
        """The line for which each marker from `count_lines` stands."""

    def count_lines(self, node: ast.AST, lines: Container[int], *, runs: bool = False) -> None:
        """After the walk, give the statements that start on these lines counters of their own."""
        runs |= isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            if type(block := getattr(node, field, None)) is not list:
                continue
            for at, child in reversed(list(enumerate(block))):
                self.count_lines(child, lines, runs=runs)
                is_text = type(child) is ast.Expr and type(child.value) is ast.Constant
                if runs and isinstance(child, ast.stmt) and child.lineno in lines and not is_text:
                    block.insert(at, self._probe(child))
                    self.aims[self._marker] = child.lineno

    def _new_marker(self, like: ast.AST) -> ast.expr:
        self._marker += 1
        return constant(self._marker, like)

    def _fork(self, node: Any, taken: list[int], untaken: list[int]) -> None:
        self.forks[node] = (node.test.lineno, node.test.end_lineno, taken, untaken)

    def _either_way(self, node: ast.AST) -> list[int]:
        return self.forks[node][2] + self.forks[node][3]

    def _probe(self, like: ast.AST) -> ast.stmt:
        hits, index = name(HITS, like), self._new_marker(like)
        bumped = item(name(NEXT, like), item(hits, index))
        return placed(ast.Assign([item(hits, index, ast.Store())], bumped), like)

    def _count(self, block: list[ast.stmt], at: int = 0) -> None:
        for statement, following in reversed(list(pairwise(block))):
            # Both arms of the next test count, so falling through to it needs no counter.
            if type(following) is ast.If and getattr(statement, "falls_through", False):
                statement.orelse.clear()  # type: ignore[attr-defined]
                self.forks[statement][3][:] = self._either_way(following)
        block.insert(at, self._probe(block[min(at, len(block) - 1)]))

    def _counted(self, value: ast.expr) -> ast.expr:
        hit = call(HIT, [self._new_marker(value)], value)
        return placed(ast.BoolOp(ast.Or(), [hit, value]), value)

    def rewrite_FunctionDef(self, node: Any) -> None:
        self._count(node.body, at=ast.get_docstring(node, clean=False) is not None)

    rewrite_AsyncFunctionDef = rewrite_FunctionDef

    def rewrite_Lambda(self, node: ast.Lambda) -> None:
        node.body = self._counted(node.body)

    def rewrite_If(self, node: Any) -> None:
        self._count(node.body)
        taken = [self._marker]
        if not node.orelse:
            node.orelse.append(self._probe(node.test))
            node.falls_through = isinstance(node.body[-1], _JUMPS)
        elif type(node.orelse[0]) is not ast.If:
            self._count(node.orelse)
        is_chained = type(node.orelse[0]) is ast.If
        self._fork(node, taken, self._either_way(node.orelse[0]) if is_chained else [self._marker])

    def rewrite_For(self, node: Any) -> None:
        self._count(node.body)
        if node.orelse:
            self._count(node.orelse)

    rewrite_AsyncFor = rewrite_While = rewrite_For

    def rewrite_Try(self, node: Any) -> None:
        if node.handlers and not isinstance(node.body[-1], _JUMPS):
            node.body.append(self._probe(node.body[-1]))

    rewrite_TryStar = rewrite_Try

    def rewrite_ExceptHandler(self, node: Any) -> None:
        self._count(node.body)
        self.refusals += [self._marker] * isinstance(node.body[-1], ast.Pass | ast.Return)

    def rewrite_match_case(self, node: Any) -> None:
        self._count(node.body)

    def rewrite_BoolOp(self, node: ast.BoolOp) -> None:
        node.values[1:] = map(self._counted, node.values[1:])

    def rewrite_Compare(self, node: ast.Compare) -> None:
        node.comparators[1:] = map(self._counted, node.comparators[1:])

    def rewrite_IfExp(self, node: ast.IfExp) -> None:
        node.body, node.orelse = self._counted(node.body), self._counted(node.orelse)
        self._fork(node, [self._marker - 1], [self._marker])

    def rewrite_ListComp(self, node: Any) -> None:
        # A filter that always passes counts the elements, whatever their form.
        last = node.generators[-1]
        last.ifs.append(self._counted(constant(True, last.target)))

    rewrite_SetComp = rewrite_DictComp = rewrite_GeneratorExp = rewrite_ListComp
