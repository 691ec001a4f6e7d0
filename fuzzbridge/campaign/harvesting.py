"""Stores what the plain tests pass to the code under test as inputs of the targets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from fuzzbridge.campaign import plain_tests
from fuzzbridge.campaign.corpus_replay import Visit, for_each_target
from fuzzbridge.findings.finding import Tree
from fuzzbridge.harvest.calls import Flows, Observations
from fuzzbridge.store.corpus import Corpus
from fuzzbridge.store.settings import Settings
from fuzzbridge.workers.jobs import Sow, TraceFlows
from fuzzbridge.workers.pool import Request, Routine, ask

_MOST_SEEDS, _FEWEST_SEEDS, _SEEDS_IN_ALL = 500, 50, 5000
"""Each turn of a target replays its seeds, and in a large suite turns are short."""


@dataclass
class Yield:
    """What one target got."""

    flows: Flows = field(default_factory=dict)
    new: int = 0
    held: int = 0
    unmade: int = 0
    reason: str = ""
    """Why there is nothing."""


def harvest(
    paths: tuple[str, ...], tests: tuple[str, ...], corpus: Corpus, settings: Settings
) -> tuple[dict[str, Yield], plain_tests.PlainRun]:
    yields: dict[str, Yield] = {}

    def trace(visit: Visit) -> Routine[None]:
        own = yields[visit.target.id] = Yield()
        worker = yield from visit.lane.worker_for(visit.target)
        limits = replace(visit.limits, warms_up=True)
        result = yield from ask(Request(worker, TraceFlows(visit.target.id), limits))
        own.flows = result.value or {}
        if result.value is None:
            own.reason = visit.lane.pool.redactor.text(result.trouble)
        elif not own.flows:
            own.reason = "it passes none of its arguments to a Python function"

    def sow(visit: Visit) -> Routine[None]:
        own = yields.setdefault(visit.target.id, Yield())
        if not (seeds := _seeds(own.flows, run.observations)[:most]):
            own.reason = own.reason or "no plain test passes plain data to what it calls"
            return
        worker = yield from visit.lane.worker_for(visit.target)
        result = yield from ask(Request(worker, Sow(visit.target.id, seeds), visit.limits))
        if result.value is None:
            own.reason = visit.lane.pool.redactor.text(result.trouble)
            return
        own.new = corpus.target(visit.target.id).add_inputs(tapes := set(result.value))
        own.held, own.unmade = len(tapes) - own.new, len(seeds) - len(result.value)

    for_each_target(paths, settings, trace)
    functions = frozenset(function for own in yields.values() for function in own.flows)
    run = plain_tests.observe(tests, functions, settings)
    most = min(max(_SEEDS_IN_ALL // len(yields), _FEWEST_SEEDS), _MOST_SEEDS)
    for_each_target(paths, settings, sow)
    return dict(sorted(yields.items())), run


def _seeds(flows: Flows, observations: Observations) -> list[dict[str, Tree]]:
    """What tests pass themselves comes first, and then the calls that give most arguments."""
    seeds: dict[str, dict[str, Tree]] = {}
    for is_direct in (True, False):
        for function, pairs in sorted(flows.items(), key=lambda item: -len(item[1])):
            for observation in observations.of(function, is_direct=is_direct):
                for seed in _readings(pairs, observation.values):
                    seeds.setdefault(repr(sorted(seed.items())), seed)
    return list(seeds.values())


def _readings(
    pairs: Sequence[tuple[str, str]], values: dict[str, Tree]
) -> Iterator[dict[str, Tree]]:
    """Several parameters may each stand for one argument."""
    given = [(name, values[parameter]) for parameter, name in pairs if parameter in values]
    return (dict([*given, pair]) for pair in given)
