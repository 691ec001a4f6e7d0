"""`fuzzbridge coverage`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from fuzzbridge.cli import inputs
from fuzzbridge.cli.inputs import corpus_option, jobs_option
from fuzzbridge.cli.output import say, warn
from fuzzbridge.errors import UsageError

_FILE = click.Path(dir_okay=False, resolve_path=True)


@click.command(cls=inputs.TestCommand)
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option(
    "--source", "sources", multiple=True, metavar="NAME", help="A package or folder to measure."
)
@click.option(
    "--html", type=click.Path(file_okay=False, resolve_path=True), help="Write web pages."
)
@click.option("--xml", type=_FILE, help="Write Cobertura XML.")
@click.option("--lcov", type=_FILE, help="Write an LCOV file.")
@corpus_option
@jobs_option
@inputs.limit_options
def command(
    targets: tuple[str, ...],
    sources: tuple[str, ...],
    html: str | None,
    xml: str | None,
    lcov: str | None,
    folder: Path | None,
    **given: Any,
) -> int:
    """Show what the corpus covers, and where the search got stuck.

    The project's own configuration of coverage.py applies.
    """
    from fuzzbridge.campaign.measuring import measure
    from fuzzbridge.report.branches import untaken_branches
    from fuzzbridge.report.figures import counted
    from fuzzbridge.store import files
    from fuzzbridge.store.corpus import Corpus
    from fuzzbridge.workers.coverage_py import as_configured

    settings = inputs.settings_with(targets, corpus=folder, **given)
    corpus = Corpus(settings.corpus)
    for output in filter(None, (html, xml, lcov)):
        files.check_writable(Path(output).parent)
    names = [os.path.abspath(name) if os.path.isdir(name) else name for name in sources]
    measured = measure(targets, names, corpus, settings)
    warn(corpus.remarks + measured.remarks + measured.problems)
    if not measured.inputs:
        raise UsageError(f"no input in {corpus.folder} was replayed; `fuzzbridge run` stores them")
    coverage = measured.coverage
    with as_configured(settings.root), files.explained("cannot write the report"):
        coverage.report(file=sys.stdout)
        if untaken := list(untaken_branches(coverage)):
            say("")
            say("Reached, but the search never got past:")
            for line in untaken:
                say(f"  {line}")
        if html:
            coverage.html_report(directory=html)
        if xml:
            coverage.xml_report(outfile=xml)
        if lcov:
            coverage.lcov_report(outfile=lcov)
    say("")
    say(f"Replayed {counted(measured.inputs, 'input')}.")
    return UsageError.exit_status if measured.problems else 0
