"""One test that can be fuzzed, and how it is run through pytest's own protocol."""

import logging
import sys
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest
from _pytest.logging import LogCaptureHandler

from fuzzbridge.bridge.handover import State, handing_over

_REASON_LINES = 3


class TargetSkipped(Exception):
    pass


class TargetBroken(Exception):
    pass


@dataclass
class Target:
    id: str
    item: pytest.Function
    is_harness: bool = False
    dictionaries: list[Path] = field(default_factory=list)
    seeds: list[Path] = field(default_factory=list)

    def run(self, work: Callable[[State], None]) -> str | None:
        """Set up, call `work`, and tear down. Call it once, in a fork of the collector.

        Returns what went wrong in the tear-down, if anything.
        """
        outcomes: list[BaseException | None] = []

        def guarded(state: State) -> None:
            try:
                work(state)
            except BaseException as error:
                outcomes.append(error)
            else:
                outcomes.append(None)

        item, listener = self.item, _Listener()
        item.config.pluginmanager.register(listener)
        with handing_over(item.obj, guarded):
            item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        if outcomes and outcomes[0] is not None:
            raise outcomes[0]
        trouble = next((report for report in listener.reports if not report.passed), None)
        if outcomes:
            return reason_of(trouble) if trouble and trouble.failed else None
        if trouble is None:
            raise TargetBroken("it passed without starting a Hypothesis search")
        if trouble.skipped:
            raise TargetSkipped(reason_of(trouble))
        raise TargetBroken(f"it could not be set up: {reason_of(trouble)}")


class _Listener:
    def __init__(self) -> None:
        self.reports: list[pytest.TestReport] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Function) -> None:
        """A subtest would report its failure to pytest, and hide it from the search."""
        subtests: Any = item.funcargs.get("subtests")
        if hasattr(subtests, "test"):
            subtests.test = lambda *_, **__: nullcontext()

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """A slice is one long test, which pytest-timeout would end."""
        return True


def reason_of(report: pytest.TestReport | pytest.CollectReport) -> str:
    """The cause in a few lines, out of pytest's long account."""
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2].removeprefix("Skipped: ")
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}"
    lines = [line for line in report.longreprtext.splitlines() if line.strip()]
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    return "\n".join(errors[-_REASON_LINES - 1 :] if errors else lines[:_REASON_LINES])


def forget_captured_output() -> None:
    """pytest keeps the logs, warnings and captured output of a test until it ends."""
    for handler in logging.getLogger().handlers:
        if isinstance(handler, LogCaptureHandler):
            handler.clear()
    recorded: Any = getattr(warnings._showwarnmsg_impl, "__self__", None)  # type: ignore[attr-defined]
    if isinstance(recorded, list):
        recorded.clear()
    for stream in (sys.stdout, sys.stderr):
        if type(stream).__module__ == "_pytest.capture":
            stream.seek(0)
            stream.truncate()
