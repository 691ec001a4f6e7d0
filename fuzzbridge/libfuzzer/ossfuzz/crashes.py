"""Prints a failure in the form that ClusterFuzz reads, and ends as libFuzzer expects."""

import atexit
import ctypes
import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from fuzzbridge.findings.finding import Failure, Finding
from fuzzbridge.findings.results import FindingResult
from fuzzbridge.findings.secrets import Redactor
from fuzzbridge.report import commands, findings
from fuzzbridge.search.plan import Found, Unlinked

_BANNER = "=== Uncaught Python exception: ==="
_END_OF_STACK = re.compile("={9,}|==(?= ERROR: )")


@dataclass(kw_only=True)
class Crashes(Unlinked):
    """The search's link, where libFuzzer takes the coordinator's place."""

    target: str
    file_of: Callable[[bytes], str]
    data: bytes = b""
    """The input of libFuzzer's running callback."""

    def send(self, found: Found) -> None:
        if found.failure.type == "RecursionError" and not found.is_repeated:
            # Instrumented code takes a little more of the stack.
            return
        finding = Finding(self.target, found.failure, found.choices, found.call, found.is_repeated)
        finding = replace(finding, hash_seed=os.environ.get("PYTHONHASHSEED", "0"))
        lines = _lines(Redactor(self.root).finding(finding), self.file_of(self.data))
        sys.stdout.flush()
        print(*lines, sep="\n", file=sys.stderr)
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
        # libFuzzer takes an exit during a callback for a crash: it saves the input and ends.
        ctypes.PyDLL(None).exit(1)


def _lines(finding: Finding, file: str) -> list[str]:
    parts = {p.role: p.lines for p in findings.sections(FindingResult(finding, "failing", ""))}
    file = os.path.join(os.curdir, file) if file.startswith("-") else file
    given = f"{commands.quote(file)} --target {commands.quote(finding.target)} --as tape"
    flaky = "Flaky: it did not fail again when Hypothesis ran it."
    # The user's text must not pose as a banner or a frame.
    quoted = (
        f"| {line}" for role in ("call", "notes", "error", "cause") for line in parts.get(role, [])
    )
    return [
        "",
        *quoted,
        *([] if finding.confirmed else [flaky]),
        "",
        "In the project's root:",
        f"  fuzzbridge shrink {given}",
        f"  fuzzbridge regress {given} --output test_regression.py",
        f"  {commands.replay_input(finding)}",
        "",
        _BANNER,
        finding.failure.type,
        *(_END_OF_STACK.sub("= ", line) for line in parts.get("traceback", [])),
        *_naming_frame(finding.failure),
        "",
    ]


def _naming_frame(failure: Failure) -> Iterator[str]:
    """ClusterFuzz knows a bug by the names of three functions, which two bugs often share."""
    file, _, line = (failure.location or "unknown:1").rpartition(":")
    yield f'  File "{file}", line {line}, in {failure.type}_{failure.identity}'
