"""The loop under atheris's libFuzzer, which reads our counters beside those of native code."""

import ctypes
import importlib
import itertools
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

from fuzzbridge import limits
from fuzzbridge.choices import tape
from fuzzbridge.choices.dissection import assemble
from fuzzbridge.errors import UsageError
from fuzzbridge.instrument.counters import Counters, hits
from fuzzbridge.libfuzzer.adoption import Adoption
from fuzzbridge.libfuzzer.library import has_native_coverage
from fuzzbridge.search.fuzzer import Fuzzer
from fuzzbridge.search.trial import Execution, Trial

_CHUNK = 256
_MOST_UNMUTATED = 100
_TRIALS_PER_CALL = 200
# The coordinator watches for hangs, memory and signals; libFuzzer would exit on them.
_SUPERVISED = [
    "-timeout=1000000000",
    "-rss_limit_mb=0",
    "-detect_leaks=0",
    "-verbosity=0",
    "-report_slow_units=1000000",
    "-mutate_depth=1",
    *(f"-handle_{name}=0" for name in "segv bus abrt ill fpe int term xfsz usr1 usr2".split()),  # noqa: SIM905
]


def show_counters(counters: bytearray, start: int, count: int) -> Any:
    """Have libFuzzer read part of an array. Keep what is returned. Call it after `Fuzz` starts."""
    core = None if has_native_coverage() else sys.modules["atheris.core_with_libfuzzer"].__file__
    library, pointer = ctypes.CDLL(core), ctypes.c_void_p
    first = ctypes.addressof(ctypes.c_char.from_buffer(counters, start))
    library["__sanitizer_cov_8bit_counters_init"](pointer(first), pointer(first + count))
    table = (ctypes.c_uint64 * (2 * count))()
    entries = ctypes.addressof(table)
    library["__sanitizer_cov_pcs_init"](pointer(entries), pointer(entries + ctypes.sizeof(table)))
    return table


class CounterRegistry:
    """Shows libFuzzer our counters as they are handed out. Make it only after `Fuzz` starts."""

    def __init__(self, counters: Counters) -> None:
        self._counters = counters
        self._shown = 0
        self._tables: list[Any] = []

    def update(self) -> None:
        # libFuzzer takes at most 4096 regions, so they come in chunks.
        wanted = (len(self._counters.zeros) // _CHUNK + 1) * _CHUNK
        if wanted > self._shown:
            self._tables.append(show_counters(hits, self._shown, wanted - self._shown))
            self._shown = wanted


def _saved_signals() -> Callable[[], None]:
    """atheris and libFuzzer take signals and a timer that belong to the test."""
    if sys.platform == "win32":
        return lambda: None
    handlers = {n: signal.getsignal(n) for n in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM)}
    timer = signal.getitimer(signal.ITIMER_REAL)

    def restore() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, *timer)

    return restore


class _Loop:
    """libFuzzer asks for a mutant of one of its inputs, then has it run.

    A call from libFuzzer costs about as much as a light test, so each also runs many trials, and
    hands over the newest input that they kept. Only libFuzzer sees native coverage; where there
    is any, every trial goes through it.
    """

    def __init__(self, fuzzer: Fuzzer, atheris: Any) -> None:
        self._fuzzer, self._is_native = fuzzer, has_native_coverage()
        # atheris puts the real Mutate in place only once fuzzing has begun.
        self._adoption = Adoption(fuzzer, lambda data, size: atheris.Mutate(data, size))
        if self._is_native:
            self._adoption.lead()
            fuzzer.may_restart = False
        self._registry: CounterRegistry | None = None
        self._proposed: bytes | None = None
        self._trial: Trial | None = None
        self._execution: Execution | None = None
        self._restore_signals = _saved_signals()
        self._unmutated = itertools.count()
        self.ending: BaseException | None = None

    def mutate(self, parent: bytes, max_size: int, seed: int) -> bytes:
        # An exception that leaves a mutator hangs atheris, so the next execution raises it.
        self._guarded(lambda: self._propose(parent))
        # libFuzzer takes an empty result for a failure to mutate, and asks again.
        return (self._proposed or b"")[:max_size] or b"\0"

    def execute(self, data: bytes) -> None:
        self._guarded(self._execute)
        if self.ending is not None:
            # The one exception on which atheris leaves `Fuzz` without a crash report.
            raise KeyboardInterrupt

    def _guarded(self, action: Callable[[], None]) -> None:
        try:
            if self.ending is None:
                action()
        except BaseException as ending:
            self.ending = ending

    def _propose(self, parent: bytes) -> None:
        fuzzer, self._adoption.chosen = self._fuzzer, parent
        if self._execution is not None:
            fuzzer.tell(self._execution)
        for _ in range(0 if self._is_native else _TRIALS_PER_CALL):
            fuzzer.tell(fuzzer.runner.execute(fuzzer.ask()))
        # What is invented as it runs cannot be handed over beforehand.
        while (trial := fuzzer.ask()).invent is not None:
            fuzzer.tell(fuzzer.runner.execute(trial))
        if fuzzer.corpus.newest is not None and not self._is_native:
            trial, fuzzer.corpus.newest = Trial(fuzzer.corpus.newest), None
        self._trial, self._execution = trial, None
        self._proposed = tape.encode(assemble(trial.choices))

    def _execute(self) -> None:
        fuzzer = self._fuzzer
        if self._registry is None:
            self._restore_signals()
            self._registry = CounterRegistry(fuzzer.runner.instrumenter.counters)
        elif self._trial is not None:
            execution = fuzzer.runner.execute(self._trial)
            self._execution = execution if self._trial is fuzzer.ask() else None
            self._trial = None
        elif self._proposed is None and next(self._unmutated) > _MOST_UNMUTATED:
            raise UsageError("the preloaded libFuzzer ignores custom mutators, so nothing can run")
        self._registry.update()


def run(fuzzer: Fuzzer, seed: int) -> None:
    """Ends by raising what ended the search. A process can do this once, and must then `_exit`."""
    atheris = importlib.import_module("atheris")
    loop = _Loop(fuzzer, atheris)
    flags = [f"-seed={seed % 2**31 + 1}", f"-max_len={limits.INPUT_BYTES}", *_SUPERVISED]
    flags.append(f"-reduce_inputs={has_native_coverage():d}")
    flags.append(f"-exact_artifact_path={os.devnull}")
    atheris.Setup(["fuzzbridge", *flags], loop.execute, custom_mutator=loop.mutate)
    try:
        atheris.Fuzz()
    except SystemExit:
        if loop.ending is None:
            raise
    assert loop.ending is not None
    raise loop.ending
