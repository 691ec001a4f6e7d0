"""Turns the user's sample files and literal values into inputs of the corpus."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from fuzzbridge.campaign.corpus_replay import Visit, for_each_target
from fuzzbridge.errors import UsageError
from fuzzbridge.replay.jobs import Encode, Job
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.settings import Settings
from fuzzbridge.workers.jobs import Import
from fuzzbridge.workers.pool import Request, Routine, ask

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


def add(
    paths: tuple[str, ...],
    seeds: Sequence[Seed],
    corpus: Corpus,
    settings: Settings,
    refusals: list[str],
) -> list[Added]:
    """Offers the seeds to every target under `paths`. With none, takes in `hypothesis fuzz`'s."""
    results = []

    def encode(visit: Visit) -> Routine[None]:
        target = visit.target
        worker = yield from visit.lane.worker_for(target)
        job: Job[Any] = Encode(target.id, seeds) if seeds else Import(target.id)
        result = yield from ask(Request(worker, job, visit.limits))
        if result.skip and not seeds:
            return
        if result.value is None:
            refusals.append(f"{target.id}: {result.trouble}")
            return
        refusals.extend(f"{target.id}: {one}" for one in result.value if isinstance(one, str))
        tapes = {one for one in result.value if isinstance(one, bytes)}
        new = corpus.target(target.id).add_inputs(tapes)
        results.append(Added(target.id, new, len(tapes) - new))

    for_each_target(paths, settings, encode)
    return results
