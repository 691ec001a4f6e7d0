"""Instruments the code that a test turns out to use, by swapping functions' code in place.

A watched execution shows which files are in use. Each of their functions then gets a tripwire,
and gets counters of its own only once it has run.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from types import CodeType, FrameType, FunctionType
from typing import Any, Self
from weakref import WeakSet

from fuzzbridge.findings.origins import Origin, origin_of
from fuzzbridge.findings.sources import Aims, digest_of, read_source
from fuzzbridge.instrument import departures, generated, operands
from fuzzbridge.instrument.constants import Constants
from fuzzbridge.instrument.counters import Counters, hit
from fuzzbridge.instrument.functions import functions_of
from fuzzbridge.instrument.lookout import Lookout
from fuzzbridge.instrument.sites import HIT, HITS
from fuzzbridge.instrument.templates import compile_templates, key_of, link, load_templates
from fuzzbridge.instrument.units import File, Unit

_MOST_RESCANS = 3
_MOST_GENERATED = 64
"""A test may compile new code for each input."""
# What these do depends on timing and on the process, and hardly on the input.
_PLUMBING = re.compile(
    r"asyncio\.(\w*events|runners|tasks|futures|coroutines)|concurrent\..*|logging|selectors|signal"
    r"|socket|threading|_?weakref(set)?|(_py_)?warnings|abc|typing|traceback|linecache|contextlib"
    r"|re(\._\w+)?"
)
_UNCOMPILABLE = (SyntaxError, ValueError, TypeError, RecursionError)


class Instrumenter:
    """Use it as a context manager, which puts the plain code back."""

    def __init__(
        self,
        on_constant: Callable[[Any], None],
        *,
        enabled: bool = True,
        aims: Aims | None = None,
        test_file: str = "",
    ) -> None:
        self._enabled, self._aims, self.test_file = enabled, aims or {}, test_file
        self._adopted: WeakSet[FunctionType] = WeakSet()
        self.counters = Counters()
        self.constants = Constants(on_constant)
        self.files: dict[str, File | None] = {}
        self._sighted: dict[str, dict[str, Any]] = {}
        self._by_tripwire: dict[int, list[Unit]] = {}
        self._awake: list[Unit] = []
        self._sourceless: set[str] = set()
        self._generated: dict[CodeType, Unit | None] = {}
        self._sighted_code: dict[CodeType, dict[str, Any]] = {}
        self._attempts_at_generated = 0
        self._names: dict[int, str] = {}
        """Of the counters that are in no file."""
        self._lookout = Lookout(self._is_known, self._sight)
        self.is_tracing = False

    def __enter__(self) -> Self:
        departures.listeners.append(self._release)
        return self

    def __exit__(self, *_: object) -> None:
        departures.listeners.remove(self._release)
        self._lookout.close()
        for function in functions_of({file.name for file in self.files.values() if file}):
            self._release(function)
        self.counters.take_tripped()

    def _release(self, function: FunctionType) -> None:
        """From now on it has its plain code."""
        code = function.__code__
        if _is_instrumented(code) and (unit := self._unit_of(code)):
            function.__code__ = unit.plain
            if function in unit.functions:
                unit.functions.remove(function)
        self._adopted.add(function)

    def plain_code(self, code: CodeType) -> CodeType:
        return unit.plain if _is_instrumented(code) and (unit := self._unit_of(code)) else code

    def _unit_of(self, code: CodeType) -> Unit | None:
        if code.co_filename in self._sourceless:
            return self._generated.get(code)
        file = self.files.get(code.co_filename)
        unit = file.units.get(key_of(code)) if file else None
        return unit if unit and code.co_freevars == unit.plain.co_freevars else None

    def discovering(self) -> AbstractContextManager[None]:
        """Note the files that run meanwhile. `update` instruments them."""
        return self._lookout.looking() if self._enabled else nullcontext()

    def _is_known(self, frame: FrameType) -> bool:
        code = frame.f_code
        if (name := code.co_filename) in self.files:
            return True
        if name in self._sourceless or (name.startswith("<") and not name.startswith("<frozen")):
            is_spent = self._attempts_at_generated >= _MOST_GENERATED
            is_tools = origin_of(str(frame.f_globals.get("__file__", "<"))) is Origin.TOOL
            return is_spent or is_tools or code in self._generated or not generated.can_guide(code)
        return origin_of(name) is Origin.TOOL or _is_plumbing(frame)

    def _sight(self, frame: FrameType) -> None:
        code = frame.f_code
        if code.co_filename in self._sourceless:
            if _is_used_by_test(frame):
                self._sighted_code[code] = frame.f_globals
        elif code.co_filename not in self._sighted and _is_used_by_test(frame):
            self._sighted[code.co_filename] = frame.f_globals

    def trace(self, on: bool) -> None:
        """Whether operands are noted from now on, for the next `operands.Trace`."""
        if on != self.is_tracing:
            self.is_tracing = on
            for unit in self._awake:
                code = unit.tracing if on else unit.counting
                for function in unit.functions:
                    function.__code__ = code
        operands.log.clear()

    def update(self) -> bool:
        """Instrument whatever has newly run. Says whether there was any."""
        self.trace(False)
        wires = self.counters.take_tripped()
        units = [unit for wire in wires for unit in self._by_tripwire.get(wire, ())]
        # A function that woke earlier and still trips has left a closure behind.
        strays = [unit for unit in units if unit.awake and unit.rescans < _MOST_RESCANS]
        sleepers = [unit for unit in units if not unit.awake]
        if not (self._sighted or self._sighted_code or strays or sleepers):
            return False
        for unit in sleepers:
            self._wake(unit)
        for unit in strays:
            unit.rescans += 1
        names = {unit.file.name for unit in strays}
        while self._sighted:
            name, namespace = self._sighted.popitem()
            if (source := _source_of(name, namespace)) is None:
                self._sourceless.add(name)
            else:
                file = self.files[name] = _load(source, name, namespace, self._aims)
                # An input that fails in one of these is not run again, and must still count.
                for unit in file.units.values() if file and file.compiled.aims else ():
                    if not unit.lines.isdisjoint(self._aims[unit.file.digest]):
                        self._wake(unit)
                names.add(name)
        while self._sighted_code:
            code, namespace = self._sighted_code.popitem()
            if code not in self._generated and self._load_generated(code, namespace):
                names.add(code.co_filename)
        if names:
            departures.watch_departures()
            self._adopt_functions(names)
        self.counters.settle()
        return True

    def refusal_counter(self) -> Callable[[], None]:
        """For a handler that is not in the test's file to bump."""
        self._names[index := self.counters.allocate(is_refusal=True)] = "refusal"
        self.counters.settle()
        return partial(hit, index)

    def branch_names(self) -> Iterator[tuple[int, str]]:
        """Each counter, with a name that does not depend on the order in which code first ran."""
        yield from self._names.items()
        for file in filter(None, self.files.values()):
            module = file.namespace.get("__name__")
            yield from ((index, f"{module} {marker}") for marker, index in file.indices.items())

    def _load_generated(self, code: CodeType, namespace: dict[str, Any]) -> bool:
        self._generated[code] = None
        self._attempts_at_generated += 1
        for source in generated.likely_sources(code):
            try:
                flags = generated.future_flags(code)
                compiled = compile_templates(source, code.co_filename, flags=flags)
            except _UNCOMPILABLE:
                continue
            if code in compiled.templates.get(key_of(code), ()):
                file = File(code.co_filename, namespace, compiled)
                self.files[f"{file.name} {self._attempts_at_generated}"] = file
                for unit in file.units.values():
                    self._wake(unit)
                    self._generated |= dict.fromkeys(
                        (unit.plain, unit.counting, unit.tracing), unit
                    )
                return True
        return False

    def _adopt_functions(self, filenames: set[str]) -> None:
        for function in functions_of(filenames):
            code = function.__code__
            if function in self._adopted or (unit := self._unit_of(code)) is None:
                continue
            # The file may have been edited since the import, or the code made by another hook.
            if code == unit.plain or _is_instrumented(code):
                self._adopted.add(function)
                unit.functions.append(function)
                function.__code__ = unit.counting if unit.awake else self._dormant(unit)

    def _dormant(self, unit: Unit) -> CodeType:
        if unit.dormant is None:
            wire = self.counters.allocate_tripwire()
            self._by_tripwire.setdefault(wire, []).append(unit)
            unit.dormant = link(unit.counting, lambda _: wire)
        return unit.dormant

    def _wake(self, unit: Unit) -> None:
        indices = unit.file.indices

        def index_of(marker: int) -> int:
            if marker not in indices:
                is_own = unit.file.name == self.test_file
                indices[marker] = self.counters.allocate(
                    is_refusal=is_own and marker in unit.file.compiled.refusals
                )
            unit.counters.add(indices[marker])
            return indices[marker]

        unit.counting, unit.tracing = link(unit.counting, index_of), link(unit.tracing, index_of)
        unit.awake = True
        self._awake.append(unit)
        for function in unit.functions:
            function.__code__ = unit.counting
        self.constants.gather(unit.plain, unit.file.namespace)


def _is_plumbing(frame: FrameType) -> bool:
    is_shared = origin_of(frame.f_code.co_filename) is Origin.SHARED
    return is_shared and bool(_PLUMBING.fullmatch(str(frame.f_globals.get("__name__"))))


def _is_instrumented(code: CodeType) -> bool:
    return HITS in code.co_names or HIT in code.co_names


def _source_of(name: str, namespace: dict[str, Any]) -> bytes | None:
    source = None if name.startswith("<") else read_source(name)
    is_bundled = name.endswith(".py") and "__loader__" in namespace
    if source is None and (name.startswith("<frozen ") or is_bundled):
        # Frozen and bundled modules name their source only in __file__.
        source = read_source(str(namespace.get("__file__", "")).removesuffix("c"))
    return source


def _load(source: bytes, name: str, namespace: dict[str, Any], aims: Aims) -> File | None:
    # pytest's own loader knows how it has rewritten the module's assertions.
    rewriter = namespace.get("__loader__") if "@pytest_ar" in namespace else None
    config, digest = getattr(rewriter, "config", None), digest_of(source)
    try:
        compiled = load_templates(source, name, config, aims.get(digest, frozenset()))
    except _UNCOMPILABLE:
        return None
    return File(name, namespace, compiled, digest)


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
