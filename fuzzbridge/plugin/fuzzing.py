"""`pytest --fuzz`: the workers collect and search, and this session reports, as under xdist."""

import sys
import time
from dataclasses import replace
from typing import Any

import pytest

from fuzzbridge.campaign.options import Options, choose_engine, random_seed
from fuzzbridge.campaign.run import run
from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.results import RunResult, TargetResult
from fuzzbridge.plugin.project import root_of
from fuzzbridge.report import figures, findings
from fuzzbridge.report.terminal import Display
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.settings import load_settings, parse_budget
from fuzzbridge.targets.collection import NothingToFuzz, Selection


class Fuzzing:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._jobs = getattr(config.option, "numprocesses", None) or None
        if hasattr(config.option, "dist"):
            # xdist's -n says how many workers there are to be, but they are ours.
            vars(config.option).update(dist="no", numprocesses=0, tx=[])
        self._result: RunResult | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> bool:
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        try:
            result = self._result = self._run()
        except NothingToFuzz:
            return True
        except UsageError as error:
            raise pytest.UsageError(str(error)) from None
        except InternalError as error:
            pytest.exit(str(error), pytest.ExitCode.INTERNAL_ERROR)
        session.testscollected = len(result.targets)
        for target in result.targets:
            self._report(result, target)
        if result.internal_error:
            pytest.exit(result.internal_error, pytest.ExitCode.INTERNAL_ERROR)
        broken = [
            t for t in result.targets if t.status == "unfuzzed" and not TargetId.parse(t.id).name
        ]
        if result.interrupted or result.error or broken:
            raise session.Interrupted(
                " ".join(figures.run_errors(result)) or "errors during collection"
            )
        return True

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if (result := self._result) is not None:
            for remark in result.remarks:
                terminalreporter.write_line("\n".join(findings.shortened(remark)))
            terminalreporter.write_line(f"fuzzbridge: {figures.totals(result)}; seed {result.seed}")

    def _run(self) -> RunResult:
        config, started = self._config, time.monotonic()
        settings = load_settings(root_of(config))
        budget = config.option.fuzz_time
        settings = replace(
            settings,
            time=settings.time if budget is None else parse_budget(budget),
            jobs=self._jobs or settings.jobs,
            pytest_arguments=tuple(map(str, config.invocation_params.args)),
        )
        corpus = Corpus(settings.corpus)
        corpus.check_writable()
        options = Options(
            settings,
            random_seed(),
            started,
            stop_at_first=config.option.maxfail == 1,
            engine=choose_engine(),
        )
        return run(Selection(), corpus, options, Display(sys.stdout))

    def _report(self, result: RunResult, target: TargetResult) -> None:
        path, name = TargetId.parse(target.id)
        location, hook = (path, None, name), self._config.hook
        failing = [found for found in target.findings if found.fails_run]
        known = [found.finding.known for found in target.findings if found.status == "known"]
        phases: dict[str, dict[str, Any]] = {"setup": {}, "call": {}, "teardown": {}}
        if failing:
            text = "\n\n".join(
                f"{findings.headline(f.finding.failure)}\n\n{findings.as_text(f)}" for f in failing
            )
            phases["call"] = {"outcome": "failed", "longrepr": text}
        elif target.status == "fuzzed":
            phases["call"] = {"outcome": "skipped", "wasxfail": known[0]} if known else {}
        else:
            why = "\n".join(figures.target_notes(result, target))
            skipped = {"outcome": "skipped", "longrepr": (path, 0, f"Skipped: {why}")}
            phases["setup"] = (
                {"outcome": "failed", "longrepr": why} if target.status == "unfuzzed" else skipped
            )
            del phases["call"]
        hook.pytest_runtest_logstart(nodeid=target.id, location=location)
        for when, fields in phases.items():
            fields = {"outcome": "passed", "longrepr": None, "when": when} | fields
            seconds = target.seconds * (when == "call")
            hook.pytest_runtest_logreport(
                report=pytest.TestReport(target.id, location, {}, duration=seconds, **fields)
            )
        hook.pytest_runtest_logfinish(nodeid=target.id, location=location)
