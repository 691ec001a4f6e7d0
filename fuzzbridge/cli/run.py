"""`fuzzbridge run`."""

import dataclasses
import math
import os
import pickle
import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fuzzbridge.cli import inputs
from fuzzbridge.errors import UsageError

if TYPE_CHECKING:
    from fuzzbridge.changes.change import Change
    from fuzzbridge.findings.results import RunResult
    from fuzzbridge.store.settings import Settings

_FILE = click.Path(dir_okay=False, path_type=Path)
_REPORTS = {"json": "json_file", "junit": "junit", "sarif": "sarif", "html": "html"}


@click.command(cls=inputs.TestCommand)
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("--time", metavar="90s|8h|forever", help="The whole budget.  [default: 60s]")
@click.option(
    "--until-quiet",
    metavar="10m",
    help="End each target when it has shown nothing new for so long.",
)
@click.option(
    "--changed",
    metavar="REF",
    help="Aim at what differs from the merge base with REF, and fail only on new bugs.",
)
@click.option(
    "--runs", type=click.IntRange(1), metavar="N", help="Stop after N executions of each target."
)
@click.option(
    "--seed", type=click.IntRange(0), metavar="N", help="With --runs and --jobs 1, repeats a run."
)
@inputs.jobs_option
@inputs.corpus_option
@inputs.limit_options
@click.option("-x", "stop_at_first", is_flag=True, help="Stop each target at its first finding.")
@click.option("-k", "keyword", default="", metavar="EXPRESSION", help="As in pytest.")
@click.option("-m", "marks", default="", metavar="EXPRESSION", help="As in pytest.")
@click.option("--no-shrink", is_flag=True, help="Report findings as they were found.")
@click.option(
    "--engine",
    type=click.Choice(["portable", "libfuzzer"], case_sensitive=False),
    help="What drives the search.  [default: portable, or libfuzzer for native coverage]",
)
@click.option("--blind", is_flag=True, help="Independent random inputs, as a yardstick.")
@click.option("--dict", "dictionaries", type=_FILE, multiple=True, help="A libFuzzer dictionary.")
@click.option("--seeds", type=click.Path(path_type=Path), multiple=True, help="Sample files.")
@click.option("--shard", default="1/1", metavar="I/N", help="Take the I-th of N sets of targets.")
@click.option("--cluster", metavar="ADDRESS", help="Search on the workers of a Dask cluster.")
@click.option("--json", type=_FILE, help="Write the result as JSON.")
@click.option("--junit", type=_FILE, help="Write the result as JUnit XML.")
@click.option("--sarif", type=_FILE, help="Write the result as SARIF.")
@click.option("--html", type=_FILE, help="Write one web page, and keep it up to date.")
@click.option("--pickle", type=_FILE, hidden=True, help="How `fuzzbridge.run` gets the result.")
def command(targets: tuple[str, ...], keyword: str, marks: str, **given: Any) -> int:
    """Search for inputs that fail the tests.

    A TARGET is a path or a pytest node id. With none, take what pytest would collect, and
    harnesses/.
    """
    started = time.monotonic()
    from fuzzbridge.campaign.options import Options, choose_engine, random_seed
    from fuzzbridge.store import files
    from fuzzbridge.store.corpus import Corpus

    settings = _settings(targets, given)
    options = Options(
        settings,
        seed=random_seed() if given["seed"] is None else given["seed"],
        started=started,
        runs=given["runs"],
        stop_at_first=given["stop_at_first"],
        shrinks=not given["no_shrink"],
        engine=choose_engine(given["engine"], blind=given["blind"]),
        shard=_shard(given["shard"]),
        cluster=given["cluster"],
        change=_change(given, settings.root),
        quiet=math.inf if given["until_quiet"] is None else _quiet(given["until_quiet"]),
        is_watched=given["html"] is not None,
    )
    reports = {name: given[name].absolute() for name in _REPORTS if given[name] is not None}
    for path in reports.values():
        if not path.exists() or path.is_file():
            files.check_writable(path.parent)
    corpus = Corpus(options.settings.corpus)
    corpus.check_writable()

    from fuzzbridge.campaign.run import run
    from fuzzbridge.report.terminal import Display
    from fuzzbridge.targets.collection import Selection

    reporter = Display(sys.stdout)
    if "html" in reports:
        from fuzzbridge.report.page import DisplayWithPage

        reporter = DisplayWithPage(sys.stdout, reports["html"])
    result = run(Selection(targets, keyword, marks), corpus, options, reporter)
    _publish(result, reports)
    if given["pickle"] is not None:
        given["pickle"].write_bytes(pickle.dumps(result))
    return result.exit_status


def _settings(targets: tuple[str, ...], given: dict[str, Any]) -> "Settings":
    typed = {name: given[name] for name in ("time", "timeout", "memory", "jobs")}
    settings = inputs.settings_with(targets, corpus=given["folder"], **typed)
    # What the user has set is never the default's own object.
    if given["until_quiet"] is not None and settings.time is type(settings).time:
        settings = dataclasses.replace(settings, time=math.inf)
    return dataclasses.replace(
        settings,
        dictionaries=(*settings.dictionaries, *map(Path.absolute, given["dictionaries"])),
        seeds=(*settings.seeds, *map(Path.absolute, given["seeds"])),
    )


def _change(given: dict[str, Any], root: Path) -> "Change | None":
    from fuzzbridge.changes.change import change_since

    if given["changed"] is None:
        return None
    if given["blind"]:
        raise UsageError("--changed cannot go with --blind, which does not see what is reached")
    with inputs.blaming("--changed"):
        return change_since(given["changed"], root)


def _quiet(text: str) -> float:
    from fuzzbridge.store.settings import parse_duration

    with inputs.blaming("--until-quiet"):
        return parse_duration(text)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}")
    return int(match[1]), int(match[2])


def _publish(result: "RunResult", reports: dict[str, Path]) -> None:
    from importlib import import_module

    from fuzzbridge.report.terminal import print_report
    from fuzzbridge.store import files

    for name, path in reports.items():
        text = import_module(f"fuzzbridge.report.{_REPORTS[name]}").render(result)
        try:
            files.write_atomically(path, text.encode())
        except UsageError as error:
            result.error = result.error or str(error)
    print_report(sys.stdout, result)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        from fuzzbridge.report import github

        click.echo(github.annotations(result), nl=False)
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            with files.explained(f"cannot write {summary}"), open(summary, "ab") as file:
                file.write(github.summary(result).encode())
