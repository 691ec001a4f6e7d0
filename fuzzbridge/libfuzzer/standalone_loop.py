"""A test as a plain libFuzzer target, whose inputs are tapes.

libFuzzer saves the input of the running callback when the process hangs or dies. So the test
only ever runs inside a callback, and only on that callback's input.
"""

import atexit
import ctypes
import os
import signal
import sys
import traceback
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import atheris

from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import UsageError
from fuzzbridge.instrument import operands
from fuzzbridge.instrument.counters import Coverage, reached
from fuzzbridge.instrument.instrumenter import Instrumenter
from fuzzbridge.libfuzzer.driver import show_counters
from fuzzbridge.libfuzzer.proposals import Proposal, Proposer
from fuzzbridge.mutate.dictionary import Dictionary
from fuzzbridge.mutate.parent import Parent

assert sys.platform != "win32"

ENGINE_ERROR = 1
"""ClusterFuzz files most other exit statuses as crashes."""

_SLOTS = 1 << 16
_CALLS_PER_DISCOVERY = 2048
_MOST_REJECTIONS = 100_000
_GRACE_TIMEOUTS = 8

OnFailure = Callable[[bytes, BaseException], bool]
"""Is given an input and its exception. Says whether that is a crash, having printed it."""


class _Mirror:
    """The counters that libFuzzer reads.

    Ours are numbered in the order in which code first runs. `-merge` and `-fork` compare the
    coverage of different processes, so here a branch's place comes from its name.
    """

    def __init__(self) -> None:
        self._shown = bytearray(_SLOTS + 1)
        self._table = show_counters(self._shown, 0, len(self._shown))
        self._places: dict[int, int] = {}

    def take_in(self, instrumenter: Instrumenter) -> None:
        for index, name in instrumenter.branch_names():
            if index not in self._places:
                self._places[index] = zlib.crc32(name.encode("utf-8", "replace")) % _SLOTS

    def show(self, counts: bytes) -> None:
        shown, places = self._shown, self._places
        # libFuzzer gives up if its first input, which a filter may reject, covers nothing.
        shown[_SLOTS] = 1
        for index in reached(counts):
            shown[places[index]] = max(shown[places[index]], counts[index])


class Loop:
    def __init__(
        self,
        executor: Executor,
        on_failure: OnFailure,
        *,
        words: Sequence[Any],
        examples: Sequence[list[Choice]],
        seed: int | None,
    ) -> None:
        self._executor, self._on_failure = executor, on_failure
        dictionary = Dictionary()
        for word in words:
            dictionary.add(word)
        self._instrumenter, self._coverage = Instrumenter(dictionary.learn), Coverage()
        self._counters = self._instrumenter.__enter__().counters
        self._proposer = Proposer(executor, dictionary, seed)
        # atheris puts the real Mutate in place only once fuzzing has begun.
        self._proposer.context.mutate_bytes = lambda data, size: atheris.Mutate(data, size)
        self._proposals = self._proposer.proposals(examples)
        self._proposed: tuple[bytes, Proposal] | None = None
        self._traced: Parent | None = None
        self._mirror: _Mirror | None = None
        self._calls = self._valid = 0

    def mutate(self, parent: bytes, max_size: int, seed: int) -> bytes:
        try:
            self._proposer.chosen = parent
            traced, self._traced = self._traced, None
            proposal = self._proposals.send(traced if self._proposed else None)
            # libFuzzer takes an empty result for a failure to mutate.
            data = tape.encode(proposal.choices)[:max_size] or b"\0"
            self._proposed = data, proposal
            return data
        except BaseException as error:
            _abort(error)

    def execute(self, data: bytes) -> None:
        try:
            self._execute(data)
        except BaseException as error:
            _abort(error)

    def _execute(self, data: bytes) -> None:
        counters, choices = self._counters, tape.decode(data)
        self._mirror = self._mirror or _Mirror()
        self._calls += 1
        counters.live[:] = counters.zeros
        outcome = self._executor.run(choices)
        self._valid += outcome is not REJECTED
        if not self._valid and self._calls > _MOST_REJECTIONS:
            raise UsageError(f"the test rejected each of its first {_MOST_REJECTIONS:,} inputs")
        if not self._passes(data, outcome):
            return
        proposal = self._proposed[1] if self._proposed and self._proposed[0] == data else None
        counts = counters.live.tobytes()
        is_new = self._coverage.is_new(counts) or counters.is_tripped()
        # An input from a file may be the only one that uses some module.
        discovers = is_new or proposal is None or self._calls % _CALLS_PER_DISCOVERY == 0
        if discovers:
            with _unhurried():
                counts = self._discover(data, choices)
                self._mirror.take_in(self._instrumenter)
                self._trace(data, choices, counts)
            self._mirror.show(counts)
        elif proposal and proposal.traced:
            with _unhurried():
                self._trace(data, choices, counts)

    def _discover(self, data: bytes, choices: list[Choice]) -> bytes:
        """Repeat an input until all that it runs is instrumented, and return its counts."""
        counters, instrumenter = self._counters, self._instrumenter
        self._executor.notice_random()
        instrumenter.update()
        while True:
            counters.live[:] = counters.zeros
            with instrumenter.discovering():
                outcome = self._executor.run(choices)
            counts = counters.live.tobytes()
            if not self._passes(data, outcome) or not instrumenter.update():
                return counts

    def _trace(self, data: bytes, choices: list[Choice], counts: bytes) -> None:
        with self._instrumenter.tracing():
            record, outcome = self._executor.record(choices)
        comparisons, gain = operands.take_comparisons(), self._coverage.absorb(counts)
        if self._passes(data, outcome):
            self._traced = Parent(record, comparisons)
            self._proposer.learn(self._traced, counts, gain)

    def _passes(self, data: bytes, outcome: BaseException | None) -> bool:
        if outcome is None or outcome is REJECTED:
            return True
        with _unhurried():
            if self._on_failure(data, outcome):
                _crash()
        return False


def run(
    arguments: list[str], loop: Loop, mutator: Callable[[bytes, int, int], bytes] | None
) -> NoReturn:
    """With no `mutator`, libFuzzer changes the bytes in its own ways."""
    # libFuzzer leaves alone a signal that has a handler already.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    atheris.Setup(arguments, loop.execute, **({"custom_mutator": mutator} if mutator else {}))
    atheris.Fuzz()
    raise AssertionError("libFuzzer does not return")


@contextmanager
def _unhurried() -> Iterator[None]:
    """Put off the check of `-timeout`, which is meant for one execution and not for our repeats."""
    remaining, interval = signal.getitimer(signal.ITIMER_REAL)
    signal.setitimer(signal.ITIMER_REAL, 2 * _GRACE_TIMEOUTS * interval, interval)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, remaining and interval, interval)


def _crash() -> None:
    """libFuzzer takes an exit during a callback for a crash: it saves the input and ends."""
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    ctypes.PyDLL(None).exit(1)


def _abort(error: BaseException) -> NoReturn:
    """End without an artifact. atheris would blame the test, or hang if this is its mutator."""
    if isinstance(error, UsageError):
        print(f"fuzzbridge: {error}", file=sys.stderr)
    else:
        print("fuzzbridge itself is at fault:", file=sys.stderr)
        traceback.print_exception(error)
    sys.stderr.flush()
    os._exit(ENGINE_ERROR)
