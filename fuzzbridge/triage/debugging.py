"""Replays for a person: with what the test printed and its variables, or in the debugger."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from fuzzbridge.findings.finding import Finding
from fuzzbridge.replay.jobs import Replay, Tries, View
from fuzzbridge.triage.verdicts import Case, Judge

_LONGEST_OUTPUT = 100_000
_TRIES_FOR_A_RATE = 1000


@dataclass
class Seen:
    output: str = ""
    variables: str = ""


@contextlib.contextmanager
def watched(judge: Judge, *, variables: bool) -> Iterator[Seen]:
    """What it yields is filled in at the end, from the last replay."""
    seen = Seen()
    with tempfile.TemporaryDirectory(prefix="fuzzbridge-") as folder:
        output, values = Path(folder, "output"), Path(folder, "variables")
        judge.view = View(output, values if variables else None)
        try:
            yield seen
        finally:
            judge.view = View()
        seen.output, seen.variables = (
            judge.pool.redactor.text(_end_of(f)) for f in (output, values)
        )


def _end_of(file: Path) -> str:
    with contextlib.suppress(FileNotFoundError), file.open("rb") as opened:
        start = opened.seek(max(opened.seek(0, os.SEEK_END) - _LONGEST_OUTPUT, 0))
        text = opened.read().decode(errors="replace")
        # The cut may have left half of a secret in the first line.
        return "...\n" + text.partition("\n")[2] if start else text
    return ""


def debug(judge: Judge, finding: Finding) -> None:
    """Gives the terminal to pdb, in a process of its own, until the user leaves it."""
    pool, case, setup = judge.pool, Case.of(finding), judge.pool.setup
    pool.drop_spare()
    pool.setup, judge.view = replace(setup, is_attached=True), View(debug=finding.failure)
    try:
        worker = pool.finish(judge.clean(case))
        tries = Tries(most=_TRIES_FOR_A_RATE if finding.rate else 1)
        pool.finish(judge.replay(worker, case, Replay("", (), tries=tries)))
    finally:
        pool.setup, judge.view = setup, View()
        judge.rest()
