"""Builds texts from the pieces that a parser has read in others."""

from functools import cached_property

from fuzzbridge.mutate.grammar import Reading, splice
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials

_MOST_READINGS = 256


class Splicing(Stage):
    share, delay, stamina = 2.0, 0.01, 0.6

    @cached_property
    def _readings(self) -> list[Reading]:
        return []

    def trials(self) -> Trials:
        context, readings, parent = self.context, self._readings, (yield from self.next_parent())
        if parent is None or not parent.texts or not parent.comparisons:
            return
        reading = Reading(parent, context.pick(parent.texts))
        if len(reading.text) < 3:
            return
        readings.append(reading)
        del readings[:-_MOST_READINGS]
        for _ in range(self.afford(32)):
            other = reading if context.random() < 0.4 else context.pick(readings)
            yield Trial(splice(context, reading, other))
