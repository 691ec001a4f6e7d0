"""Compiles a source file into instrumented code, and caches it apart from the .pyc files."""

import ast
import contextlib
import hashlib
import marshal
import os
import sys
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from io import FileIO
from pathlib import Path
from types import CodeType
from typing import NamedTuple, TypeAlias

import platformdirs
import pytest
from _pytest.assertion.rewrite import rewrite_asserts

from fuzzbridge.findings.sources import read_source
from fuzzbridge.instrument.branch_pass import BranchPass, Fork
from fuzzbridge.instrument.operand_pass import OperandPass
from fuzzbridge.instrument.sites import MARKERS

Key: TypeAlias = tuple[object, ...]
Templates: TypeAlias = dict[Key, tuple[CodeType, CodeType, CodeType]]
"""For each function: its code as it is, counting branches, and noting operands as well."""

_HEADER = 32 + 4


class Compiled(NamedTuple):
    templates: Templates
    forks: list[Fork]
    site_lines: dict[int, int]
    aims: dict[int, int]
    """By marker, the lines that were asked to be counted."""
    refusals: list[int]


def key_of(code: CodeType) -> Key:
    if code.co_name != "<lambda>":
        return code.co_qualname, code.co_firstlineno
    # Several may share a line, but they end in different places.
    ends = ((line or 0, column or 0) for _, line, _, column in code.co_positions() if column)
    return code.co_qualname, code.co_firstlineno, max(ends, default=None)


@lru_cache(512)
def load_templates(
    source: bytes,
    filename: str,
    config: pytest.Config | None = None,
    aims: frozenset[int] = frozenset(),
) -> Compiled:
    """With `config`, pytest has rewritten the module's assertions."""
    rewriting = config and bool(config.getini("enable_assertion_pass_hook"))
    # One entry for each file, so that editing it does not pile up entries.
    name = repr((filename, rewriting, bool(aims), sys.version, sys.flags.optimize))
    entry = prepare_cache() + hashlib.sha256(name.encode()).hexdigest()[:32]
    stamp = hashlib.sha256(_passes_stamp() + repr(sorted(aims)).encode() + source).digest()
    stored = read_source(entry) or b""
    # The checksum tells an entry that another process is still writing.
    if stored[:_HEADER] == stamp + _checksum(stored[_HEADER:]):
        return Compiled(*marshal.loads(stored[_HEADER:]))
    compiled = compile_templates(source, filename, config, aims=aims)
    # Without a cache the next start is slower, and no less right.
    with contextlib.suppress(OSError), FileIO(entry, "w") as file:
        content = marshal.dumps(tuple(compiled))
        file.write(stamp + _checksum(content) + content)
    return compiled


@cache
def prepare_cache() -> str:
    """Call it before a fixture can fake the file system. Returns the start of entries' paths."""
    folder = os.environ.get("FUZZBRIDGE_CACHE") or platformdirs.user_cache_dir("fuzzbridge")
    with contextlib.suppress(OSError):
        os.makedirs(folder, exist_ok=True)
    _passes_stamp()
    return os.path.abspath(folder) + os.sep


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4)


def compile_templates(
    source: bytes | ast.Module,
    filename: str,
    config: pytest.Config | None = None,
    flags: int = 0,
    aims: frozenset[int] = frozenset(),
) -> Compiled:
    variants, branches, operands = compile_variants(source, filename, config, flags, aims)
    plain, counting, tracing = map(_by_key, variants)
    shared = [key for key in plain if key in counting and key in tracing]
    templates = {key: (plain[key], counting[key], tracing[key]) for key in shared}
    forks = list(branches.forks.values())
    return Compiled(templates, forks, operands.lines, branches.aims, branches.refusals)


def _by_key(module: CodeType) -> dict[Key, CodeType]:
    functions = [c for c in _nested(module) if c.co_name == "<lambda>" or c.co_name[0] != "<"]
    counts = Counter(keys := list(map(key_of, functions)))
    return {key: code for key, code in zip(keys, functions, strict=True) if counts[key] == 1}


def compile_variants(
    source: bytes | ast.Module,
    filename: str,
    config: pytest.Config | None = None,
    flags: int = 0,
    aims: frozenset[int] = frozenset(),
) -> tuple[list[CodeType], BranchPass, OperandPass]:
    with warnings.catch_warnings(action="ignore"):
        if isinstance(source, bytes):
            tree = ast.parse(source, filename)
        else:
            tree, source = source, ast.dump(source).encode()
        if config:
            rewrite_asserts(tree, source, filename, config)
        branches, operands = BranchPass(), OperandPass(zlib.crc32(source) & 0xFFFFF)
        compiled = partial(compile, tree, filename, "exec", flags, dont_inherit=True)
        plain = compiled()
        branches.walk(tree)
        if aims:
            branches.count_lines(tree, aims)
        counting = compiled()
        operands.walk(tree)
        return [plain, counting, compiled()], branches, operands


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
