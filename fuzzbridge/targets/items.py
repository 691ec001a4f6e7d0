"""What pytest's nodes are called here, and what its reports say."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pytest

from fuzzbridge.findings.ids import TargetId
from fuzzbridge.findings.secrets import secrets_in

_REASON_LINES = 3
_SHORTEST_SECRET = 12


def node_id(node: pytest.Item | pytest.Collector, root: Path) -> str:
    path = Path(os.path.relpath(node.path, root)).as_posix()
    return str(TargetId(path, TargetId.parse(node.nodeid).name))


def ids_of(items: Sequence[pytest.Item], root: Path) -> dict[pytest.Item, str]:
    """Of tests that share a node id, the last keeps it, and those before it are numbered."""
    secrets = {v: name for v, name in secrets_in(os.environ).items() if len(v) >= _SHORTEST_SECRET}
    seen: Counter[str] = Counter()
    ids = {}
    for item in reversed(items):
        test, bracket, parameters = node_id(item, root).partition("[")
        for value, name in secrets.items():
            parameters = parameters.replace(value, f"<${name}>")
        seen[plain := test + bracket + parameters] += 1
        ids[item] = plain if seen[plain] == 1 else f"{plain}~{seen[plain]}"
    return dict(reversed(ids.items()))


def reason_of(report: pytest.TestReport | pytest.CollectReport) -> str:
    """The cause in a few lines, out of pytest's long account."""
    if isinstance(report.longrepr, tuple):
        return report.longrepr[2].removeprefix("Skipped: ")
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}"
    lines = [line for line in report.longreprtext.splitlines() if line.strip()]
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    return "\n".join(errors[-_REASON_LINES - 1 :] if errors else lines[:_REASON_LINES])
