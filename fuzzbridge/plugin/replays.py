"""What the plugin's items do: replay in pytest's own process where that is safe, or in a child."""

import bdb
import math
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import pytest

from fuzzbridge.choices import tape
from fuzzbridge.choices.current_input import Input
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings import diagnosis
from fuzzbridge.findings.finding import Failure, Finding
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.matching import fails_alike
from fuzzbridge.findings.results import FindingResult
from fuzzbridge.findings.secrets import Redactor
from fuzzbridge.replay.jobs import Replay
from fuzzbridge.report import commands, findings
from fuzzbridge.store.settings import Settings
from fuzzbridge.targets.collection import Selection
from fuzzbridge.triage import debugging, saved
from fuzzbridge.triage.verdicts import Case, Judge
from fuzzbridge.workers.monitor import Limits
from fuzzbridge.workers.pool import Pool
from fuzzbridge.workers.process import Worker

if TYPE_CHECKING:
    from fuzzbridge.bridge.handover import State


@dataclass
class _Unwatched:
    """A link to nobody."""

    root: Path

    @property
    def current(self) -> "_Unwatched":
        return self

    def publish(self, choices: Sequence[Choice] | None, executions: int = 0) -> None: ...
    def journal(self, choice: Choice) -> None: ...
    def clear(self) -> None: ...
    def send(self, event: object) -> None: ...


class DebuggedElsewhere(bdb.BdbQuit):
    """Fails the item. pytest does not open its own debugger on this kind."""


