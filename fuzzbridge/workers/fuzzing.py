"""In a worker: one time slice of a search, under either engine."""

import contextlib
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Hashable, Iterator
from typing import Any

import pytest

from fuzzbridge.bridge.executor import Executor
from fuzzbridge.libfuzzer import driver
from fuzzbridge.search.fuzzer import Fuzzer
from fuzzbridge.search.objective import Objective
from fuzzbridge.search.plan import Plan, SliceOver
from fuzzbridge.search.runner import Runner
from fuzzbridge.search.watcher import Watcher
from fuzzbridge.targets.protocol import forget_captured_output
from fuzzbridge.workers.link import Link


@contextlib.contextmanager
def _strays_noticed(
    seen: set[Hashable], target: object, on_new: Callable[[], None]
) -> Iterator[None]:
    """Exceptions in threads and finalizers. pytest would keep them all until the test ends."""

    def noticing(hook: Callable[[Any], object]) -> Callable[[Any], None]:
        def notice(stray: Any) -> None:
            lines = [(f.f_code.co_filename, n) for f, n in traceback.walk_tb(stray.exc_traceback)]
            if (key := (target, stray.exc_type, *lines[-3:])) not in seen:
                seen.add(key)
                hook(stray)
                on_new()

        return notice

    with pytest.MonkeyPatch.context() as patches:
        for owner, name in ((threading, "excepthook"), (sys, "unraisablehook")):
            # A hook of the test's own must hear of every one.
            hook = getattr(owner, name)
            if getattr(hook, "func", hook).__module__ in (
                "_pytest.threadexception",
                "_pytest.unraisableexception",
            ):
                patches.setattr(owner, name, noticing(hook))
        yield


def fuzz(
    executor: Executor, plan: Plan, link: Link, strays: set[Hashable], secrets: Collection[str]
) -> str:
    """Returns why the test skipped every input, if it did."""
    runner = Runner(executor, plan, link)
    fuzzer = Fuzzer(runner, Objective(runner, plan, link), plan)
    if plan.is_watched:
        fuzzer.show_to(Watcher(runner, link, secrets))
    surveyed = 0

    def before_report() -> None:
        nonlocal surveyed
        fuzzer.summarize()
        # A hang or a crash may end the slice with no last word.
        if plan.aims and runner.progress.coverage > surveyed:
            surveyed = runner.progress.coverage
            runner.progress.reached = dict(fuzzer.survey.files(link.root))
        forget_captured_output()

    runner.before_report = before_report
    with (
        executor.active(),
        runner.instrumenting(),
        _strays_noticed(strays, link.current.target, runner.finish_soon),
        contextlib.suppress(SliceOver),
    ):
        if plan.engine == "libFuzzer":
            driver.run(fuzzer, plan.seed)
        fuzzer.run()
    fuzzer.summarize(is_last=True)
    runner.progress.reached = dict(fuzzer.survey.files(link.root))
    with contextlib.suppress(SliceOver):
        runner.flush()
    is_skipped = plan.opening and executor.skips >= executor.executions > 0
    return f"it skipped every input: {executor.skip_reason}" if is_skipped else ""
