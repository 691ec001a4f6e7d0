"""`fuzzbridge shrink`."""

import os
import sys
import time
from pathlib import Path
from typing import Any

import click

from fuzzbridge.cli import inputs
from fuzzbridge.errors import UsageError

_PROGRESS_SECONDS = 1.0


@click.command(cls=inputs.TestCommand)
@click.argument("file", type=click.Path(path_type=Path))
@inputs.foreign_options
@click.option("--time", default="60s", metavar="60s", show_default=True, help="The budget.")
@click.option(
    "--corpus", type=click.Path(path_type=Path), help="Where a foreign file's finding goes."
)
@inputs.limit_options
def command(file: Path, target: str | None, reading: str | None, **typed: Any) -> None:
    """Make a failing input as simple as it can be.

    A finding's file is rewritten. A foreign file is left alone, and its finding
    goes into the corpus.
    """
    from fuzzbridge.findings.results import FindingResult
    from fuzzbridge.report.terminal import print_finding
    from fuzzbridge.store.corpus import Corpus
    from fuzzbridge.triage.replays import replaying
    from fuzzbridge.triage.shrinking import Shrinker

    settings = inputs.settings_for([file], target, **typed)
    limits = {name: typed[name] for name in ("timeout", "memory")}
    [given] = inputs.read_files([file], target, reading, **limits)
    corpus, shown_at = Corpus(settings.corpus), time.monotonic()

    def show(activity: str) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at > _PROGRESS_SECONDS:
            shown_at = time.monotonic()
            print(activity, flush=True)

    with replaying([given], settings) as replayer:
        replayed = replayer.replay(given)
        if (finding := replayed.finding) is None:
            raise UsageError(f"{file} does not fail {given.target}, so there is nothing to shrink")
        store = corpus.target(finding.target)
        path = file.absolute() if replayed.is_as_saved else store.add_finding(finding)
        shrinker = Shrinker(replayer.judge, lambda gain: store.update_finding(path, gain), show)
        finding = replayer.pool.finish(shrinker.shrink(finding, replayed.verdict, settings.time))
    remark = "" if finding.shrunk else "Time ran out. Shrink it again to go on from here."
    print_finding(
        sys.stdout, FindingResult(finding, "failing", os.path.relpath(path), remark=remark)
    )
