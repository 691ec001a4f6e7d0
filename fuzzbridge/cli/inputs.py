"""The files and options that `replay`, `shrink`, `show` and `regress` share."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from fuzzbridge.cli import startup
from fuzzbridge.errors import UsageError

if TYPE_CHECKING:
    from fuzzbridge.findings.finding import Finding
    from fuzzbridge.store.given import Given
    from fuzzbridge.store.settings import Settings

Command = TypeVar("Command", bound=Callable[..., Any])


def foreign_options(command: Command) -> Command:
    command = click.option(
        "--as",
        "reading",
        type=click.Choice(["raw", "fuzz-one-input", "tape"]),
        help="How to read a foreign file for a Hypothesis test.",
    )(command)
    return click.option("--target", metavar="ID", help="The test of a foreign crash file.")(command)


def limit_options(command: Command) -> Command:
    memory = click.option(
        "--memory", metavar="2GiB", help="The limit for one worker.  [default: 2GiB]"
    )
    return click.option(
        "--timeout", metavar="10s", help="The limit for one input.  [default: 10s]"
    )(memory(command))


def settings_with(**typed: Any) -> "Settings":
    """The project's settings, overridden by those options that were given."""
    from fuzzbridge.store.settings import load_settings, parse_duration, parse_size, project_root

    readers: dict[str, Callable[[Any], Any]] = {
        "time": parse_duration,
        "timeout": parse_duration,
        "memory": parse_size,
        "jobs": int,
        "corpus": Path.absolute,
    }
    changes = {}
    for name, value in typed.items():
        try:
            if value is not None:
                changes[name] = readers[name](value)
        except UsageError as error:
            raise UsageError(f"--{name}: {error}") from None
    return dataclasses.replace(load_settings(project_root()), **changes)


def read_files(
    files: Sequence[Path], target: str | None, reading: Any, **limits: str | None
) -> list["Given"]:
    from fuzzbridge.store.given import read_given

    root = settings_with().root
    return [
        dataclasses.replace(given, finding=given.finding and with_limits(given.finding, **limits))
        for given in (read_given(path, root, target, reading) for path in files)
    ]


def with_limits(finding: "Finding", **limits: str | None) -> "Finding":
    """A limit that was typed overrides the one that is saved with a finding."""
    typed = {name: text for name, text in limits.items() if text is not None}
    if not typed:
        return finding
    settings = settings_with(**typed)
    return dataclasses.replace(finding, **{name: getattr(settings, name) for name in typed})


def load_findings(
    files: Sequence[Path], target: str | None, reading: str | None, **limits: str | None
) -> list["Finding"]:
    """A finding's file is only read. A foreign file is run, to learn its values and its failure."""
    settings = settings_with(**limits)
    inputs = read_files(files, target, reading, **limits)
    if all(given.finding for given in inputs):
        return [given.finding for given in inputs if given.finding]
    startup.prepare()
    from fuzzbridge.triage.replays import Replayer, with_replayer

    def finding_of(replayer: Replayer, given: "Given") -> "Finding":
        if finding := given.finding or replayer.replay(given).finding:
            return finding
        raise UsageError(f"{given.name} does not fail {given.target}")

    return with_replayer(inputs, settings, lambda r: [finding_of(r, given) for given in inputs])
