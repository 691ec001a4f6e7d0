"""What every stage is: one way to choose inputs. It never runs the test itself."""

import heapq
from collections.abc import Generator
from typing import ClassVar, TypeAlias

from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.corpus import Corpus
from fuzzbridge.search.preparation import prepare
from fuzzbridge.search.runner import Runner
from fuzzbridge.search.scheduler import CorpusEntry
from fuzzbridge.search.trial import Execution, Trial, Trials

ParentTrials: TypeAlias = Generator[Trial, Execution, Parent | None]

_DIRECTED = 0.25
"""The stamina of a stage that soon uses up what an entry offers it."""
_WORTHY = 0.375


class Stage:
    share: ClassVar[float]
    """Of the time, while no stage gains more than another."""
    delay: ClassVar[float] = 0.0
    """The seconds that it waits at first, so that easy bugs are not kept waiting."""
    stamina: ClassVar[float] = _DIRECTED
    """The part of its share that is left to it after a long time without gain."""
    keenness: ClassVar[float] = 0.8
    """How much it prefers an entry that it has not yet visited, for the same worth."""
    is_repeatable: ClassVar[bool] = True
    """Whether it is of use again after a restart."""

    def __init__(self, corpus: Corpus, context: MutationContext, runner: Runner) -> None:
        self.corpus, self.context, self.runner = corpus, context, runner
        self.entry = CorpusEntry([])
        """The one that it is working on."""
        self.is_over = False
        self.spent = self.resumed = 0.0
        """Its effort in earlier stretches of time, and the runner's as this one began."""
        self.unvisited = corpus.queue()

    def trials(self) -> Trials:
        """One turn: a few dozen trials, or none if it has nothing to work on."""
        raise NotImplementedError

    def is_awaited(self) -> bool:
        """Whether an entry of worth has yet to be visited."""
        is_worthy = bool(self.unvisited) and -self.unvisited[0][0] >= _WORTHY
        return is_worthy and self.stamina == _DIRECTED

    def stamina_now(self) -> float:
        return self.stamina / 5 if self.stamina < 1 and self.corpus.is_shallow else self.stamina

    def seconds(self) -> float:
        return self.spent + self.runner.spent - self.resumed

    def next_parent(self) -> ParentTrials:
        scheduler, queue = self.corpus.scheduler, self.unvisited
        while queue and queue[0][2].is_retired:
            heapq.heappop(queue)
        if not self.is_awaited() and scheduler.wants_favoured():
            return (yield from self.parent_of(scheduler.pick(favoured=True)))
        keenness = self.keenness * min(1, 0.1 - 2 * queue[0][0]) if queue else 0
        if self.is_awaited() or self.context.random() < keenness:
            return (yield from self.parent_of(heapq.heappop(queue)[2]))
        return (yield from self.parent_of(scheduler.pick())) if scheduler.entries else None

    def parent_of(self, entry: CorpusEntry) -> ParentTrials:
        self.entry = entry
        if entry.parent is None:
            yield from prepare(self.corpus, self.context, entry)
        return entry.parent

    def afford(self, trials: int) -> int:
        """Fewer on an entry that is slow, and has shown little."""
        share = 2 * self.corpus.scheduler.usual_cost / self.entry.cost + 2 * self.entry.worth**2
        return 1 + int(trials * min(1, share))
