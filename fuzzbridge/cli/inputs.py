"""The files and options that commands share."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from fuzzbridge.errors import UsageError

if TYPE_CHECKING:
    from fuzzbridge.findings.finding import Finding
    from fuzzbridge.store.corpus import Corpus
    from fuzzbridge.store.given import Given
    from fuzzbridge.store.settings import Settings

Command = TypeVar("Command", bound=Callable[..., Any])

_PYTEST_ARGUMENTS = "fuzzbridge.pytest_arguments"


class TestCommand(click.Command):
    """One that runs tests. What follows `--` goes to pytest."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        ctx.meta[_PYTEST_ARGUMENTS] = tuple(args[at + 1 :])
        return super().parse_args(ctx, args[:at])

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- PYTEST_ARGUMENT...]"]


corpus_option = click.option(
    "--corpus",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The corpus folder.  [default: corpus/ in the project's root]",
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Workers.  [default: the usable cores]"
)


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


def plain_test_options(command: Command) -> Command:
    tests = click.option(
        "--tests",
        multiple=True,
        metavar="PATH",
        help="The plain tests to run.  [default: those that pytest finds]",
    )
    time = click.option(
        "--time", default="1m", show_default=True, metavar="90s|10m", help="For the plain tests."
    )
    return tests(time(limit_options(command)))


@contextmanager
def blaming(option: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{option}: {error}") from None


def settings_with(paths: Sequence[str | Path] = (), **typed: Any) -> "Settings":
    """The settings of the project in which `paths` lie, overridden by the options given."""
    from fuzzbridge.store.root import project_root
    from fuzzbridge.store.settings import load_settings, parse_budget, parse_duration, parse_size

    readers: dict[str, Callable[[Any], Any]] = {
        "time": parse_budget,
        "timeout": parse_duration,
        "memory": parse_size,
        "jobs": int,
        "corpus": Path.absolute,
    }
    changes = {}
    for name, value in typed.items():
        if value is not None:
            with blaming(f"--{name}"):
                changes[name] = readers[name](value)
    arguments = click.get_current_context().meta.get(_PYTEST_ARGUMENTS, ())
    root = project_root([*map(str, paths), *arguments])
    return dataclasses.replace(load_settings(root), pytest_arguments=arguments, **changes)


def open_corpus(folder: Path | None) -> "Corpus":
    from fuzzbridge.store.corpus import Corpus
    from fuzzbridge.store.root import project_root
    from fuzzbridge.store.settings import load_settings

    return Corpus(folder or load_settings(project_root()).corpus)


def settings_for(files: Sequence[Path], target: str | None, **typed: Any) -> "Settings":
    """A file in a corpus belongs to that corpus's project."""
    from fuzzbridge.store.marks import corpus_holding

    corpora = [
        corpus for corpus in map(corpus_holding, files) if corpus and corpus.name == "corpus"
    ]
    homes = [corpus.parent for corpus in corpora if corpus.parent.is_relative_to(Path.cwd())]
    return settings_with([target] if target else homes[:1], **typed)


def read_files(
    files: Sequence[Path], target: str | None, reading: Any, **limits: str | None
) -> list["Given"]:
    from fuzzbridge.store.given import read_given

    root = settings_for(files, target).root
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
    settings = settings_for(files, target, **limits)
    inputs = read_files(files, target, reading, **limits)
    if all(given.finding for given in inputs):
        return [given.finding for given in inputs if given.finding]
    from fuzzbridge.triage.replays import Replayer, replaying

    def finding_of(replayer: Replayer, given: "Given") -> "Finding":
        if finding := given.finding or replayer.replay(given).finding:
            return finding
        raise UsageError(f"{given.name} does not fail {given.target}")

    with replaying(inputs, settings) as replayer:
        return [finding_of(replayer, given) for given in inputs]
