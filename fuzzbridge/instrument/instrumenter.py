"""Instruments the code that a test turns out to use, by swapping functions' code in place.

A profiled execution shows which files are in use. Each of their functions then gets a tripwire,
and gets counters of its own only once it has run.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FrameType, FunctionType
from typing import Any

from fuzzbridge.findings.origins import Origin, origin_of
from fuzzbridge.instrument import operands
from fuzzbridge.instrument.constants import constants_of
from fuzzbridge.instrument.counters import Counters
from fuzzbridge.instrument.functions import functions_of, index_new_functions
from fuzzbridge.instrument.sites import HITS
from fuzzbridge.instrument.templates import Key, key_of, link, load_templates

_MOST_RESCANS = 3


@dataclass(eq=False)
class _File:
    name: str
    namespace: dict[str, Any]
    units: dict[Key, "_Unit"] = field(default_factory=dict)
    indices: dict[int, int] = field(default_factory=dict)
    functions_seen: int = 0


@dataclass(eq=False)
class _Unit:
    """One `def`, and the function objects made from it."""

    file: _File
    plain: CodeType
    counting: CodeType
    tracing: CodeType
    functions: list[FunctionType] = field(default_factory=list)
    dormant: CodeType | None = None
    awake: bool = False
    rescans: int = 0


class Instrumenter:
    def __init__(self, on_constant: Callable[[Any], None]) -> None:
        self.counters = Counters()
        self._on_constant = on_constant
        self._files: dict[str, _File | None] = {}
        self._sighted: dict[str, dict[str, Any]] = {}
        self._by_tripwire: dict[int, list[_Unit]] = {}
        self._awake: list[_Unit] = []

    @contextmanager
    def discovering(self) -> Iterator[None]:
        """Note the files that run meanwhile. `update` instruments them."""
        files, sighted = self._files, self._sighted

        def profile(frame: FrameType, event: str, _: object) -> None:
            if event == "call":
                name = frame.f_code.co_filename
                if name not in files and name not in sighted:
                    if origin_of(name) is Origin.TOOL:
                        files[name] = None
                    elif _is_used_by_test(frame):
                        sighted[name] = frame.f_globals

        threading.setprofile(profile)
        sys.setprofile(profile)
        try:
            yield
        finally:
            sys.setprofile(None)
            threading.setprofile(None)

    @contextmanager
    def tracing(self) -> Iterator[None]:
        """Note operands meanwhile, for `operands.take_comparisons`."""
        for unit in self._awake:
            for function in unit.functions:
                function.__code__ = unit.tracing
        operands.log.clear()
        try:
            yield
        finally:
            for unit in self._awake:
                for function in unit.functions:
                    function.__code__ = unit.counting

    def update(self) -> bool:
        """Instrument whatever has newly run. Says whether there was any."""
        units = [u for wire in self.counters.take_tripped() for u in self._by_tripwire[wire]]
        # A function that woke earlier and still trips has left a closure behind.
        strays = [unit for unit in units if unit.awake and unit.rescans < _MOST_RESCANS]
        sleepers = [unit for unit in units if not unit.awake]
        if not (self._sighted or strays or sleepers):
            return False
        for unit in sleepers:
            self._wake(unit)
        if self._sighted or strays:
            index_new_functions()
        for unit in strays:
            unit.rescans += 1
            self._adopt_functions(unit.file, verify=False)
        while self._sighted:
            name, namespace = self._sighted.popitem()
            self._files[name] = self._load(name, namespace)
        self.counters.settle()
        return True

    def branch_names(self) -> Iterator[tuple[int, str]]:
        """Each counter, with a name that does not depend on the order in which code first ran."""
        for file in filter(None, self._files.values()):
            module = file.namespace.get("__name__")
            yield from ((index, f"{module} {marker}") for marker, index in file.indices.items())

    def _load(self, name: str, namespace: dict[str, Any]) -> _File | None:
        # Frozen and bundled modules name their source only in __file__.
        is_frozen = name.startswith("<frozen ") or not (name.startswith("<") or Path(name).exists())
        path = Path(namespace.get("__file__") or name).with_suffix(".py") if is_frozen else name
        try:
            source = Path(path).read_bytes()
            templates = load_templates(source, name, rewritten="@pytest_ar" in namespace)
        except (OSError, SyntaxError, ValueError, RecursionError):
            return None
        file = _File(name, namespace)
        file.units = {key: _Unit(file, *variants) for key, variants in templates.items()}
        self._adopt_functions(file, verify=True)
        return file

    def _adopt_functions(self, file: _File, *, verify: bool) -> None:
        functions = functions_of(file.name)
        for function in functions[file.functions_seen :]:
            code = function.__code__
            unit = file.units.get(key_of(code))
            if unit is None or code.co_freevars != unit.plain.co_freevars:
                continue
            # The file may have been edited since the import, or the code made by another hook.
            if code == unit.plain or (not verify and HITS in code.co_names):
                unit.functions.append(function)
                function.__code__ = unit.counting if unit.awake else self._dormant(unit)
        file.functions_seen = len(functions)

    def _dormant(self, unit: _Unit) -> CodeType:
        if unit.dormant is None:
            wire = self.counters.allocate_tripwire()
            self._by_tripwire.setdefault(wire, []).append(unit)
            unit.dormant = link(unit.counting, lambda _: wire)
        return unit.dormant

    def _wake(self, unit: _Unit) -> None:
        indices = unit.file.indices

        def index_of(marker: int) -> int:
            if marker not in indices:
                indices[marker] = self.counters.allocate()
            return indices[marker]

        unit.counting, unit.tracing = link(unit.counting, index_of), link(unit.tracing, index_of)
        unit.awake = True
        self._awake.append(unit)
        for function in unit.functions:
            function.__code__ = unit.counting
        for value in constants_of(unit.plain, unit.file.namespace):
            self._on_constant(value)


def _is_used_by_test(frame: FrameType | None) -> bool:
    """Whether the user's code made this call, rather than a tool or an import in progress."""
    is_users = False
    while frame is not None:
        code = frame.f_code
        origin = origin_of(code.co_filename)
        if code.co_name == "<module>" or code.co_filename.startswith("<frozen importlib"):
            return False
        if origin is Origin.TOOL:
            return is_users
        is_users = is_users or origin is Origin.USER
        frame = frame.f_back
    return is_users
