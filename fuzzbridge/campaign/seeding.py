"""TargetState the user's sample files and literal values into inputs of the corpus."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from fuzzbridge.bridge import examples
from fuzzbridge.bridge.executor import Executor
from fuzzbridge.campaign.corpus_replay import for_each_target
from fuzzbridge.choices import tape
from fuzzbridge.errors import UsageError
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.settings import Settings
from fuzzbridge.targets.target import Target
from fuzzbridge.workers.pool import Request, Routine, Skipped
from fuzzbridge.workers.process import Watch, WorkerLink

Seed: TypeAlias = tuple[str, bytes | dict[str, Any]]
"""What to call it, and a file's content or the arguments by name."""


@dataclass
class Added:
    target: str
    new: int
    held: int


def parse_values(assignments: Sequence[str]) -> list[Seed]:
    groups: list[dict[str, Any]] = []
    for assignment in assignments:
        name, equals, literal = (part.strip() for part in assignment.partition("="))
        if not (equals and name.isidentifier()):
            raise UsageError(f"--value takes NAME=LITERAL, not {assignment!r:.200}")
        try:
            value = ast.literal_eval(literal)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise UsageError(
                f"--value {name}: {literal:.200} is not a Python literal; text needs quotes"
            ) from None
        if not groups or name in groups[-1]:
            groups.append({})
        groups[-1][name] = value
    return [(f"--value, input {number}", group) for number, group in enumerate(groups, 1)]


@dataclass
class _Encode:
    """Returns a tape, or the reason for refusing, for each seed. The test does not run."""

    seeds: Sequence[Seed]

    def run(self, executor: Executor, link: WorkerLink) -> list[bytes | str]:
        encoded: list[bytes | str] = []
        for name, seed in self.seeds:
            link.current.publish([])
            try:
                if isinstance(seed, bytes):
                    encoded.append(tape.encode(examples.encode_sample(executor.state, seed)))
                else:
                    encoded.append(tape.encode(examples.encode_values(executor.state, seed)))
            except examples.CannotEncode as refusal:
                encoded.append(f"{name}: {refusal}")
        return encoded


def add(
    path: str, seeds: Sequence[Seed], corpus: Corpus, settings: Settings, refusals: list[str]
) -> list[Added]:
    """Offers the seeds to every target under `path`."""
    results = []

    def visit(target: Target, watch: Watch, _: float) -> Routine[None]:
        ending = yield Request(target, _Encode(seeds), watch)
        if not isinstance(ending.value, list):
            cause = ending.value.reason if isinstance(ending.value, Skipped) else ending.error
            refusals.append(f"{target.id}: {ending.death.message if ending.death else cause}")
            return
        refusals.extend(f"{target.id}: {one}" for one in ending.value if isinstance(one, str))
        store = corpus.target(target.id)
        tapes = {one for one in ending.value if isinstance(one, bytes)}
        new = tapes.difference(store.inputs())
        for saved in new:
            store.add_input(saved)
        results.append(Added(target.id, len(new), len(tapes) - len(new)))

    for_each_target((path,), settings, visit)
    return results
