"""A test as a plain libFuzzer target, whose inputs are tapes.

libFuzzer saves the input of the running callback when the process hangs or dies. So the test
only ever runs inside a callback, and only on that callback's input.
"""

import os
import signal
import sys
import traceback
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from random import Random
from typing import NoReturn

import atheris

from fuzzbridge.bridge import examples
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import UsageError
from fuzzbridge.instrument.counters import reached
from fuzzbridge.instrument.instrumenter import Instrumenter
from fuzzbridge.libfuzzer.adoption import Adoption
from fuzzbridge.libfuzzer.driver import show_counters
from fuzzbridge.libfuzzer.ossfuzz.crashes import Crashes
from fuzzbridge.search.fuzzer import Fuzzer
from fuzzbridge.search.objective import Objective
from fuzzbridge.search.plan import Plan, SliceOver
from fuzzbridge.search.runner import Runner
from fuzzbridge.search.trial import Execution, Trial

assert sys.platform != "win32"

ENGINE_ERROR = 1
"""ClusterFuzz files most other exit statuses as crashes."""

_SLOTS = 1 << 16
_MOST_REJECTIONS = 100_000
_GRACE_TIMEOUTS = 8


class _Mirror:
    """The counters that libFuzzer reads.

    Ours are numbered in the order in which code first runs. `-merge` and `-fork` compare the
    coverage of different processes, so here a branch's place comes from its name.
    """

    def __init__(self) -> None:
        self._shown = bytearray(_SLOTS + 1)
        self._table = show_counters(self._shown, 0, len(self._shown))
        self._places: dict[int, int] = {}
        self.has_shown = False

    def take_in(self, instrumenter: Instrumenter) -> None:
        if len(self._places) == len(instrumenter.counters.zeros):
            return
        for index, name in instrumenter.branch_names():
            if index not in self._places:
                self._places[index] = zlib.crc32(name.encode("utf-8", "replace")) % _SLOTS

    def show(self, counts: bytes) -> None:
        shown, places = self._shown, self._places
        # libFuzzer gives up if its first input, which a filter may reject, covers nothing.
        shown[_SLOTS] = self.has_shown = True
        for index in reached(counts):
            shown[places[index]] = max(shown[places[index]], counts[index])


class Loop:
    def __init__(self, executor: Executor, crashes: Crashes, plan: Plan) -> None:
        self._crashes, self.runner = crashes, Runner(executor, plan, crashes)
        self._objective = Objective(self.runner, plan, crashes)
        self.excused = self._objective.excused = set(
            map(tape.encode, examples.gather(executor.state, []).excused)
        )
        self._fuzzer = fuzzer = Fuzzer(self.runner, self, plan)
        # atheris puts the real Mutate in place only once fuzzing has begun.
        self._adoption = Adoption(fuzzer, lambda data, size: atheris.Mutate(data, size))
        self._proposed: tuple[bytes, Trial] | None = None
        self._execution: Execution | None = None
        self._mirror: _Mirror | None = None

    def mutate(self, parent: bytes, max_size: int, seed: int) -> bytes:
        try:
            fuzzer, self._adoption.chosen = self._fuzzer, parent
            if self._execution is not None:
                fuzzer.tell(self._execution)
            trial, self._execution = self._foreseen(fuzzer.ask()), None
            # libFuzzer takes an empty result for a failure to mutate.
            data = tape.encode(trial.choices)
            if not 0 < len(data) <= max_size:
                data = data[:max_size] or b"\0"
                trial = replace(trial, choices=tape.decode(data))
            self._proposed = data, trial
            return data
        except BaseException as error:
            _abort(error)

    def execute(self, data: bytes) -> None:
        try:
            self._execute(data)
        except BaseException as error:
            _abort(error)

    def consider(self, choices: list[Choice], error: BaseException, *, watched: bool) -> None:
        """As the fuzzer's objective. A crash must come in the callback that has the input."""
        if self._crashes.data:
            with _unhurried(), suppress(SliceOver):
                self._objective.consider(choices, error, watched=watched)

    def _execute(self, data: bytes) -> None:
        mirror, progress = self._mirror or _Mirror(), self.runner.progress
        self._mirror, self._crashes.data = mirror, data or b"\0"
        if progress.rejected == progress.attempts > _MOST_REJECTIONS:
            raise UsageError(f"the test rejected each of its first {_MOST_REJECTIONS:,} inputs")
        if self._proposed and self._proposed[0] == data:
            trial, self._proposed = self._proposed[1], None
            with _unhurried() if trial.traced or trial.discovers else nullcontext():
                execution = self._execution = self.runner.execute(trial)
            if execution.outcome is not None and not execution.passed:
                self.runner.instrumenter.trace(False)
                self.consider(
                    trial.choices, execution.outcome, watched=trial.traced or trial.discovers
                )
            # Each input that the fuzzer keeps is recorded, so libFuzzer gets to see it.
            counts = execution.counts if trial.recorded else b""
        else:
            counts = self._take_in(tape.decode(data))
        if counts or not mirror.has_shown:
            mirror.take_in(self.runner.instrumenter)
            mirror.show(counts)
        self._crashes.data = b""

    def _take_in(self, choices: list[Choice]) -> bytes:
        """An input from a file may be the only one that uses some module."""
        first = self.runner.execute(Trial(choices, recorded=True))
        if first.outcome is not None and not first.passed:
            self.consider(choices, first.outcome, watched=False)
            return b""
        with _unhurried():
            return self._fuzzer.take_in(Trial(choices, recorded=True, discovers=True)).counts

    def _foreseen(self, trial: Trial) -> Trial:
        """With its choices invented beforehand."""
        if trial.invent is None:
            return trial
        executor, context = self.runner.executor, self._fuzzer.context
        if isinstance(trial.invent, Random):
            choices = examples.random_arguments(executor.state, trial.invent)
        else:
            assert callable(trial.invent)
            choices = trial.choices or executor.generate(None, trial.invent) or []
        if context.donors and executor.outline(choices) is None:
            # What a test draws as it runs can only be guessed, from what it drew before.
            domains = context.pick(context.donors).domains
            again = domains[int(context.random() * len(domains)) :]
            drawn = (*domains[len(choices) :], *again * 8)[: int(8 * 16 ** context.random() ** 2)]
            marker = not executor.is_machine
            choices = choices + [context.fresh.choice(d) if d else marker for d in drawn]
        return Trial(choices, trial.traced, recorded=True)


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


def _abort(error: BaseException) -> NoReturn:
    """End without an artifact. atheris would blame the test, or hang if this is its mutator."""
    if isinstance(error, UsageError):
        print(f"fuzzbridge: {error}", file=sys.stderr)
    else:
        print("fuzzbridge itself is at fault:", file=sys.stderr)
        traceback.print_exception(error)
    sys.stderr.flush()
    os._exit(ENGINE_ERROR)
