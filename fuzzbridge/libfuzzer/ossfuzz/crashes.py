"""Confirms a failure on Hypothesis's own path, and prints it in the form that ClusterFuzz reads."""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.errors import InternalError
from fuzzbridge.findings import diagnosis
from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.results import FindingResult
from fuzzbridge.findings.secrets import Redactor
from fuzzbridge.report import commands, findings

_BANNER = "=== Uncaught Python exception: ==="


class Crashes:
    def __init__(
        self,
        executor: Executor,
        target: str,
        root: Path,
        excused: Iterable[list[Choice]],
        file_of: Callable[[bytes], str],
    ) -> None:
        self._executor, self._target, self._root, self._file_of = executor, target, root, file_of
        self._excused = set(map(tape.encode, excused))

    def judge(self, data: bytes, error: BaseException) -> bool:
        """Say whether a failure is a crash, and print it if so."""
        executor = self._executor
        unseeded = executor.notice_random()
        record, again = executor.record(tape.decode(data))
        repeats = again is not None and again is not REJECTED
        if tape.encode(record.choices) in self._excused or (unseeded and not repeats):
            return False
        verdict = reference.describe(executor.state, record.choices)
        if verdict.outcome is REJECTED and verdict.in_step and repeats:
            return False
        confirmed = verdict.outcome is not None and verdict.outcome is not REJECTED
        if verdict.outcome is not None and confirmed:
            error = verdict.outcome
        elif diagnosis.is_ours(error):
            raise InternalError("the decoder failed where Hypothesis does not") from error
        elif isinstance(error, RecursionError):
            # Instrumented code takes a little more of the stack.
            return False
        failure = diagnosis.diagnose(error, self._root)[0]
        hash_seed = os.environ.get("PYTHONHASHSEED", "0")
        finding = Finding(
            self._target, failure, record.choices, verdict.call, confirmed, hash_seed=hash_seed
        )
        finding = Redactor(self._root).finding(finding)
        sys.stdout.flush()
        print(*self._lines(finding, self._file_of(data)), sep="\n", file=sys.stderr)
        return True

    def _lines(self, finding: Finding, file: str) -> list[str]:
        parts = {p.role: p.lines for p in findings.sections(FindingResult(finding, "failing", ""))}
        file = os.path.join(os.curdir, file) if file.startswith("-") else file
        given = f"{commands.quote(file)} --target {commands.quote(finding.target)} --as tape"
        flaky = "Flaky: it did not fail again when Hypothesis ran it."
        return [
            "",
            *parts["call"],
            *parts.get("notes", []),
            *([] if finding.confirmed else [flaky]),
            "",
            "In the project's root:",
            f"  fuzzbridge shrink {given}",
            f"  fuzzbridge regress {given} --output test_regression.py",
            f"  {commands.replay_input(finding)}",
            "",
            _BANNER,
            *parts["error"],
            *parts.get("traceback", []),
            "",
        ]
