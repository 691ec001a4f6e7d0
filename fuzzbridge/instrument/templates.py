"""Compiles a source file into instrumented code, and caches it apart from the .pyc files."""

import ast
import contextlib
import hashlib
import marshal
import os
import sys
import warnings
import zlib
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType
from typing import TypeAlias

import platformdirs
import pytest
from _pytest.assertion.rewrite import rewrite_asserts

from fuzzbridge.errors import UsageError
from fuzzbridge.instrument.branch_pass import BranchPass
from fuzzbridge.instrument.operand_pass import OperandPass
from fuzzbridge.instrument.sites import MARKERS
from fuzzbridge.store.files import write_atomically

Key: TypeAlias = tuple[str, int]
Templates: TypeAlias = dict[Key, tuple[CodeType, CodeType, CodeType]]
"""For each function: its code as it is, counting branches, and noting operands as well."""


def key_of(code: CodeType) -> Key:
    return code.co_qualname, code.co_firstlineno


def load_templates(source: bytes, filename: str, *, rewritten: bool) -> Templates:
    """`rewritten` says that pytest has rewritten the module's assertions."""
    folder = os.environ.get("FUZZBRIDGE_CACHE") or platformdirs.user_cache_dir("fuzzbridge")
    # One entry for each file, so that editing it does not pile up entries.
    name = repr((filename, rewritten, sys.version, sys.flags.optimize))
    entry = Path(folder, hashlib.sha256(name.encode()).hexdigest()[:32])
    stamp = hashlib.sha256(_passes_stamp() + source).digest()
    with contextlib.suppress(OSError, EOFError, ValueError, TypeError):
        stored = entry.read_bytes()
        if stored.startswith(stamp):
            cached: Templates = marshal.loads(stored[len(stamp) :])
            return cached
    variants = [
        {key_of(code): code for code in _nested(module) if not code.co_name.startswith("<")}
        for module in compile_variants(source, filename, rewritten=rewritten)
    ]
    plain, counting, tracing = variants
    shared = [key for key in plain if key in counting and key in tracing]
    templates = {key: (plain[key], counting[key], tracing[key]) for key in shared}
    # Without a cache the next start is slower, and no less right.
    with contextlib.suppress(OSError, UsageError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(entry, stamp + marshal.dumps(templates), durable=False)
    return templates


def compile_variants(source: bytes, filename: str, *, rewritten: bool = False) -> list[CodeType]:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source, filename)
        if rewritten:
            rewrite_asserts(tree, source, filename)
        variants = [compile(tree, filename, "exec", dont_inherit=True)]
        for instrumenting in (BranchPass(), OperandPass(zlib.crc32(source) & 0xFFFF)):
            instrumenting.walk(tree)
            variants.append(compile(tree, filename, "exec", dont_inherit=True))
    return variants


def link(code: CodeType, index_of: Callable[[int], int]) -> CodeType:
    """Give each marker in a template the index of its counter."""
    constants = list(code.co_consts)
    for at, value in enumerate(constants):
        if type(value) is int and value in MARKERS:
            constants[at] = index_of(value)
        elif type(value) is CodeType:
            constants[at] = link(value, index_of)
    return code.replace(co_consts=tuple(constants))


def _nested(code: CodeType) -> Iterator[CodeType]:
    for value in code.co_consts:
        if type(value) is CodeType:
            yield value
            yield from _nested(value)


@cache
def _passes_stamp() -> bytes:
    passes = ("sites", "rewriting", "matching", "branch_pass", "operand_pass", "templates")
    sources = (Path(__file__).with_name(f"{name}.py").read_bytes() for name in passes)
    return hashlib.sha256(b"".join(sources) + pytest.__version__.encode()).digest()
