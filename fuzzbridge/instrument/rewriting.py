"""A walk over the code that runs inside functions, shared by the two instrumenting passes."""

import ast
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)

_LOAD = ast.Load()
# Annotations may be kept as text, and patterns admit no calls.
_UNTOUCHED_FIELDS = {"annotation", "returns", "type_params", "pattern", "ctx", "op", "ops"}
_LEAVES = (ast.Name, ast.Constant)


class FunctionRewriter:
    """Calls `rewrite_<Node>` on each node inside a function or lambda, children first."""

    def __init__(self) -> None:
        self._rewriters = {
            getattr(ast, name.removeprefix("rewrite_")): getattr(self, name)
            for name in dir(self)
            if name.startswith("rewrite_")
        }

    def walk(self, node: ast.AST) -> None:
        """Find the functions under a module or class, whose own code is left alone."""
        for field, value in ast.iter_fields(node):
            for child in () if field in _UNTOUCHED_FIELDS else _listed(value):
                if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                    self.enter(child, node)
                    self._inside(child)
                elif _has_parts(child):
                    self.walk(child)

    def enter(self, function: Any, owner: ast.AST) -> None:
        """Called before the nodes of each outermost function or method."""

    def _inside(self, node: Any) -> Any:
        kind = type(node)
        if kind is ast.ClassDef:
            self.walk(node)
        elif kind is ast.Lambda:
            node.body = self._inside(node.body)
        elif kind is ast.FunctionDef or kind is ast.AsyncFunctionDef:
            self.walk(ast.Tuple([*node.decorator_list, *node.args.defaults], _LOAD))
            node.body = [self._inside(statement) for statement in node.body]
        elif kind.__name__ != "TypeAlias":
            for field in node._fields:
                if field in _UNTOUCHED_FIELDS:
                    continue
                child = getattr(node, field, None)
                if type(child) is list:
                    child[:] = [self._inside(c) if _has_parts(c) else c for c in child]
                elif _has_parts(child):
                    setattr(node, field, self._inside(child))
        rewriter = self._rewriters.get(kind)
        return (rewriter and rewriter(node)) or node


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else [value]


def _has_parts(child: object) -> bool:
    return isinstance(child, ast.AST) and type(child) not in _LEAVES


def placed(node: Node, like: Any) -> Node:
    """Give a new node the position of the code that it serves, so line numbers stay right."""
    vars(node).update(
        lineno=like.lineno,
        end_lineno=like.end_lineno,
        col_offset=like.col_offset,
        end_col_offset=like.end_col_offset,
    )
    return node


def name(identifier: str, like: ast.AST) -> ast.Name:
    return placed(ast.Name(identifier, _LOAD), like)


def constant(value: Any, like: ast.AST) -> ast.Constant:
    return placed(ast.Constant(value), like)


def item(container: ast.expr, index: ast.expr, context: ast.expr_context = _LOAD) -> ast.Subscript:
    return placed(ast.Subscript(container, index, context), container)


def call(function: str, arguments: list[ast.expr], like: ast.AST) -> ast.Call:
    return placed(ast.Call(name(function, like), arguments, []), like)
