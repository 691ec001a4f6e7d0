"""`fuzzbridge list`."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from fuzzbridge.cli import inputs
from fuzzbridge.cli.output import say
from fuzzbridge.errors import UsageError
from fuzzbridge.findings.ids import TargetId

if TYPE_CHECKING:
    from fuzzbridge.targets.collection import Collection


@click.command(cls=inputs.TestCommand)
@click.argument("targets", nargs=-1, metavar="[TARGET]...")
@click.option("-k", "keyword", default="", metavar="EXPRESSION", help="As in pytest.")
@click.option("-m", "marks", default="", metavar="EXPRESSION", help="As in pytest.")
def command(targets: tuple[str, ...], keyword: str, marks: str) -> int:
    """Print what `run` would fuzz, and why anything is left out.

    The targets go to standard output, one a line, and everything else to standard error.
    """
    from fuzzbridge.targets.collection import Selection
    from fuzzbridge.workers.pool import Pool

    settings = inputs.settings_with(targets)
    with Pool(settings, Selection(targets, keyword, marks)) as pool:
        found = pool.collect(pool.start()).chosen(settings)
    for target in found.targets:
        say(target.id)
    for line in _account(found):
        say(pool.redactor.text(line), err=True)
    is_sound = found.targets and all(left.kind != "broken" for left in found.left_out)
    return 0 if is_sound else UsageError.exit_status


def _account(found: "Collection") -> Iterator[str]:
    yield ""
    plain = Counter(TargetId.parse(left.id).path for left in found.left_out if left.kind == "plain")
    for file, count in plain.items():
        yield f"left out  {file}: {count} without @given or a state machine"
    for kind, label in (("skipped", "left out"), ("broken", "broken")):
        for left in found.left_out:
            if left.kind == kind:
                first, *more = left.reason.split("\n")
                yield f"{label:8}  {left.id}: {first}"
                yield from (f"{'':8}  {line}" for line in more)
    broken = sum(left.kind == "broken" for left in found.left_out)
    yield f"{len(found.targets)} to fuzz, {len(found.left_out) - broken} left out, {broken} broken"
