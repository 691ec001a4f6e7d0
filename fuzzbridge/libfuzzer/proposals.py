"""Chooses the next input for a loop that libFuzzer drives. It never runs the test itself."""

from collections.abc import Generator, Iterable
from random import Random
from typing import NamedTuple, TypeAlias

from fuzzbridge.bridge.executor import Executor
from fuzzbridge.choices import tape
from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.counters import Gain, reached
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.dictionary import Dictionary
from fuzzbridge.mutate.generation import Generation
from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search import comparison_stage
from fuzzbridge.search.comparison_feedback import ComparisonFeedback
from fuzzbridge.search.scheduler import CorpusEntry, Scheduler

_BURST = 16
_HINTS = 24
_WANDERS = 3
_MOST_PARENTS = 4096
_MOST_DONORS = 512


class Proposal(NamedTuple):
    choices: list[Choice]
    traced: bool = False


Proposals: TypeAlias = Generator[Proposal, Parent | None, Parent | None]
"""Is sent the outcome of each proposal that was traced."""


class Proposer:
    def __init__(self, executor: Executor, dictionary: Dictionary, seed: int | None) -> None:
        self._executor = executor
        self.context = MutationContext(Generation(Random(seed), dictionary), executor.generate)
        self.chosen = b""
        """The input that libFuzzer wants mutated."""
        self._nearness, self._scheduler = ComparisonFeedback(), Scheduler(self.context.random)
        self._parents: dict[bytes, Parent | None] = {}
        self._unstudied: list[Parent] = []

    def learn(self, parent: Parent, counts: bytes, gain: Gain) -> None:
        """Keep a traced input if it is of use, even for reasons that libFuzzer cannot see."""
        records = [*gain.maxima, *self._nearness.absorb(parent.comparisons)]
        permanent = bool(gain.features) or not self._scheduler.entries
        if permanent or records:
            cost = 60 + sum(counts) + len(tape.encode(parent.choices))
            self._scheduler.add(
                CorpusEntry(parent.choices, cost, permanent, parent), reached(counts), records
            )
            self._unstudied.append(parent)
            self.context.donors.append(parent)
            del self.context.donors[:-_MOST_DONORS], self._unstudied[:-_MOST_PARENTS]

    def proposals(self, examples: Iterable[list[Choice]]) -> Proposals:
        for choices in ([], *examples):
            yield Proposal(choices, traced=True)
        while True:
            roll = self.context.random()
            if self._unstudied and roll < 0.3:
                yield from self._study(self._unstudied.pop())
            elif roll > 0.85 or not self._scheduler.entries:
                yield from self._burst((yield Proposal(self._fresh(), traced=True)))
            elif (parent := (yield from self._parent())) is not None and roll > 0.75:
                # Some goals take two steps at once, of which the first shows nothing new.
                for _ in range(_WANDERS):
                    mutant = yield from self._repaired(parent, mutate(self.context, parent))
                yield from self._study(mutant)
            else:
                yield from self._burst(parent)

    def _parent(self) -> Proposals:
        if self.context.random() < 0.5:
            return self._scheduler.pick().parent
        if (chosen := self.chosen) not in self._parents:
            if len(self._parents) > _MOST_PARENTS:
                self._parents.clear()
            self._parents[chosen] = yield Proposal(tape.decode(chosen), traced=True)
        return self._parents[chosen]

    def _burst(self, parent: Parent | None) -> Proposals:
        for _ in range(_BURST if parent else 0):
            assert parent is not None
            yield Proposal(mutate(self.context, parent))
        return parent

    def _study(self, parent: Parent | None) -> Proposals:
        if parent is not None:
            for choices, is_worth_tracing in comparison_stage.leads(
                self.context, self._nearness, parent, _HINTS
            ):
                if is_worth_tracing:
                    yield from self._repaired(parent, choices)
                else:
                    yield Proposal(choices)
        return (yield from self._burst(parent))

    def _repaired(self, parent: Parent, choices: list[Choice]) -> Proposals:
        mutant = yield Proposal(choices, traced=True)
        for _ in range(comparison_stage.REPAIRS):
            if (
                mutant is None
                or (mended := comparison_stage.repaired(self.context, parent, mutant)) is None
            ):
                break
            mutant = yield Proposal(mended, traced=True)
        return mutant

    def _fresh(self) -> list[Choice]:
        context = self.context
        count = int(8 * 16 ** context.random() ** 2)
        choices = self._executor.generate(None, context.fresh.inventor(count)) or []
        # What a test draws as it runs cannot be invented beforehand, so guess from earlier draws.
        if context.donors and (not choices or self._executor.outline(choices) is None):
            domains = context.pick(context.donors).domains
            again = domains[int(context.random() * len(domains)) :]
            drawn = (*domains[len(choices) :], *again * 8)[:count]
            choices += [
                True if domain is None else context.fresh.choice(domain) for domain in drawn
            ]
        return choices
