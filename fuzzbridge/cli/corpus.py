"""`fuzzbridge corpus`: look after the stored inputs and findings."""

import time
from pathlib import Path
from typing import Any

import click

from fuzzbridge.cli import inputs
from fuzzbridge.cli.inputs import corpus_option, jobs_option, open_corpus
from fuzzbridge.cli.output import say, warn
from fuzzbridge.errors import UsageError


@click.group("corpus")
def command() -> None:
    """Look after the stored inputs and findings."""


@command.command()
@corpus_option
def stats(folder: Path | None) -> None:
    """Count each target's inputs and findings."""
    corpus = open_corpus(folder)
    rows = {}
    for target_id in corpus.target_ids():
        store = corpus.target(target_id)
        tapes = store.inputs()
        findings = [finding for _, finding in store.findings()]
        bugs = {finding.failure.identity for finding in findings}
        open_bugs = {finding.failure.identity for finding in findings if finding.known is None}
        size = sum(map(len, tapes))
        rows[target_id] = (
            len(tapes),
            size,
            len(store.pending()),
            len(bugs),
            len(bugs - open_bugs),
        )
    if rows:
        total = tuple(map(sum, zip(*rows.values(), strict=True)))
        say(
            "".join(f"{h:>11}" for h in ("inputs", "bytes", "pending", "findings", "known"))
            + "  target"
        )
        for name, counts in (*rows.items(), ("(total)", total)):
            say("".join(f"{count:>11,}" for count in counts) + f"  {name}")
    else:
        say(f"Nothing is stored in {corpus.folder}")
    warn(corpus.unreadable + corpus.remarks)


@command.command()
@click.argument(
    "sources", metavar="FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@corpus_option
def merge(sources: tuple[Path, ...], folder: Path | None) -> None:
    """Copy in the inputs and findings of other corpora.

    Each FOLDER is searched at any depth, so it may hold the artifacts of several CI jobs.
    """
    from fuzzbridge.store import transfer

    corpus = open_corpus(folder)
    merged = transfer.merge(corpus, sources)
    warn(merged.remarks + corpus.unreadable + corpus.remarks)
    added = f"new inputs {merged.inputs:,}, new findings {merged.findings:,}"
    say(f"Merged into {corpus.folder}: {added}")


@command.command()
@click.argument("old")
@click.argument("new")
@corpus_option
def move(old: str, new: str, folder: Path | None) -> None:
    """Follow a renamed test, class, file or folder.

    OLD and NEW are ids, or the start of ids, as `fuzzbridge list` prints them.
    """
    from fuzzbridge.store import transfer

    corpus = open_corpus(folder)
    for old_id, new_id in transfer.move(corpus, old, new):
        say(f"{old_id} -> {new_id}")
    warn(corpus.unreadable + corpus.remarks)


@command.command(cls=inputs.TestCommand)
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("--time", default="10m", show_default=True, metavar="90s|10m", help="The budget.")
@corpus_option
@jobs_option
@inputs.limit_options
def prune(targets: tuple[str, ...], folder: Path | None, **given: Any) -> int:
    """Remove the inputs that add nothing to what smaller ones cover.

    Findings stay. So does any input that fails, hangs, or is not reached in time.
    """
    started = time.monotonic()
    from fuzzbridge.campaign import pruning
    from fuzzbridge.store.corpus import Corpus

    settings = inputs.settings_with(targets, corpus=folder, **given)
    corpus = Corpus(settings.corpus)
    corpus.check_permissions()
    pruned, problems = pruning.prune(targets, corpus, settings, started + settings.time)
    for one in pruned:
        counts = {
            "stale": one.stale,
            "kept because they fail": one.failing,
            "kept because they hang or crash": one.fatal,
            "kept because the time ran out": one.unreached,
        }
        notes = [f"{count:,} {what}" for what, count in counts.items() if count]
        sizes = (
            f"{one.target}: {one.before:,} -> {one.after:,} inputs, "
            f"{one.bytes_before:,} -> {one.bytes_after:,} bytes"
        )
        say("; ".join(filter(None, [sizes, *notes, one.remark])))
    if not pruned:
        say(f"No inputs of these targets are stored in {corpus.folder}")
    warn(corpus.unreadable + corpus.remarks + problems)
    return UsageError.exit_status if problems else 0


@command.command(cls=inputs.TestCommand)
@click.argument("target", required=False)
@click.argument("samples", nargs=-1, metavar="[FILE|FOLDER]...", type=click.Path(path_type=Path))
@click.option(
    "--value",
    "values",
    multiple=True,
    metavar="NAME=LITERAL",
    help="An argument as a Python literal. Naming one again starts the next input.",
)
@corpus_option
def add(
    target: str | None, samples: tuple[Path, ...], values: tuple[str, ...], folder: Path | None
) -> int:
    """Store inputs for the search to start from.

    Each file is the test's one argument, as bytes or as text. With no file and no value, take in
    what `hypothesis fuzz` has stored, for TARGET or for all.
    """
    if values and target is None:
        raise UsageError("--value needs a TARGET")
    from fuzzbridge.campaign import seeding
    from fuzzbridge.store.corpus import Corpus
    from fuzzbridge.store.seeds import named_seeds

    paths = () if target is None else (target,)
    settings = inputs.settings_with(paths, corpus=folder)
    corpus = Corpus(settings.corpus)
    corpus.check_writable()
    refusals: list[str] = []
    seeds = [*named_seeds(samples, refusals), *seeding.parse_values(values)]
    if samples and not seeds:
        warn([f"Refused: {refusal}" for refusal in refusals])
        raise UsageError(f"there are no usable files in {', '.join(map(str, samples))}")
    everything = seeding.add(paths, seeds, corpus, settings, refusals)
    if not (seeds or refusals or any(added.new + added.held for added in everything)):
        raise UsageError(
            "Hypothesis's database holds nothing from `hypothesis fuzz` for these tests as they "
            "are now. To add other inputs, give sample files, or --value NAME=LITERAL"
        )
    for added in everything:
        say(f"{added.target}: {added.new:,} added, {added.held:,} already stored")
    warn([f"Refused: {refusal}" for refusal in refusals])
    return UsageError.exit_status if refusals else 0


@command.command(cls=inputs.TestCommand)
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@inputs.plain_test_options
@corpus_option
def harvest(
    targets: tuple[str, ...], tests: tuple[str, ...], folder: Path | None, **given: Any
) -> None:
    """Store the values that your plain tests pass to the code that targets call."""
    from fuzzbridge.campaign import harvesting
    from fuzzbridge.store.corpus import Corpus

    settings = inputs.settings_with(targets, corpus=folder, **given)
    corpus = Corpus(settings.corpus)
    corpus.check_writable()
    yields, run = harvesting.harvest(targets, tests, corpus, settings)
    warn(run.remarks)
    if not run.tests:
        raise UsageError("no plain test was found. Name their file or folder with --tests")
    for target, own in yields.items():
        counts = f"{own.new:,} added, {own.held:,} already stored"
        unmade = f", {own.unmade:,} that its strategies cannot make" * bool(own.unmade)
        say(f"{target}: {f'nothing, since {own.reason}' if own.reason else counts + unmade}")
    say(f"{run} Added {sum(own.new for own in yields.values()):,} inputs to {corpus.folder}")
