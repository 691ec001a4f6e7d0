"""Coverage-guided fuzzing for unedited Hypothesis tests."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fuzzbridge.api import run
    from fuzzbridge.errors import InternalError, UsageError
    from fuzzbridge.findings.results import FindingResult, RunResult, TargetResult
    from fuzzbridge.libfuzzer.standalone import fuzz
    from fuzzbridge.plugin.exported import assert_fixed

__all__ = [
    "FindingResult",
    "InternalError",
    "RunResult",
    "TargetResult",
    "UsageError",
    "assert_fixed",
    "fuzz",
    "run",
]

# Each is imported on first use, so that the command line starts quickly.
_HOMES = {
    "FindingResult": "findings.results",
    "InternalError": "errors",
    "RunResult": "findings.results",
    "TargetResult": "findings.results",
    "UsageError": "errors",
    "assert_fixed": "plugin.exported",
    "fuzz": "libfuzzer.standalone",
    "run": "api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
