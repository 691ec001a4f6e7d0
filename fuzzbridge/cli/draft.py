"""`fuzzbridge draft`: write Hypothesis tests for modules that have none."""

import itertools
import os
from pathlib import Path
from typing import Any

import click

from fuzzbridge.cli import inputs
from fuzzbridge.cli.output import say, warn
from fuzzbridge.errors import UsageError


@click.command("draft", cls=inputs.TestCommand)
@click.argument("modules", metavar="MODULE...", nargs=-1, required=True)
@click.option(
    "--output",
    metavar="FILE",
    required=True,
    type=click.Path(path_type=Path),
    help="The test file to write. It must not exist.",
)
@click.option("--no-tests", is_flag=True, help="Go by type hints and docstrings alone.")
@inputs.plain_test_options
def command(
    modules: tuple[str, ...], output: Path, no_tests: bool, tests: tuple[str, ...], **given: Any
) -> None:
    """Write Hypothesis tests for the public functions and classes of modules.

    It runs your plain tests, to see what values they pass. A function that may write files, start
    processes or use the network is left out.
    """
    from fuzzbridge.campaign import drafting
    from fuzzbridge.report.commands import run_file
    from fuzzbridge.store.files import check_writable, write_new

    names = tuple(dict.fromkeys(map(_module_name, modules)))
    if no_tests and tests:
        raise UsageError("--tests and --no-tests contradict each other")
    if output.suffix != ".py":
        raise UsageError(f"--output: {output} must end in .py, or pytest will not collect it")
    if output.stem in {name.partition(".")[0] for name in names}:
        raise UsageError(f"--output: {output} would hide the module that it tests")
    if os.path.lexists(output):
        raise UsageError(f"{output} exists, and draft overwrites nothing")
    check_writable(output.parent)
    settings = inputs.settings_with(tests, **given)
    drafted = drafting.draft(names, output.absolute(), None if no_tests else tests, settings)
    if drafted.run is not None:
        warn([*drafted.run.remarks, str(drafted.run)])
    warn([f"left out  {each.subject}: {each.reason}" for each in drafted.decisions if each.reason])
    if not (count := sum(len(each.tests) for each in drafted.decisions)):
        raise UsageError(f"no test could be drafted, so {output} was not written")
    write_new(output.parent, [output.name], drafted.text.encode())
    say(f"Wrote {count:,} test{'s' * (count > 1)} to {output}. Next: {run_file(str(output))}")


def _module_name(word: str) -> str:
    """A shell completes paths, so one is taken too."""
    name, path = word, Path(word)
    if word.endswith((".py", "/", os.sep)) or len(path.parts) > 1:
        if not path.exists():
            raise UsageError(f"{word}: no such file or folder")
        path = path.absolute().with_suffix("")
        packages = itertools.takewhile(lambda p: (p / "__init__.py").exists(), path.parents)
        name = ".".join([*(each.name for each in list(packages)[::-1]), path.name])
    if not all(part.isidentifier() for part in name.split(".")):
        raise UsageError(f"{word!r} is not the name by which a module is imported")
    return name.removesuffix(".__init__")
