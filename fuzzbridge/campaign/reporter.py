"""How a run tells of itself while it lasts."""

from typing import Protocol

from fuzzbridge.findings.results import FindingResult, RunResult, TargetResult


class Reporter(Protocol):
    def begin(self, result: RunResult) -> None:
        """The run goes on changing `result`."""

    def progress(self) -> None: ...
    def finding(self, target: TargetResult, found: FindingResult) -> None: ...
    def end(self) -> None: ...
