"""The pass that notes the operands of comparisons, look-ups and searches.

Each operand goes through a function that returns it, so the order of evaluation is kept.
"""

import ast
import copy
import re
from itertools import count
from typing import Any

from fuzzbridge.instrument.matching import outline
from fuzzbridge.instrument.rewriting import FunctionRewriter, call, constant, item, name, placed
from fuzzbridge.instrument.sites import (
    HIT,
    HITS,
    NEXT,
    NOTE,
    POSITION_BITS,
    SERIAL_BITS,
    Test,
    site_number,
)

_OPERATORS: dict[type, Test] = {
    **dict.fromkeys((ast.Eq, ast.NotEq, ast.Is, ast.IsNot), Test.EQUAL),
    **dict.fromkeys((ast.Lt, ast.LtE), Test.LESS),
    **dict.fromkeys((ast.Gt, ast.GtE), Test.GREATER),
    **dict.fromkeys((ast.In, ast.NotIn), Test.IN),
}


def _by_name(names: dict[Test, str]) -> dict[str, Test]:
    return {each: test for test, listed in names.items() for each in listed.split()}


# These compare in C: methods their object with an argument, and functions their arguments.
_METHODS = _by_name(
    {
        Test.EQUAL: "__eq__ issubset issuperset isdisjoint intersection difference",
        Test.LOOKUP: "get pop",
        Test.PREFIX: "startswith removeprefix",
        Test.SUFFIX: "endswith removesuffix",
        Test.CONTAINS: "find rfind index rindex count split rsplit partition rpartition replace "
        "remove discard",
        Test.REGEX: "match fullmatch search findall finditer",
    }
)
_FUNCTIONS = _by_name(
    {
        Test.EQUAL: "eq ne compare_digest isclose",
        Test.LESS: "lt le gt ge min max",
        Test.CONTAINS: "contains bisect bisect_left bisect_right",
        Test.ATTRIBUTE: "getattr hasattr",
    }
)
# Each asks what a pattern would.
_CLASSES = {
    **dict.fromkeys(("isdigit", "isdecimal", "isnumeric"), "[0-9][0-9]{0,2}[0-9]{0,3}"),
    **dict.fromkeys(("isalpha", "isalnum", "isidentifier", "islower"), "[a-z]+"),
    **{"isupper": "[A-Z]+", "istitle": "[A-Z][a-z]*", "isspace": r"\s"},
}
_SPECIAL_AT_ZERO = {"sqrt", "isqrt", "log", "log2", "log10"}
_DECODER = re.compile(
    r"decode|^loads$|^un[a-z]|^a2b_|^decompress$|^from|^parse_qs|^str[a-z]time$"
    r"|^(literal_eval|int|float|Decimal|UUID|ip_address)$"
)


def _is_noted(called: str) -> bool:
    return called in _METHODS or called in _FUNCTIONS or bool(_DECODER.search(called))


