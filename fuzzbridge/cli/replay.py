"""`fuzzbridge replay`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzbridge.cli import inputs
from fuzzbridge.cli.output import say

if TYPE_CHECKING:
    from fuzzbridge.triage.replays import Replayed


@click.command(cls=inputs.TestCommand)
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="FILE...")
@inputs.foreign_options
@click.option("--input", "token", metavar="TOKEN", help="An input as a log gives it.")
@click.option(
    "--after",
    "earlier",
    multiple=True,
    metavar="TIMES:TOKEN[@ID]",
    help="An input to run before --input, as a log gives it.",
)
@click.option("--pdb", "debugs", is_flag=True, help="Open the debugger in the failing frame.")
@click.option("--locals", "variables", is_flag=True, help="Show the variables of each frame.")
@inputs.limit_options
def command(
    files: tuple[Path, ...],
    target: str | None,
    reading: str | None,
    token: str | None,
    earlier: tuple[str, ...],
    debugs: bool,
    variables: bool,
    **limits: Any,
) -> int:
    """Run saved inputs again. Exit with 1 if any still fails."""
    from fuzzbridge.choices import packed, tape
    from fuzzbridge.store.given import Given, target_id

    settings = inputs.settings_for(files, target, **limits)
    given = inputs.read_files(files, target, reading, **limits)
    if token is not None:
        if target is None:
            raise click.UsageError("--input needs --target")
        content = tape.encode(packed.unpack(token))
        history = [one for word in earlier for one in packed.unpack_earlier(word)]
        test = target_id(target, settings.root)
        given.append(Given("--input", test, None, content, "tape", history))
    elif earlier:
        raise click.UsageError("--after needs --input")
    if not given:
        raise click.UsageError("give a FILE, or --target with --input")
    from fuzzbridge.report.terminal import print_block
    from fuzzbridge.triage import debugging
    from fuzzbridge.triage.replays import replaying

    status = 0
    with replaying(given, settings) as replayer:
        for one in given:
            with debugging.watched(replayer.judge, variables=variables) as seen:
                replayed = replayer.replay(one)
            status = max(status, _report(replayed))
            print_block(sys.stdout, "Printed and logged", seen.output)
            print_block(sys.stdout, "Variables", seen.variables)
            if debugs and replayed.finding is not None:
                debugging.debug(replayer.judge, replayed.finding)
    return status


def _report(replayed: "Replayed") -> int:
    from fuzzbridge.findings.results import FindingResult
    from fuzzbridge.report.terminal import print_finding

    name, saved, finding = replayed.given.name, replayed.given.finding, replayed.finding
    if finding is not None:
        found = FindingResult(finding, "failing", name if saved else "")
        if saved and not replayed.is_as_saved:
            found.remark = f"It was saved as {saved.failure.type} at {saved.failure.location}."
        print_finding(sys.stdout, found)
    elif saved and replayed.status == "stale":
        print_finding(sys.stdout, FindingResult(saved, "stale", name, remark=replayed.remark))
    else:
        reason = replayed.verdict.reason
        say(f"{name}: passes, since {reason}" if reason else f"{name}: passes")
        return 0
    return 1
