"""Keeps the source of code that is compiled from strings, so that it can be instrumented too."""

import __future__

import ast
import copy
import dis
import sys
from collections import deque
from collections.abc import Iterator
from functools import cache
from types import CodeType
from typing import Any

from fuzzbridge.findings.origins import Origin, origin_of

_LONGEST_SOURCE = 200_000
_MOST_TRIES = 8
_DECIDING = {*dis.hasjrel, *dis.hascompare, dis.opmap["CONTAINS_OP"]}

_sources: deque[Any] = deque(maxlen=10_000)


@cache
def keep_sources() -> None:
    """Call it before the user's code is imported."""
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "compile":
        source, caller = arguments[0], sys._getframe().f_back
        if caller is None or caller.f_globals.get("__name__") == "ast":
            return
        file = caller.f_code.co_filename
        if file.startswith("<frozen importlib") or origin_of(file) is Origin.TOOL:
            return
        if isinstance(source, ast.AST) or (source and len(source) < _LONGEST_SOURCE):
            _sources.append(source)


def can_guide(code: CodeType) -> bool:
    is_function = code.co_name == "<lambda>" or not code.co_name.startswith("<")
    return is_function and not _DECIDING.isdisjoint(code.co_code[::2])


def future_flags(code: CodeType) -> int:
    return code.co_flags & __future__.annotations.compiler_flag


def likely_sources(code: CodeType) -> Iterator[bytes | ast.Module]:
    """The newest first."""
    texts = (each for each in code.co_consts if type(each) is str and each.isidentifier())
    words = [word.encode() for word in (code.co_name.strip("<>"), *code.co_names, *texts)]
    tries = _MOST_TRIES
    for source in reversed(_sources.copy()):
        if isinstance(source, ast.Expression):
            yield ast.Module([ast.copy_location(ast.Expr(b := copy.deepcopy(source.body)), b)], [])
        elif isinstance(source, ast.Module):
            yield copy.deepcopy(source)
        elif isinstance(source, bytes) and all(word in source for word in words):
            yield source.lstrip(b" \t")
        else:
            continue
        if not (tries := tries - 1):
            return
