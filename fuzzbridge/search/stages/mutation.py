"""Random changes to an entry: as quickly as can be, or with their operands noted."""

from functools import partial

from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials

_DISCOVERING = 1 / 32


def burst(context: MutationContext, parent: Parent, count: int) -> Trials:
    trial = Trial([], left=count, another=partial(mutate, context, parent))
    while trial.left:
        trial.left -= 1
        trial.choices = trial.another()
        yield trial


class Mutation(Stage):
    share, keenness, stamina = 9.0, 1.5, 1.0

    def trials(self) -> Trials:
        if (parent := (yield from self.next_parent())) is None:
            return
        context, runner, entry, count = self.context, self.runner, self.entry, self.afford(40)
        if context.random() < _DISCOVERING:
            # Code that is reached through a table or a plugin may change no counter.
            yield Trial(mutate(context, parent), recorded=True, discovers=True)
        started = self.seconds()
        yield from burst(context, parent, count)
        if runner.is_timed:
            # Counters do not show the time spent in C or asleep.
            entry.seconds = (entry.seconds + (self.seconds() - started) / count) / 2


class TracedMutation(Stage):
    share, keenness = 1.2, 0.6

    def trials(self) -> Trials:
        if parent := (yield from self.next_parent()):
            for _ in range(self.afford(16)):
                yield Trial(mutate(self.context, parent), traced=True)
