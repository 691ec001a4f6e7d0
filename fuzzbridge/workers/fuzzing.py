"""An engine's whole interface: run this target for a slice, from this corpus."""

import contextlib
import os
from collections.abc import Callable

from fuzzbridge.bridge.executor import Executor
from fuzzbridge.errors import UsageError
from fuzzbridge.libfuzzer import driver
from fuzzbridge.search.fuzzer import Fuzzer
from fuzzbridge.search.plan import Link, Plan, SliceOver


def engine_name(*, blind: bool) -> str:
    if blind:
        return "blind"
    wanted = os.environ.get("FUZZBRIDGE_ENGINE", "")
    if wanted not in ("", "portable"):
        raise UsageError(f"FUZZBRIDGE_ENGINE is {wanted!r}, but may only be 'portable'")
    return wanted or ("libFuzzer" if driver.is_available() else "portable")


def run_slice(executor: Executor, plan: Plan, link: Link, housekeeping: Callable[[], None]) -> None:
    """`housekeeping` is called a few times a second."""
    fuzzer = Fuzzer(executor, plan, link)

    def before_report() -> None:
        fuzzer.summarize()
        housekeeping()

    fuzzer.runner.before_report = before_report
    with executor.active(), contextlib.suppress(SliceOver):
        if engine_name(blind=plan.blind) == "libFuzzer":
            driver.run(fuzzer, plan.seed)
        else:
            fuzzer.start()
            while True:
                fuzzer.step()
    with contextlib.suppress(SliceOver):
        fuzzer.runner.flush()
