"""Runs an exported test in a pytest process of its own. Like `support`, this is copied."""

import contextlib
import faulthandler
import functools
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from typing import Any

import pytest

from fuzzbridge.export.support import ROOT, one_example


def in_subprocess(
    node: str | None = None,
    *,
    hash_seed: str,
    seconds: float,
    memory: int | None = None,
    around: Any = contextlib.nullcontext,
) -> Any:
    """Run the test in another pytest process, where a hang or a crash does no harm.

    With `node`, it takes the place of that test, and so has its fixtures, class and marks.
    """

    def decorate(body: Any) -> Any:
        def test() -> None:
            code = "import runpy, sys; runpy.run_path(sys.argv[1])[sys.argv[2]].run_here()"
            command = [sys.executable, "-c", code, __file__, body.__name__]
            environment = {**os.environ, "PYTHONHASHSEED": hash_seed}
            with tempfile.TemporaryFile("w+", errors="replace") as log:
                status = subprocess.call(
                    command,
                    cwd=ROOT,
                    env=environment,
                    stdout=log,
                    stderr=log,
                    timeout=seconds + 300,
                )
                log.seek(0)
                report_outcome(status, log.read(), seconds)

        def run_here() -> None:
            with around():
                Substitute(node or f"{__file__}::{body.__name__}", body, seconds, memory).run()

        test.__doc__ = body.__doc__
        vars(test)["run_here"] = run_here
        return test

    return decorate


def report_outcome(status: int, output: str, seconds: float) -> None:
    outcome = output.rpartition("\nOutcome: ")[2].strip()
    if outcome == "skipped":
        pytest.skip("the original test is skipped")
    if outcome == "passed" and status == 0:
        return
    if status < 0:
        verdict = f"The test was killed by {signal.Signals(-status).name}."
    elif outcome in ("failed", "not run", "out of memory"):
        verdict = f"The test's outcome: {outcome}."
    elif "Timeout (" in output:
        verdict = f"The test did not finish within {seconds:g} s."
    else:
        verdict = f"The test ended its process with status {status}."
    pytest.fail(f"{verdict}\n{output[-50_000:]}", pytrace=False)


class Substitute:
    """A pytest plugin that runs `body` in the place of one test, under limits."""

    def __init__(self, node: str, body: Any, seconds: float, memory: int | None) -> None:
        self.file, _, self.name = node.partition("::")
        self.body, self.seconds, self.memory = body, seconds, memory
        self.outcome = "not run"

    def run(self) -> None:
        options = ["-qs", "-m=", "-k=", "--runxfail", "--tb=native", "--disable-warnings"]
        pytest.main([os.path.relpath(self.file), *options], plugins=[self])
        self.exit(self.outcome)

    def exit(self, outcome: str) -> None:
        sys.stderr.flush()
        print(f"\nOutcome: {outcome}", flush=True)
        os._exit(0)

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Any:
        vars(config.option).update(numprocesses=0, dist="no", xmlpath=None)
        return (yield)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = [item for item in items if item.nodeid.partition("::")[2] == self.name]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: Any) -> Any:
        original = item.obj

        @functools.wraps(original)
        def substitute(**fixtures: Any) -> None:
            test = functools.wraps(original)(lambda: original(**fixtures))
            with limited(self.seconds, self.memory, lambda: self.exit("out of memory")):
                self.body(*[test][: self.body.__code__.co_argcount])

        if hasattr(original, "hypothesis"):
            vars(substitute)["_hypothesis_internal_use_settings"] = one_example(original)
        item.obj = substitute
        return (yield)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if self.outcome != "failed" and (report.when == "call" or not report.passed):
            self.outcome = report.outcome


def peak() -> int:
    """The most memory that this process has held, in bytes."""
    if sys.platform == "win32":
        import ctypes

        # PROCESS_MEMORY_COUNTERS: two 32-bit fields, PeakWorkingSetSize and seven more sizes.
        counters = (ctypes.c_size_t * 10)()
        this_process = ctypes.c_void_p(-1)
        ctypes.windll.psapi.GetProcessMemoryInfo(this_process, counters, ctypes.sizeof(counters))
        return int(counters[8 // ctypes.sizeof(ctypes.c_size_t)])
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


@contextlib.contextmanager
def limited(seconds: float, memory: int | None, out_of_memory: Any) -> Iterator[None]:
    def watch(limit: int) -> None:
        while peak() <= limit:
            time.sleep(0.01)
        faulthandler.dump_traceback(2)
        out_of_memory()

    # The peak starts at that of the parent process.
    limit = max(memory, peak() + 2**24) if memory else 0
    if limit:
        threading.Thread(target=watch, args=[limit], daemon=True).start()
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if limit:
            # The thread cannot act while one call in C allocates.
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_DATA, (2 * limit + 2**30,) * 2)
    faulthandler.dump_traceback_later(seconds, exit=True, file=2)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
    if limit and peak() > limit:
        out_of_memory()