class OperandPass(FunctionRewriter):
    def __init__(self, salt: int) -> None:
        """`salt` keeps the sites of different files apart."""
        super().__init__()
        self._functions = count(salt << 16 | 1)
        self._serials = count()
        self._receivers: dict[ast.AST, int] = {}
        self._methods: dict[ast.AST, int] = {}
        self._held_methods: dict[str, ast.Attribute] = {}
        self._branching: set[ast.AST] = set()
        self.lines: dict[int, int] = {}
        """The line of each site."""

    def enter(self, function: Any, owner: ast.AST) -> None:
        self._serials = count(next(self._functions) << SERIAL_BITS)
        first = function.args.args[0].arg if function.args.args else ""
        if isinstance(owner, ast.ClassDef) and first == "self":
            self._methods[function] = self._receivers.setdefault(owner, next(self._serials))
        for node in ast.walk(function):
            self._branching.update(self._conditions(node))

    def _conditions(self, node: ast.AST) -> list[ast.expr]:
        """The parts whose truth the counters show."""
        match node:
            case ast.If() | ast.While() | ast.IfExp() | ast.Assert():
                return [node.test]
            case ast.comprehension():
                return node.ifs
            case ast.BoolOp():
                return node.values if node in self._branching else node.values[:-1]
            case ast.UnaryOp(ast.Not()) if node in self._branching:
                return [node.operand]
        return []

    def _noted(self, test: Test, *operands: ast.expr, serial: int = 0) -> list[ast.expr]:
        site = site_number(serial or next(self._serials), test)
        self.lines[site >> POSITION_BITS] = operands[0].lineno
        return [
            call(NOTE, [constant(site + position, operand), operand], operand)
            for position, operand in enumerate(operands)
        ]

    def _with_truth(self, node: ast.expr) -> ast.expr:
        return node if node in self._branching else self._noted(Test.TRUTH, node)[0]

    def rewrite_FunctionDef(self, node: Any) -> None:
        if node in self._methods:
            at = ast.get_docstring(node, clean=False) is not None
            first = node.body[at]
            [noted] = self._noted(Test.RECEIVER, name("self", first), serial=self._methods[node])
            node.body.insert(at, placed(ast.Expr(noted), first))

    rewrite_AsyncFunctionDef = rewrite_FunctionDef

    def rewrite_Compare(self, node: ast.Compare) -> ast.expr:
        operands = [node.left, *node.comparators]
        if isinstance(node.ops[0], ast.Is | ast.IsNot) and isinstance(operands[1], ast.Constant):
            return node
        for at, operator in enumerate(node.ops):
            operands[at : at + 2] = self._noted(_OPERATORS[type(operator)], *operands[at : at + 2])
        node.left, *node.comparators = operands
        return self._with_truth(node)

    def rewrite_BinOp(self, node: ast.BinOp) -> ast.expr:
        divides = isinstance(node.op, ast.Div | ast.FloorDiv | ast.Mod)
        if divides and not isinstance(node.right, ast.Constant | ast.Tuple):
            [node.right] = self._noted(Test.ZERO, node.right)
        return self._noted(Test.ZERO, node)[0] if node in self._branching else node

    def rewrite_Subscript(self, node: ast.Subscript) -> None:
        container, key = node.value, node.slice
        if isinstance(container, ast.Name) and container.id in (HITS, NEXT):
            return
        if isinstance(key, ast.Constant):
            is_wanted = isinstance(key.value, str | bytes)
        else:
            parts = key.elts if isinstance(key, ast.Tuple) else [key]
            is_wanted = not any(isinstance(p, ast.Slice | ast.Starred | ast.UnaryOp) for p in parts)
        if isinstance(node.ctx, ast.Load) and is_wanted:
            node.value, node.slice = self._noted(Test.LOOKUP, container, key)

    def rewrite_Assign(self, node: ast.Assign) -> None:
        """pytest's assertions look a method up first, and call it by a temporary name."""
        temporary, method = getattr(node.targets[0], "id", ""), node.value
        if temporary.startswith("@py_assert"):
            self._held_methods.pop(temporary, None)
            if isinstance(method, ast.Attribute) and _is_noted(method.attr):
                self._held_methods[temporary] = copy.copy(method)

    def rewrite_Call(self, node: ast.Call) -> ast.expr:
        if isinstance(node.func, ast.Name) and node.func.id in self._held_methods:
            node.func = self._held_methods.pop(node.func.id)
        callee, arguments = node.func, node.args
        called = getattr(callee, "attr", None) or getattr(callee, "id", "")
        if isinstance(callee, ast.Attribute) and called in _CLASSES and not arguments:
            pattern = constant(_CLASSES[called], callee.value)
            callee.value = _one_of(self._noted(Test.REGEX, pattern, callee.value), 1)
            return self._with_truth(node)
        if called == HIT or not arguments or any(type(a) is ast.Starred for a in arguments):
            return node
        if isinstance(callee, ast.Attribute) and (test := _METHODS.get(called)) is not None:
            if (
                test is Test.REGEX
                and isinstance(callee.value, ast.Name)
                and callee.value.id == "re"
            ):
                arguments[:2] = self._noted(test, *arguments[:2])
                return node
            taken = 2 if test in (Test.REGEX, Test.PREFIX) else 1
            callee.value, *arguments[:taken] = self._noted(test, callee.value, *arguments[:taken])
            return self._with_truth(node) if test in (Test.PREFIX, Test.SUFFIX) else node
        if called in _FUNCTIONS and len(arguments) > 1:
            if _FUNCTIONS[called] is not Test.ATTRIBUTE or type(arguments[1]) is not ast.Constant:
                arguments[:2] = self._noted(_FUNCTIONS[called], *arguments[:2])
        elif called in _SPECIAL_AT_ZERO:
            arguments[:1] = self._noted(Test.ZERO, arguments[0])
        elif _DECODER.search(called):
            node.func, *arguments[:3] = self._noted(Test.CALL, callee, *arguments[:3])
        return node

    def rewrite_Match(self, node: ast.Match) -> None:
        outlines = tuple(outline(case.pattern, self._serials) for case in node.cases)
        both = self._noted(Test.MATCH, node.subject, constant(outlines, node.subject))
        node.subject = _one_of(both, 0)


def _one_of(operands: list[ast.expr], at: int) -> ast.expr:
    """All are evaluated, and one is the value."""
    together = placed(ast.Tuple(operands, ast.Load()), operands[at])
    return item(together, constant(at, together))
