"""`fuzzbridge.fuzz`: a Hypothesis test as a libFuzzer target, for OSS-Fuzz and ClusterFuzzLite."""

import inspect
import os
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from hypothesis import is_hypothesis_test
from hypothesis.errors import HypothesisException
from hypothesis.stateful import RuleBasedStateMachine, get_state_machine_test

from fuzzbridge import limits
from fuzzbridge.bridge import reference
from fuzzbridge.bridge.compatibility import can_compile
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.handover import State, handing_over
from fuzzbridge.choices.current_input import CurrentInput
from fuzzbridge.errors import UsageError
from fuzzbridge.libfuzzer import library
from fuzzbridge.libfuzzer.ossfuzz.crashes import Crashes
from fuzzbridge.libfuzzer.ossfuzz.flags import Flags
from fuzzbridge.search.plan import Plan
from fuzzbridge.store.dictionary import read_dictionary
from fuzzbridge.store.files import read_limited
from fuzzbridge.store.root import project_root
from fuzzbridge.store.settings import Settings

_SHRINK_SECONDS = 30


def fuzz(
    test: Callable[..., object] | type[RuleBasedStateMachine], *, target: str | None = None
) -> NoReturn:
    """Run libFuzzer on a `@given` test or a state machine, with the process's command line.

    `target` is the test's pytest id, for the commands that are printed with a crash. A bundle
    cannot work it out, since it does not know in which folder of the project the test lies.
    """
    try:
        if not library.is_available():
            raise UsageError("fuzzbridge.fuzz needs atheris; without it, use `fuzzbridge run`")
        runnable, bundle = _runnable(test), getattr(sys, "_MEIPASS", None)
        _complete_environment(is_bundle=bundle is not None)
        root = Path(bundle) if bundle else project_root()
        name = target or _target_id(test, root)
        with handing_over(runnable, lambda state: _serve(state, name, root)):
            runnable()
        raise UsageError(f"{name} returned without starting a Hypothesis search")
    except (UsageError, HypothesisException) as error:
        # Status 1 tells ClusterFuzz that the fuzzer is broken, and not the code under test.
        sys.exit(f"fuzzbridge: {error}")


def _complete_environment(*, is_bundle: bool) -> None:
    """Start again if need be. Without a fixed PYTHONHASHSEED, no seed repeats a run."""
    wanted = library.completed_preload()
    if not (is_bundle or os.environ.get("PYTHONHASHSEED", "").isdecimal()):
        wanted["PYTHONHASHSEED"] = "0"
    if wanted:
        sys.stdout.flush()
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | wanted)
    library.hide_mutator()


def _runnable(test: Any) -> Callable[[], object]:
    if isinstance(test, type) and issubclass(test, RuleBasedStateMachine):
        return get_state_machine_test(test)
    if not is_hypothesis_test(test):
        raise UsageError(f"{test!r} is neither a @given test nor a state machine's class")
    try:
        inspect.signature(test).bind()
    except TypeError as error:
        raise UsageError(
            f"{test.__name__} is run without pytest, so it has no fixtures or parameters: {error}"
        ) from None
    return test  # type: ignore[no-any-return]


def _target_id(test: Any, root: Path) -> str:
    module = sys.modules[test.__module__]
    file = Path(os.path.relpath(getattr(module, "__file__", "-"), root)).with_suffix(".py")
    if not isinstance(test, type):
        return f"{file}::{test.__name__}"
    # pytest knows a machine by the name that its TestCase was given.
    cases = [name for name, value in vars(module).items() if value is test.TestCase]  # type: ignore[attr-defined]
    return "::".join([str(file), *cases[:1]])


def _serve(state: State, target: str, root: Path) -> NoReturn:
    if sys.platform == "win32":
        raise UsageError("atheris is not built for Windows")
    from fuzzbridge.libfuzzer import standalone_loop

    flags = Flags()
    files = [read_limited(path, limits.INPUT_BYTES) for path in flags.files]
    words = read_dictionary(Path(flags.dictionary)) if flags.dictionary else []
    reference.prepare(state)
    executor = Executor(state, compiled=can_compile())
    with tempfile.TemporaryDirectory() as folder:
        current = CurrentInput.create(Path(folder, "current"))
    crashes = Crashes(current, root, target=target, file_of=flags.file_of)
    # With a count of runs, the clock decides nothing, so that `-seed` repeats a run.
    runs = sys.maxsize if flags.number("runs") > 0 else None
    plan = Plan(
        flags.number("seed") or random.getrandbits(32), runs=runs, words=words, is_endless=True
    )
    loop = standalone_loop.Loop(executor, crashes, plan)
    mutator: Callable[[bytes, int, int], bytes] | None = loop.mutate
    if flags.number("minimize_crash_internal_step") and files:
        mutator = _minimizer(executor, files[0], flags, root)
    with executor.active(), loop.runner.instrumenting():
        standalone_loop.run(flags.for_libfuzzer(), loop, mutator)


def _minimizer(
    executor: Executor, data: bytes, flags: Flags, root: Path
) -> Callable[[bytes, int, int], bytes] | None:
    """A mutator that gives the shrunk input at once, or None to leave the work to libFuzzer."""
    from fuzzbridge.libfuzzer.ossfuzz.minimizing import shrunk

    timeout = flags.number("timeout") or Settings.timeout
    seconds = min(flags.number("max_total_time") / 2 or _SHRINK_SECONDS, _SHRINK_SECONDS)
    smallest = shrunk(executor, data, root, timeout, seconds)
    if smallest is not None and not 0 < len(smallest) < len(data):
        # A step that ends without a crash tells libFuzzer that the input is minimal.
        sys.exit(0)
    return None if smallest is None else lambda *_: smallest
