"""`fuzzbridge regress`: findings as ordinary pytest tests."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from fuzzbridge.cli.inputs import (
    TestCommand,
    corpus_option,
    foreign_options,
    limit_options,
    load_findings,
    open_corpus,
    settings_for,
    with_limits,
)
from fuzzbridge.cli.output import say
from fuzzbridge.errors import UsageError

if TYPE_CHECKING:
    from fuzzbridge.export.regression import Outcome

_STATUS_TEXTS = {
    "plain": "exported as {}, with plain values, which fails in the same way",
    "fails": "exported as {}, which replays the finding, and fails",
    "passes": "exported as {}, which replays the finding, and passes: it no longer fails",
    "patched": "added as an @example",
    "present": "already exported",
    "refused": "cannot be exported: {}",
}


@click.command("regress", cls=TestCommand)
@click.argument("files", nargs=-1, metavar="[FILE]...", type=click.Path(path_type=Path))
@click.option(
    "--output",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The pytest file to create or add to.",
)
@click.option(
    "--patch",
    is_flag=True,
    help="Print a diff that adds @example lines to the original tests. "
    "An --output that does not end in .py gets the diff.",
)
@limit_options
@corpus_option
@foreign_options
def command(
    files: tuple[Path, ...],
    output: Path | None,
    patch: bool,
    timeout: str | None,
    memory: str | None,
    folder: Path | None,
    target: str | None,
    reading: str | None,
) -> None:
    """Turn findings into ordinary pytest tests.

    With no FILE, every finding in the corpus. A test has plain values where those are proven to
    fail as the finding does. Otherwise it replays the finding, and needs fuzzbridge.
    """
    from fuzzbridge.export.regression import example_patch, export

    test_file = output if output and output.suffix == ".py" else None
    if not patch and not test_file:
        raise UsageError("give --output a pytest file, such as test_regressions.py, or use --patch")
    if not files and (target or reading):
        raise UsageError("--target and --as describe a FILE, and none was given")
    settings = settings_for(files, target, timeout=timeout, memory=memory)
    if files:
        findings = load_findings(files, target, reading, timeout=timeout, memory=memory)
    else:
        corpus = open_corpus(folder)
        saved = corpus.all_findings()
        findings = [with_limits(each, timeout=timeout, memory=memory) for _, each in saved]
        if not findings:
            raise UsageError(f"there are no findings in {corpus.folder}")
    outcomes = export(findings, test_file, settings) if test_file else []
    if patch:
        diff, patched = example_patch(findings, settings)
        outcomes += patched
        _write_diff(diff, None if test_file else output)
    _tell(outcomes, err=patch)
    if any(outcome.status == "refused" for outcome in outcomes):
        raise SystemExit(UsageError.exit_status)


def _write_diff(diff: bytes, path: Path | None) -> None:
    from fuzzbridge.store.files import explained, write_atomically

    if path is None:
        click.echo(diff, nl=False)
        return
    with explained(f"cannot read {path}"):
        existing = path.read_bytes() if path.is_file() else b""
    if existing and not existing.startswith(b"--- a/"):
        raise UsageError(f"{path} exists, and is not a diff")
    write_atomically(path, diff)


def _tell(outcomes: "list[Outcome]", *, err: bool) -> None:
    for outcome in outcomes:
        finding = outcome.finding
        text = _STATUS_TEXTS[outcome.status].format(outcome.detail)
        say(
            f"{finding.target} ({finding.failure.type}): {text}",
            err=err or outcome.status == "refused",
        )
