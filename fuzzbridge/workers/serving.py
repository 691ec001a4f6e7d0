"""In a worker: does one job inside its target's fixtures."""

import gc
import os
import traceback
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import pytest
from hypothesis.errors import HypothesisException

from fuzzbridge import bridge
from fuzzbridge.bridge import database, reference
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.handover import State
from fuzzbridge.bridge.reencoding import reencode
from fuzzbridge.clock import clock
from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.findings import diagnosis
from fuzzbridge.findings.finding import Failure
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.secrets import secrets_in
from fuzzbridge.instrument.functions import index_imported_functions
from fuzzbridge.instrument.templates import prepare_cache
from fuzzbridge.replay import converting, viewing
from fuzzbridge.replay.inspecting import inspect_test
from fuzzbridge.replay.jobs import (
    Convert,
    Encode,
    FindLeak,
    Inspect,
    Job,
    Reencode,
    Replay,
    Replayed,
)
from fuzzbridge.replay.leaks import LeakFinder
from fuzzbridge.replay.memory import owned_memory
from fuzzbridge.replay.replaying import Replayer
from fuzzbridge.targets.collector import Collector
from fuzzbridge.targets.protocol import Account, Protocol
from fuzzbridge.workers import harvesting, shrinking
from fuzzbridge.workers.jobs import (
    Collect,
    Draft,
    Explain,
    Fuzz,
    Import,
    Imported,
    JobResult,
    Measure,
    Observe,
    Shrink,
    Sow,
    Survey,
    TraceFlows,
)
from fuzzbridge.workers.link import Link


class Server:
    def __init__(
        self,
        session: pytest.Session,
        collector: Collector,
        link: Link,
        check_imports: Callable[[], None],
    ) -> None:
        self._collector, self._link, self._check_imports = collector, link, check_imports
        self._protocol = Protocol(session, link.current.tear_down)
        self._memory_at_start = owned_memory()
        self._strays: set[Hashable] = set()
        prepare_cache()

    def serve(self, job: Job[Any], memory: int) -> JobResult[Any]:
        result: JobResult[Any] = JobResult(secrets=secrets_in(os.environ))
        try:
            if isinstance(job, Collect):
                result.value = self._collector.collection
            elif isinstance(job, Observe):
                harvesting.observe(job, self._collector.plain, self._protocol, self._link)
            elif isinstance(job, Survey | Draft):
                # It brings in black, which takes long to import.
                from fuzzbridge.workers import drafting

                result.value = drafting.serve(job, self._link)
            else:
                self._check_room(memory)
                self._check_imports()
                self._run(job, result)
                self._check_imports()
        except UsageError as error:
            result.value, result.error = None, UsageError(str(error))
        except BaseException:
            result.error = InternalError(traceback.format_exc())
            if not bridge.is_tested():
                result.error = UsageError(f"{bridge.unknown_release('works')}\n{result.error}")
        self._link.current.clear()
        return result

    def leave_for(self, item: pytest.Item | None) -> list[Failure]:
        self._link.current.tear_down()
        failures = self._diagnose(self._protocol.leave_for(item))
        self._link.current.clear()
        return [replace(failure, stage="session") for failure in failures]

    def _check_room(self, limit: int) -> None:
        """Under so low a limit, every input would be a memory finding."""
        if (used := self._memory_at_start) > limit:
            raise UsageError(
                f"it needs {used / 2**20:,.0f} MiB before its first input, "
                "which is more than --memory"
            )

    def _run(self, job: Job[Any], result: JobResult[Any]) -> None:
        test, call = TargetId.parse(job.target).split_call()
        if (item := self._collector.items.get(str(test))) is None:
            raise UsageError(self._collector.collection.why_missing(str(test)))
        if isinstance(job, Fuzz | Measure):
            index_imported_functions()
        result.late = self.leave_for(item)
        self._link.current.begin(job.target)
        started = clock()
        conclusions: list[Callable[[Account], Any]] = []

        def work(state: State) -> BaseException | None:
            result.set_up_seconds = clock() - started
            result.secrets |= secrets_in(os.environ)
            reference.prepare(state)
            try:
                outcome, conclusion = self._work(job, item, state, result)
            finally:
                self._link.current.clear()
            conclusions.append(conclusion)
            return outcome

        account = self._protocol.run(item, work, call)
        if isinstance(job, Replay) and job.view.debug and account.errors:
            # It has shown only in a thread, or in a tear-down.
            self._link.current.clear()
            viewing.post_mortem(account.errors[0])
        if conclusions:
            result.value = conclusions[0](account)
            result.late += [] if isinstance(job, Replay) else self._diagnose(account.errors)
        elif account.trouble:
            raise UsageError(f"it could not be set up: {account.trouble}")
        elif account.skip or not account.has_worked:
            result.skip = account.skip or "it passed without calling a property"

    def _work(
        self, job: Job[Any], item: pytest.Function, state: State, result: JobResult[Any]
    ) -> tuple[BaseException | None, Callable[[Account], Any]]:
        """What the test must raise, and what makes the job's value of pytest's account."""
        link, compiled = self._link, self._collector.collection.compiles
        value: Any = None
        match job:
            case Replay():
                replayer = Replayer(job, state, link, compiled=compiled)
                outcome = replayer.run()
                link.has_failed |= outcome is not None or bool(replayer.result.spoilers)
                return outcome, lambda account: self._judged(replayer.result, account)
            case Fuzz(plan=plan):
                from fuzzbridge.workers import fuzzing

                result.is_last = plan.engine == "libFuzzer"
                if plan.imports and (tapes := database.saved_by_hypofuzz(state, item.nodeid)):
                    link.send(Imported(tapes))
                    plan.inputs += tapes
                executor = _executor(state, compiled)
                result.skip = fuzzing.fuzz(executor, plan, link, self._strays, result.secrets)
                # The next search looks through every object, several times.
                gc.collect()
                return None, lambda account: account.calls
            case FindLeak():
                finder = LeakFinder(job, link)
                finder.run(_executor(state, compiled))
                return None, lambda _: finder.result()
            case Shrink():
                value = shrinking.shrink(job, _executor(state, compiled), link)
            case Explain():
                shrinking.explain(job, _executor(state, compiled), link)
            case Measure():
                from fuzzbridge.workers import observers

                observers.measure(job, _executor(state, compiled), link)
            case Reencode(saved=saved):
                link.current.publish(None)
                value = reencode(state, saved, link.current.journal)
            case Convert():
                value = converting.convert(job, state, link)
            case Inspect():
                value = inspect_test(item, state)
            case Import():
                value = database.saved_by_hypofuzz(state, item.nodeid)
            case Encode():
                value = converting.encode(job, state, link)
            case TraceFlows():
                value = harvesting.trace(state, link)
            case Sow():
                value = harvesting.sow(job, state, link)
        return None, lambda _: value

    def _judged(self, replayed: Replayed, account: Account) -> Replayed:
        for at, failure in enumerate(self._diagnose(account.errors)):
            # A decorator may have made the first out of what the input raised.
            is_raised = failure.identity in replayed.raised or (replayed.raised and not at)
            replayed.failures.append(failure if is_raised else replace(failure, stage="test"))
        return replayed

    def _diagnose(self, errors: list[BaseException]) -> list[Failure]:
        failures = (f for error in errors for f in diagnosis.diagnose(error, self._link.root))
        return list({failure.identity: failure for failure in failures}.values())


def _executor(state: State, compiled: bool) -> Executor:
    try:
        return Executor(state, compiled=compiled)
    except HypothesisException as error:
        raise UsageError(f"{type(error).__name__}: {error}") from error
