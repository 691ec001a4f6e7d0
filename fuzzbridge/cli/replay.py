"""`fuzzbridge replay`."""

import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzbridge.cli import inputs, startup

if TYPE_CHECKING:
    from fuzzbridge.triage.replays import Replayed


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="FILE...")
@inputs.foreign_options
@click.option("--input", "token", metavar="TOKEN", help="An input as a log gives it.")
@inputs.limit_options
def command(
    files: tuple[Path, ...],
    target: str | None,
    reading: str | None,
    token: str | None,
    **limits: Any,
) -> int:
    """Run saved inputs again. Exit with 1 if any still fails."""
    from fuzzbridge.choices import packed, tape
    from fuzzbridge.store.given import Given, target_id

    settings = inputs.settings_with(**limits)
    given = inputs.read_files(files, target, reading, **limits)
    if token is not None:
        if target is None:
            raise click.UsageError("--input needs --target")
        content = tape.encode(packed.unpack(token))
        given.append(Given("--input", target_id(target, settings.root), None, content, "tape"))
    if not given:
        raise click.UsageError("give a FILE, or --target with --input")
    hash_seeds = {one.finding.hash_seed for one in given if one.finding}
    if len(hash_seeds) > 1:
        if token is not None:
            raise click.UsageError("give --input apart from findings of several hash seeds")
        # A process has only one hash seed.
        options = [f"--{name}={v}" for name, v in {**limits, "target": target}.items() if v]
        replay = [sys.executable, "-m", "fuzzbridge", "replay", *options, "--"]
        return max(subprocess.call([*replay, path]) for path in files)
    startup.prepare(next(iter(hash_seeds), None))
    from fuzzbridge.triage.replays import with_replayer

    replays = with_replayer(given, settings, lambda replayer: [*map(replayer.replay, given)])
    return max([_report(replayed) for replayed in replays])


def _report(replayed: "Replayed") -> int:
    from fuzzbridge.findings.results import FindingResult
    from fuzzbridge.report.escaping import log_line
    from fuzzbridge.report.terminal import print_finding

    name, saved, finding = replayed.given.name, replayed.given.finding, replayed.finding
    if finding is not None:
        found = FindingResult(finding, "failing", name if saved else "")
        if saved and saved.failure.identity != finding.failure.identity:
            found.remark = f"It was saved as {saved.failure.type} at {saved.failure.location}."
        print_finding(sys.stdout, found)
    elif saved and replayed.examined.outcome == "stale":
        print_finding(sys.stdout, FindingResult(saved, "stale", name))
    else:
        reason = replayed.examined.reason
        click.echo(log_line(f"{name}: passes, since {reason}" if reason else f"{name}: passes"))
        return 0
    return 1
