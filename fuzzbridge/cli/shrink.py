"""`fuzzbridge shrink`."""

import os
import sys
import time
from pathlib import Path
from typing import Any

import click

from fuzzbridge.cli import inputs, startup
from fuzzbridge.errors import UsageError

_PROGRESS_SECONDS = 1.0


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@inputs.foreign_options
@click.option("--time", default="60s", metavar="60s", show_default=True, help="The budget.")
@click.option(
    "--corpus", type=click.Path(path_type=Path), help="Where a foreign file's finding goes."
)
@inputs.limit_options
def command(file: Path, target: str | None, reading: str | None, **typed: Any) -> None:
    """Make a failing input as simple as it can be.

    A finding's file is rewritten with each gain. A foreign file is left alone, and its finding
    goes into the corpus.
    """
    settings = inputs.settings_with(**typed)
    limits = {name: typed[name] for name in ("timeout", "memory")}
    [given] = inputs.read_files([file], target, reading, **limits)
    startup.prepare(given.finding.hash_seed if given.finding else None)
    from fuzzbridge.findings.finding import Finding
    from fuzzbridge.findings.results import FindingResult
    from fuzzbridge.report.terminal import print_finding
    from fuzzbridge.store.corpus import Corpus
    from fuzzbridge.triage.replays import Replayer, with_replayer

    corpus, shown_at = Corpus(settings.corpus), time.monotonic()

    def shrink(replayer: Replayer) -> tuple[Finding, Path]:
        finding = replayer.replay(given).finding
        if finding is None:
            raise UsageError(f"{file} does not fail {given.target}, so there is nothing to shrink")
        store, saved = corpus.target(finding.target), given.finding
        is_saved = saved is not None and saved.failure.identity == finding.failure.identity
        path = file.absolute() if is_saved else store.add_finding(finding)

        def show(choices: int) -> None:
            nonlocal shown_at
            if time.monotonic() - shown_at > _PROGRESS_SECONDS:
                shown_at = time.monotonic()
                print(f"shrinking: {choices} choices", file=replayer.stream, flush=True)

        routine = replayer.examiner(given).shrink(
            finding, settings.time, lambda gain: store.update_finding(path, gain), show
        )
        return replayer.driver.finish(routine), path

    finding, path = with_replayer([given], settings, shrink)
    remark = "" if finding.shrunk else "Time ran out. Shrink it again to go on from here."
    print_finding(
        sys.stdout, FindingResult(finding, "failing", os.path.relpath(path), remark=remark)
    )
