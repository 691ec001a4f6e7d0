"""The pass that notes the operands of comparisons, look-ups and searches.

Each operand goes through a function that returns it, so the order of evaluation is kept.
"""

import ast
from itertools import count

from fuzzbridge.instrument.matching import outline
from fuzzbridge.instrument.rewriting import FunctionRewriter, call, constant, item, placed
from fuzzbridge.instrument.sites import HITS, NEXT, NOTE, Test, site_number

_OPERATORS: dict[type, Test] = {
    ast.Eq: Test.EQUAL,
    ast.NotEq: Test.EQUAL,
    ast.Lt: Test.LESS,
    ast.LtE: Test.LESS,
    ast.Gt: Test.GREATER,
    ast.GtE: Test.GREATER,
    ast.In: Test.IN,
    ast.NotIn: Test.IN,
}
_METHODS = {
    method: test
    for test, methods in {
        Test.LOOKUP: "get pop",
        Test.PREFIX: "startswith removeprefix",
        Test.SUFFIX: "endswith removesuffix",
        Test.CONTAINS: "find rfind index rindex count split rsplit partition rpartition replace",
        Test.REGEX: "match fullmatch search",
    }.items()
    for method in methods.split()
}


class OperandPass(FunctionRewriter):
    def __init__(self, salt: int) -> None:
        """`salt` keeps the sites of different files apart."""
        super().__init__()
        self._serials = count(salt << 20)

    def _noted(self, test: Test, *operands: ast.expr) -> list[ast.expr]:
        site = site_number(next(self._serials), test)
        return [
            call(NOTE, [constant(site + position, operand), operand], operand)
            for position, operand in enumerate(operands)
        ]

    def rewrite_Compare(self, node: ast.Compare) -> None:
        operands = [node.left, *node.comparators]
        for at, operator in enumerate(node.ops):
            if (test := _OPERATORS.get(type(operator))) is not None:
                operands[at : at + 2] = self._noted(test, *operands[at : at + 2])
        node.left, *node.comparators = operands

    def rewrite_Subscript(self, node: ast.Subscript) -> None:
        container, key = node.value, node.slice
        if isinstance(container, ast.Name) and container.id in (HITS, NEXT):
            return
        is_name = isinstance(key, ast.Constant) and isinstance(key.value, str | bytes)
        is_computed = isinstance(key, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
        if isinstance(node.ctx, ast.Load) and (is_name or is_computed):
            node.value, node.slice = self._noted(Test.LOOKUP, container, key)

    def rewrite_Call(self, node: ast.Call) -> None:
        method, arguments = node.func, node.args
        if not isinstance(method, ast.Attribute) or method.attr not in _METHODS or not arguments:
            return
        if any(isinstance(argument, ast.Starred) for argument in arguments):
            return
        test = _METHODS[method.attr]
        if test is Test.REGEX and isinstance(method.value, ast.Name) and method.value.id == "re":
            arguments[:2] = self._noted(test, *arguments[:2])
            return
        taken = 2 if test in (Test.REGEX, Test.PREFIX) else 1
        method.value, *arguments[:taken] = self._noted(test, method.value, *arguments[:taken])

    def rewrite_Match(self, node: ast.Match) -> None:
        outlines = tuple(outline(case.pattern, self._serials) for case in node.cases)
        both = self._noted(Test.MATCH, node.subject, constant(outlines, node.subject))
        pair = placed(ast.Tuple(both, ast.Load()), node.subject)
        node.subject = item(pair, constant(0, pair))
