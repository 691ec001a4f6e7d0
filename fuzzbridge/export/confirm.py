"""Runs exported tests under pytest, and compares how they fail with their findings."""

import contextlib
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from fuzzbridge.findings.finding import Failure
from fuzzbridge.store.files import remove, write_atomically

_START_UP_SECONDS = 120


@dataclass(frozen=True)
class Result:
    outcome: Literal["passed", "failed", "skipped", "not run"]
    output: str = ""

    @property
    def gist(self) -> str:
        """The line that says the most about how it went."""
        rows = [row for row in self.output.split("\n") if row.strip()]
        errors = [row for row in rows if re.match(r"(E +)?[\w.]*(Error|Exception|Failed)\b", row)]
        return (errors[-1:] or rows[:1] or [self.outcome])[0][:300]


def run_tests(
    text: str,
    names: list[str],
    *,
    beside: Path,
    root: Path,
    hash_seed: str,
    arguments: Sequence[str],
    seconds: float,
) -> dict[str, Result]:
    """Run some tests of a file that has this text and lies in the same folder as `beside`."""
    trial = beside.with_name(f"fuzzbridge_trial_{os.urandom(6).hex()}.py")
    write_atomically(trial, text.encode(), durable=False)
    try:
        with tempfile.TemporaryDirectory() as folder:
            report, log = Path(folder) / "junit.xml", Path(folder) / "log"
            file = os.path.relpath(trial, root)  # pytest refuses a bracket in the root's name.
            command = [sys.executable, "-P", "-m", "pytest", *(f"{file}::{n}" for n in names)]
            command += ["-q", "-m=", "-k=", "--maxfail=0", "--runxfail", "--tb=native"]
            command += [f"--junitxml={report}", "-o", f"cache_dir={folder}/cache"]
            # Rewriting the plugins' assertions can take half of pytest's start-up.
            command += ["--assert=plain"]
            settings = {"PYTHONHASHSEED": hash_seed, "PYTHONDONTWRITEBYTECODE": "1"}
            # In the environment, they also reach a test that starts a pytest of its own.
            usual = os.environ.get("PYTEST_ADDOPTS", "")
            settings["PYTEST_ADDOPTS"] = f"{usual} {shlex.join(arguments)}"
            with log.open("wb") as output, contextlib.suppress(subprocess.TimeoutExpired):
                subprocess.run(
                    command,
                    cwd=root,
                    env=os.environ | settings,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    timeout=_START_UP_SECONDS + seconds,
                )
            results = _read(report) if report.exists() else {}
            missing = Result("not run", log.read_text(errors="replace"))
    finally:
        remove(trial)
    return {name: results.get(name, missing) for name in names}


def _read(report: Path) -> dict[str, Result]:
    results: dict[str, Result] = {}
    for case in ElementTree.parse(report).iter("testcase"):
        problems = [child for child in case if child.tag in ("failure", "error")]
        result = Result("passed" if case.find("skipped") is None else "skipped")
        if problems:
            result = Result("failed", "\n".join(each.text or "" for each in problems))
        results.setdefault(case.get("name", ""), result)
    return results


def fails_alike(result: Result, failure: Failure) -> bool:
    if result.outcome != "failed":
        return False
    verdict = result.output.partition("\n")[0]
    if failure.kind == "timeout":
        return "did not finish within" in verdict
    if failure.kind == "memory":
        return "out of memory" in verdict or _raises("MemoryError", result.output)
    if failure.kind == "crash":
        ending = f"killed by {failure.type}" if failure.type.startswith("SIG") else "with status"
        return ending in verdict
    if not _raises(failure.type, result.output):
        return False
    # Lines move, so the place is known by its file, function and code.
    for frame in failure.frames[::-1]:
        if f"{frame.file}:{frame.line}" == failure.location and failure.type != "RecursionError":
            file, function = Path(frame.file).name, frame.function.rpartition(".")[2]
            place = rf'{re.escape(file)}", line \d+, in {re.escape(function)}\n'
            source = re.escape(frame.code.strip().partition("\n")[0])
            return re.search(rf"{place}[ |]*{source}", result.output) is not None
    return True


def _raises(name: str, output: str) -> bool:
    pattern = rf"^[ |]*([\w<>]+\.)*{re.escape(name.rpartition('.')[2])}(:|$)"
    return re.search(pattern, output, re.MULTILINE) is not None
