"""Goes on from mutants that showed nothing new: some goals take several steps at once."""

from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.search.preparation import parent_from
from fuzzbridge.search.repair import equalities_of, repaired
from fuzzbridge.search.stages.comparisons import Comparisons
from fuzzbridge.search.stages.mutation import burst
from fuzzbridge.search.trial import Trials

_STEPS = 3


class Wandering(Comparisons):
    share, keenness, delay = 0.7, 0.2, 0.01
    stamina = 0.3

    def trials(self) -> Trials:
        context, parent = self.context, (yield from self.next_parent())
        equalities = equalities_of(parent) if parent else []
        for _ in range(1 + int(context.random() * _STEPS)):
            if parent is None:
                return
            mutant, is_thorough = mutate(context, parent), context.random() < 0.25
            mended = yield from repaired(context, equalities, mutant, is_thorough=is_thorough)
            parent = parent_from(mended)
        if parent is not None:
            yield from self.follow(parent, self.afford(6), parent.comparisons)
            yield from burst(context, parent, self.afford(32))
