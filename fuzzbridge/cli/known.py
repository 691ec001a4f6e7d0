"""`fuzzbridge known`: keep a finding from failing the run."""

from pathlib import Path

import click

from fuzzbridge.cli.inputs import corpus_option, open_corpus
from fuzzbridge.cli.output import say
from fuzzbridge.errors import UsageError


@click.command("known")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--reason", metavar="TEXT", help="Why it may stay, such as a link to its bug report.")
@click.option("--undo", is_flag=True, help="Remove the mark.")
@corpus_option
def command(file: Path, reason: str | None, undo: bool, folder: Path | None) -> None:
    """Mark a finding as known, so that it no longer fails the run.

    The mark covers every variant seen so far. It is kept in the findings' files: commit them.
    """
    from fuzzbridge.store.marks import corpus_holding, mark_known

    if undo and reason is not None:
        raise UsageError("give either --reason or --undo")
    if not undo and not (reason and reason.strip()):
        raise UsageError("say why the finding may stay, with --reason TEXT")
    corpus = open_corpus(folder or corpus_holding(file))
    marked = mark_known(corpus, file, reason)
    if not marked:
        raise UsageError(f"{corpus.folder} does not hold this finding")
    for path in marked:
        say(f"{'No longer known' if undo else 'Marked as known'}: {path}")
