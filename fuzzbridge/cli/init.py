"""`fuzzbridge init`: write the files that run fuzzbridge in CI."""

import os

import click


@click.command("init")
@click.argument("tests", metavar="[TEST]...", nargs=-1)
@click.option(
    "--shards",
    metavar="N",
    type=click.IntRange(1, 256),
    default=1,
    help="Split the nightly run over N jobs.",
)
@click.option(
    "--install",
    "requirement",
    metavar="REQUIREMENT",
    help="What pip installs to get fuzzbridge.  [default: the repository that this copy came"
    " from, or else the project's own dependencies]",
)
@click.option(
    "--clusterfuzzlite",
    is_flag=True,
    help="Also write ClusterFuzzLite's files, with a fuzzer for each TEST (a file or a node id).",
)
@click.option("--force", is_flag=True, help="Overwrite existing files.")
def command(
    tests: tuple[str, ...], shards: int, requirement: str | None, clusterfuzzlite: bool, force: bool
) -> None:
    """Write a GitHub Actions workflow for pull requests and nights."""
    from fuzzbridge.errors import UsageError
    from fuzzbridge.findings.values.text import visible
    from fuzzbridge.scaffold.clusterfuzzlite import clusterfuzzlite_files
    from fuzzbridge.scaffold.project import ADVICE, inspect_project
    from fuzzbridge.scaffold.workflow import workflow_files
    from fuzzbridge.store.files import explained, write_atomically
    from fuzzbridge.store.root import project_root

    if clusterfuzzlite != bool(tests):
        raise UsageError("--clusterfuzzlite and TEST go together: name a test file or a node id")
    project = inspect_project(project_root(), requirement)
    texts = workflow_files(project, shards)
    if clusterfuzzlite:
        texts |= clusterfuzzlite_files(project, tests)
    names = {path: visible(os.path.relpath(path)) for path in texts}
    with explained("cannot read an existing file"):
        changed = [
            path
            for path, text in texts.items()
            if not path.is_file() or path.read_text("utf-8-sig", "replace") != text
        ]
    in_the_way = [names[path] for path in changed if os.path.lexists(path)]
    if in_the_way and not force:
        raise UsageError(f"nothing was written; --force would overwrite {', '.join(in_the_way)}")
    for path, text in texts.items():
        if path in changed:
            write_atomically(path, text.encode())
        click.echo(f"{'Wrote' if path in changed else 'Unchanged:'} {names[path]}")
    if not project.requirement:
        click.echo(f"CI will expect the project to install fuzzbridge. {ADVICE}")