class Replays:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        arguments = tuple(map(str, config.invocation_params.args))
        self._config, self._settings = config, replace(settings, pytest_arguments=arguments)
        self._stack, self._link = ExitStack(), _Unwatched(settings.root)
        self._shared: Worker | None = None

    def close(self) -> None:
        self._stack.close()

    @staticmethod
    def is_harmless(finding: Finding) -> bool:
        """Whether it can neither take pytest down nor spoil it for other tests."""
        # What pytest reports late could not be told from a new failure here.
        is_raised = finding.failure.stage == "input" and not finding.explicit
        return saved.can_share_a_process(finding) and finding.confirmed is not None and is_raised

    @contextmanager
    def finding_here(self, path: Path, finding: Finding, item: pytest.Function) -> Iterator[None]:
        choices = Redactor(self._settings.root).revealed(finding.choices)
        outcomes = []

        def work(state: "State") -> BaseException | None:
            outcomes.append(outcome := self._replay(state, Replay(finding.target, [choices])))
            if outcome is None:
                return None
            if self._is_known(diagnosis.diagnose(outcome, self._settings.root), [finding]):
                return pytest.xfail.Exception(finding.known)
            outcome.add_note(f"{findings.program(finding)}\nSaved as {os.path.relpath(path)}")
            return outcome

        with self._taken_over(item, finding.target, work):
            yield
        if outcomes == [None]:
            # It may take its own hash seed, or several tries, or no longer be the saved value.
            self.finding_apart(path, finding, has_passed=True)

    def finding_apart(
        self, path: Path | None, finding: Finding, *, has_passed: bool = False
    ) -> None:
        __tracebackhide__ = True
        judge = self._judge(finding.target)
        is_shared = has_passed and finding.launch == self._pool.launch
        if "pydevd" in sys.modules and finding.failure.kind != "timeout":
            # An IDE follows us into the child, where a breakpoint must not count as a hang.
            judge.limits = replace(judge.limits, timeout=math.inf)
        with debugging.watched(judge, variables=self._config.option.showlocals) as seen:
            worker = self._worker() if is_shared else None
            now = self._pool.finish(saved.recheck(judge, finding, worker))
        self._pool.finish(judge.leave())
        if not has_passed:
            print(*filter(None, [seen.output, seen.variables]), sep="\n", end="")
        verdict = now.verdict
        # A child cannot have the port that this process holds.
        if now.status == "fixed" or (has_passed and verdict.outcome == "broken"):
            return
        if verdict.outcome == "skipped":
            pytest.skip(verdict.reason)
        if finding.known is not None and (now.failure or verdict.outcome != "fails"):
            pytest.xfail(finding.known)
        if verdict.outcome == "fails":
            finding = verdict.applied_to(finding, now.failure or verdict.failures[0])
        remark = now.remark
        if verdict.outcome == "broken":
            mending = "`fuzzbridge run` moves it along" if path else "edit its id in this test"
            remark += f" If its test was renamed, {mending}."
        found = FindingResult(
            finding, now.status, os.path.relpath(path) if path else "", remark=remark
        )
        if verdict.outcome == "fails" and self._config.option.usepdb:
            self._debug(judge, found)
        _fail(found)

    def _debug(self, judge: Judge, found: FindingResult) -> None:
        capture = self._config.pluginmanager.getplugin("capturemanager")
        with capture.global_and_fixture_disabled() if capture else nullcontext():
            if capture:
                capture.suspend_global_capture(in_=True)
            print(f"\n{findings.as_text(found)}", flush=True)
            debugging.debug(judge, found.finding)
        raise DebuggedElsewhere(findings.headline(found.finding.failure))

    @contextmanager
    def corpus_here(
        self, target: str, tapes: list[bytes], known: list[Finding], item: pytest.Function
    ) -> Iterator[None]:
        def work(state: "State") -> BaseException | None:
            for choices in map(tape.decode, tapes):
                outcome = self._replay(state, Replay(target, [choices]))
                failures = [] if outcome is None else diagnosis.diagnose(outcome, self._link.root)
                if outcome is not None and not self._is_known(failures, known):
                    command = commands.replay_input(Finding(target, failures[0], choices))
                    outcome.add_note(f"To see its values: {command}")
                    return outcome
            return None

        with self._taken_over(item, target, work):
            yield

    def corpus_apart(self, target: str, tapes: list[bytes], known: list[Finding]) -> None:
        judge, left = self._judge(target), [Input(target, tape.decode(each)) for each in tapes]
        while left:
            case = Case(left)
            worker = self._pool.finish(judge.used(case))
            batch = self._pool.finish(judge.replay(worker, case, Replay("", (), "decoded")))
            if not batch.has_run or not batch.tries:
                pytest.skip(batch.reason) if batch.outcome == "skipped" else pytest.fail(
                    batch.reason, False
                )
            for at in (*batch.spoilers, *[len(batch.inputs) - 1] * bool(batch.failures)):
                verdict = self._pool.finish(judge.verdict(Case([batch.inputs[at]])))
                if verdict.failures and not self._is_known(verdict.failures, known):
                    failure = verdict.failures[0]
                    _fail(
                        FindingResult(
                            verdict.applied_to(Finding(target, failure, []), failure), "failing", ""
                        )
                    )
            left = left[len(batch.inputs) :]
        judge.rest()

    @cached_property
    def _pool(self) -> Pool:
        pool = self._stack.enter_context(Pool(self._settings, Selection()))
        pool.setup = replace(pool.setup, folder=self._config.invocation_params.dir)
        return pool

    def _worker(self) -> Worker:
        if self._shared is None or not self._shared.is_alive:
            self._shared = self._pool.start()
        return self._shared

    def _judge(self, target: str) -> Judge:
        timeout = self._settings.for_target(target).timeout
        return Judge(self._pool, Limits(timeout, self._settings.memory), serial=True)

    def _is_known(self, failures: list[Failure], saved_ones: list[Finding]) -> bool:
        known = [each.failure for each in saved_ones if each.known is not None]
        root = self._settings.root
        return any(
            fails_alike(k, failure, root, strictly=True) for k in known for failure in failures
        )

    @staticmethod
    def _taken_over(
        item: pytest.Function, target: str, work: "Callable[[State], BaseException | None]"
    ) -> "AbstractContextManager[object]":
        # Hypothesis is imported only by a session that has tests of it.
        from fuzzbridge.bridge import reference
        from fuzzbridge.targets.protocol import taken_over

        def raising(state: "State") -> None:
            __tracebackhide__ = True
            reference.prepare(state)
            if (outcome := work(state)) is not None:
                raise outcome

        return taken_over(item, raising, TargetId.parse(target).split_call()[1])

    def _replay(self, state: "State", job: Replay) -> BaseException | None:
        from fuzzbridge.replay.replaying import Replayer

        return Replayer(job, state, self._link, compiled=False).run()


def _fail(found: FindingResult) -> NoReturn:
    headline = findings.headline(found.finding.failure)
    if found.status == "stale":
        headline = "The finding's input can no longer be replayed."
    pytest.fail(f"{headline}\n\n{findings.as_text(found)}", pytrace=False)
