"""In a worker: an ordinary pytest session, whose run loop takes jobs from the coordinator."""

import gc
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from fuzzbridge.bridge.compatibility import can_compile
from fuzzbridge.bridge.utf8 import shortcut_utf8
from fuzzbridge.changes.imports import BaseImports
from fuzzbridge.choices.current_input import CurrentInput
from fuzzbridge.errors import UsageError
from fuzzbridge.findings import diagnosis
from fuzzbridge.instrument.generated import keep_sources
from fuzzbridge.libfuzzer import library
from fuzzbridge.replay import viewing
from fuzzbridge.targets import harnesses, machines, neutral
from fuzzbridge.targets.collector import Collector
from fuzzbridge.workers import sampler
from fuzzbridge.workers.connections import Connection
from fuzzbridge.workers.jobs import Finish, JobResult, Setup
from fuzzbridge.workers.link import Link
from fuzzbridge.workers.process import CURRENT_INPUT, ERRORS
from fuzzbridge.workers.serving import Server

_SELECTING = ("-k", "-m", "--deselect")


class Session:
    """A pytest plugin."""

    def __init__(
        self, setup: Setup, scratch: Path, connection: Connection, samples: Connection
    ) -> None:
        self._setup, self._scratch, self._connection = setup, scratch, connection
        self._link = Link(connection, CurrentInput(scratch / CURRENT_INPUT), setup.root)
        self._sampler = sampler.Sampler(self._link.current, samples, scratch)
        self._arguments = [*setup.pytest_arguments]
        for flag, expression in (("-k", setup.selection.keyword), ("-m", setup.selection.marks)):
            self._arguments += [flag, expression] if expression else []
        is_filtered = any(word.startswith(_SELECTING) for word in self._arguments)
        self._collector = Collector(setup.root, setup.corpus, setup.files, is_filtered=is_filtered)
        self._last: JobResult[Any] | None = None
        self._error: BaseException | None = None
        self._base = BaseImports(setup.checkout) if setup.checkout else None

    def run(self) -> JobResult[Any]:
        """Returns the result of `Finish`."""
        setup = self._setup
        if setup.is_attached:
            viewing.terminal()
        if self._base is not None:
            self._base.install()
        library.hide_mutator()
        keep_sources()
        shortcut_utf8()
        if setup.coverage_sources is not None:
            from fuzzbridge.workers import coverage_py

            self._link.coverage = coverage_py.start(setup.root, setup.coverage_sources)
        # Many projects are only ever tested with `python -m pytest`, from their root.
        sys.path.append(str(setup.root))
        paths = setup.selection.paths
        arguments = [*self._arguments, *neutral.ARGUMENTS, *(["--", *paths] if paths else [])]
        sys.argv = ["pytest", *arguments]
        plugins = [self, self._collector, machines, neutral.Neutralizer(self._scratch)]
        status: object = None
        try:
            status = pytest.main(arguments, plugins=plugins)
        except (Exception, SystemExit) as error:
            if self._last is not None:
                self._last.late += [
                    replace(f, stage="session") for f in diagnosis.diagnose(error, setup.root)
                ]
            elif self._error is None:
                raise UsageError(f"pytest could not start: {error!r}") from error
        if self._error is not None:
            raise self._error
        if self._last is None:
            raise UsageError(self._complaint() or f"pytest ended with {status!r} while collecting")
        return self._last

    def _complaint(self) -> str:
        left_out = self._collector.collection.left_out
        sys.stderr.flush()
        complaint = "\n".join(f"{left.id}: {left.reason}" for left in left_out)
        complaint = complaint or (self._scratch / ERRORS).read_text(errors="replace")
        complaint = complaint.strip().removeprefix("ERROR: ")
        if complaint.endswith(".toml: Invalid statement (at line 1, column 1)"):
            complaint += (
                ". If it starts with a byte order mark, save it without: pytest refuses one."
            )
        return complaint[-2000:]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> None:
        """Fixtures that share a database or a port look here to tell xdist's workers apart.

        It is set this late because plugins that see it as they are configured expect xdist's
        controller to have added their own keys.
        """
        session.config.stash[harnesses.ARGUMENTS] = self._setup.launch.arguments
        vars(session.config)["workeroutput"] = {}
        vars(session.config)["workerinput"] = {
            "workerid": os.environ["PYTEST_XDIST_WORKER"],
            "workercount": int(os.environ["PYTEST_XDIST_WORKER_COUNT"]),
            "testrunuid": self._setup.run_id,
            "mainargv": sys.argv,
        }

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._stop(f"pytest was stopped while collecting: {excinfo.exconly()}")

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._stop(f"pytest or a plugin failed while collecting: {excinfo.exconly()}")

    def _stop(self, why: str) -> None:
        if self._last is None:
            self._error = UsageError(why)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        try:
            self._serve(session)
        except BaseException as error:
            self._error = error
        return True

    def _serve(self, session: pytest.Session) -> None:
        collector, compiles = self._collector, self._setup.compiles
        collector.classify(session)
        collector.collection.compiles = can_compile() if compiles is None else compiles
        check = self._base.check if self._base else lambda: None
        server = Server(session, collector, self._link, check)
        with open(os.devnull, "wb") as null:
            os.dup2(null.fileno(), 2)
        sampler.leave_a_stack_at_death(self._scratch)
        self._sampler.start()
        self._connection.send(True)
        while True:
            job, memory = self._connection.recv()
            if isinstance(job, Finish):
                self._last = JobResult(late=server.leave_for(None))
                self._link.current.tear_down()
                if not job.is_judged:
                    # pytest's last look for garbage is a third of a short process's work.
                    gc.freeze()
                return
            self._connection.send(server.serve(job, memory))
