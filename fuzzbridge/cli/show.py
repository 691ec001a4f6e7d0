"""`fuzzbridge show`."""

import os
import sys
from pathlib import Path

import click

from fuzzbridge.cli import inputs
from fuzzbridge.cli.output import say


@click.command(cls=inputs.TestCommand)
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]...")
@inputs.foreign_options
@inputs.corpus_option
def command(
    files: tuple[Path, ...], target: str | None, reading: str | None, folder: Path | None
) -> None:
    """Print saved findings, without running them. With no FILE, print all in the corpus."""
    from fuzzbridge.findings.results import FindingResult
    from fuzzbridge.report.terminal import print_finding
    from fuzzbridge.store.corpus import Corpus

    if files:
        findings = list(zip(files, inputs.load_findings(files, target, reading), strict=True))
    else:
        stored = Corpus(inputs.settings_with(corpus=folder).corpus)
        findings = stored.all_findings()
        for line in [
            *stored.unreadable,
            *stored.remarks,
            *([] if findings else [f"No findings in {stored.folder}."]),
        ]:
            say(line)
    for path, finding in findings:
        # A foreign file cannot be replayed by its name alone.
        name = "" if target else os.path.relpath(path)
        found = FindingResult(finding, "known" if finding.known else "failing", name)
        print_finding(sys.stdout, found, "" if finding.known or target else "saved")
