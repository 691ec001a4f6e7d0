"""Follows an input's comparisons: finds one operand in the input, and puts the other there."""

from collections.abc import Sequence
from functools import cached_property

from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.mutate import hints
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.goals import Goals
from fuzzbridge.search.repair import equalities_of, repaired
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials


class Comparisons(Stage):
    share, keenness = 4.0, 0.85

    @cached_property
    def goals(self) -> Goals:
        return Goals(self.corpus, self.context)

    def trials(self) -> Trials:
        if parent := (yield from self.next_parent()):
            yield from self.follow(parent, self.afford(24), parent.comparisons)

    def follow(self, parent: Parent, count: int, comparisons: Sequence[Comparison]) -> Trials:
        context, equalities = self.context, equalities_of(parent)
        # Tracing costs more with each comparison, so a long trace gets fewer traced tries.
        affordable = min(1, 64 / (1 + len(parent.comparisons)))
        mutants, tried = [], [parent.choices]
        for comparison, urgency in self.goals.choose(self.entry, comparisons, count):
            choices = parent.choices.copy()
            if hints.follow(context, parent, choices, comparison) and choices not in tried:
                tried.append(choices)
                mutants.append(Trial(choices, context.random() < affordable * (0.5 + urgency)))
        # Each change between traced and plain code takes time.
        for trial in sorted(mutants, key=lambda trial: not trial.traced):
            if trial.traced and equalities:
                yield from repaired(context, equalities, trial.choices)
            else:
                yield trial
