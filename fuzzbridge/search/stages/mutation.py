"""Random changes to an entry: as quickly as can be, or with their operands noted."""

from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials

_DISCOVERING = 1 / 32


class Mutation(Stage):
    share, keenness, tires = 6.0, 0.4, False

    def trials(self) -> Trials:
        if (parent := (yield from self.next_parent())) is None:
            return
        context, runner, entry, count = self.context, self.runner, self.entry, self.afford(48)
        if context.random() < _DISCOVERING:
            # Code that is reached through a table or a plugin may change no counter.
            yield Trial(mutate(context, parent), recorded=True, discovers=True)
        started = self.seconds()
        for _ in range(count):
            yield Trial(mutate(context, parent))
        if runner.is_timed:
            # Counters do not show the time spent in C or asleep.
            entry.seconds = (entry.seconds + (self.seconds() - started) / count) / 2


class TracedMutation(Stage):
    share, keenness = 1.0, 0.6

    def trials(self) -> Trials:
        if parent := (yield from self.next_parent()):
            for _ in range(self.afford(16)):
                yield Trial(mutate(self.context, parent), traced=True)
