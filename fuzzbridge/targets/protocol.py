"""Runs a target through pytest's own protocol, again and again in one session."""

import logging
import sys
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import pytest
from _pytest.logging import LogCaptureHandler
from hypothesis import is_hypothesis_test

from fuzzbridge.bridge.handover import Handover, State, handing_over
from fuzzbridge.targets.callers import calls_atheris
from fuzzbridge.targets.harnesses import fuzzing_in_test
from fuzzbridge.targets.items import reason_of

Work = Callable[[State], BaseException | None]
"""Takes the place of Hypothesis's engine, and returns what that would raise."""
Watching = Callable[[], AbstractContextManager[None]]


@dataclass
class Account:
    """What pytest made of one run of a test."""

    calls: int = 0
    """The properties that the test called."""
    has_worked: bool = False
    errors: list[BaseException] = field(default_factory=list)
    """What failed it once the work had begun, its own tear-down included."""
    trouble: str = ""
    """Why it failed or was skipped before that."""
    skip: str = ""


@contextmanager
def taken_over(
    item: pytest.Function, work: Callable[[State], None], call: int
) -> Iterator[Handover]:
    """For the call phase of a test."""
    handle = getattr(item.obj, "hypothesis", None)
    is_for_atheris = handle is None and calls_atheris(item.obj, item.cls)
    with (
        pytest.MonkeyPatch.context() as patches,
        handing_over(item.obj, work, call) as handover,
        fuzzing_in_test(item) if is_for_atheris else nullcontext(),
    ):
        if handle is not None:
            # Plugins for async tests wrap it anew on each run.
            patches.setattr(handle, "inner_test", handle.inner_test)
        if hasattr(subtests := item.funcargs.get("subtests"), "test"):
            # A subtest would report its failure to pytest, and hide it from the search.
            patches.setattr(subtests, "test", lambda *_, **__: nullcontext())
        yield handover


class _Sibling(pytest.Item):
    """Poses as the next test, so that pytest keeps the fixtures of wider scopes."""

    def runtest(self) -> None:
        raise NotImplementedError


class Protocol:
    """A pytest plugin. `on_tear_down` is called as a test's own tear-down begins."""

    def __init__(self, session: pytest.Session, on_tear_down: Callable[[], None]) -> None:
        self._session, self._on_tear_down = session, on_tear_down
        self._account = Account()
        self._work: Callable[[State], None] = lambda state: None
        self._call = 1
        self._plain: tuple[Watching, Callable[[], None]] | None = None
        self._has_returned = self._is_caller = False
        session.config.pluginmanager.register(self)

    def leave_for(self, item: pytest.Item | None) -> list[BaseException]:
        """Tear down what `item` does not share with the last test, and return what that raised."""
        try:
            self._session._setupstate.teardown_exact(item and _sibling_of(item))
        except BaseException as error:
            return [error]
        return []

    def run(self, item: pytest.Function, work: Work, call: int) -> Account:
        """What `work` itself raises is a matter of ours, and comes out here."""
        account = self._account = Account()
        own_errors: list[BaseException] = []
        self._has_returned, self._is_caller = False, not is_hypothesis_test(item.obj)

        def guarded(state: State) -> None:
            account.has_worked = True
            try:
                outcome = work(state)
            except BaseException as error:
                outcome = None
                own_errors.append(error)
            if outcome is not None:
                raise outcome
            self._has_returned = True

        self._work, self._call = guarded, call
        self._perform(item)
        if own_errors:
            raise own_errors[0]
        return account

    def run_plain(self, item: pytest.Item, watching: Watching, on_call: Callable[[], None]) -> bool:
        """Says whether it passed. `watching` is entered for its set-up, and again for its call."""
        account = self._account = Account()
        self._plain = watching, on_call
        try:
            self._perform(item)
        finally:
            self._plain = None
        return not (account.trouble or account.skip)

    def _perform(self, item: pytest.Item) -> None:
        account = self._account
        try:
            item.ihook.pytest_runtest_protocol(item=item, nextitem=_sibling_of(item))
        except (pytest.exit.Exception, KeyboardInterrupt) as stop:
            if account.has_worked:
                account.errors.append(stop)
            else:
                account.trouble = f"pytest was told to stop: {stop}"
            self._on_tear_down()
            account.errors += self.leave_for(item)
        item._report_sections.clear()
        # It would keep the reports of every time slice.
        if reporter := item.config.pluginmanager.get_plugin("terminalreporter"):
            reporter.stats.clear()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self) -> Iterator[None]:
        with self._plain[0]() if self._plain else nullcontext():
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Function) -> Iterator[None]:
        if self._plain is not None:
            watching, on_call = self._plain
            on_call()
            with watching():
                return (yield)
        with taken_over(item, self._work, self._call) as handover:
            try:
                return (yield)
            finally:
                self._account.calls = handover.calls

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self) -> Iterator[None]:
        self._on_tear_down()
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        account = self._account
        # We describe an input's failure ourselves. In its own styles pytest takes 0.1 s to, or
        # minutes for a RecursionError, since it compares the variables of every two frames.
        self._session.config.option.tbstyle = "native" if account.has_worked else "short"
        report = yield
        if report.skipped:
            account.skip = reason_of(report)
        elif report.failed and not account.has_worked:
            account.trouble = account.trouble or reason_of(report)
        elif report.failed:
            error = call.excinfo.value if call.excinfo else pytest.fail.Exception(reason_of(report))
            if not self._is_about_the_search(error, call):
                account.errors.append(error)
        return report

    def _is_about_the_search(self, error: BaseException, call: pytest.CallInfo[None]) -> bool:
        """Code around a property may count on its failing, or on all that Hypothesis draws."""
        is_around = call.when == "call" and self._has_returned and self._is_caller
        return is_around and not isinstance(error, Warning | BaseExceptionGroup)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self) -> bool:
        """A time slice is one long test, which pytest-timeout would end."""
        return True


def _sibling_of(item: pytest.Item) -> pytest.Item:
    assert item.parent is not None
    return _Sibling.from_parent(item.parent, name="next")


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
