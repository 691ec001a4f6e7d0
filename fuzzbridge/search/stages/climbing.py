"""Mutates the best input of one graded feature, and moves on to any mutant that is as good."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from fuzzbridge.instrument.sites import Test, test_of
from fuzzbridge.mutate import hints
from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.feedback import Feature, Feedback
from fuzzbridge.search.feedbacks.nearness import EQUAL, Nearness
from fuzzbridge.search.feedbacks.outcomes import Outcomes
from fuzzbridge.search.preparation import parent_from
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials, size_of

_MUTANTS = 24


@dataclass
class _Climb:
    score: float
    turns: int = 0
    """Since the score last rose."""
    base: Parent | None = None


class Climbing(Stage):
    share, delay = 1.5, 0.005

    @cached_property
    def _climbs(self) -> dict[tuple[Feedback, Feature], _Climb]:
        return {}

    def trials(self) -> Trials:
        context, slopes = self.context, list(self._slopes())
        self.unvisited.clear()
        if not slopes:
            return
        feedback, feature, climb = min(
            slopes, key=lambda slope: (1 + slope[2].turns) * context.random() / slope[0].share ** 2
        )
        climb.turns += 1
        if climb.base is None or context.random() < 0.05:
            entry = feedback.best[feature].entry
            climb.base = (yield from self.parent_of(entry)) if entry else None
        for _ in range(_MUTANTS):
            if (base := climb.base) is None:
                return
            choices = base.choices.copy()
            if context.random() > 0.15 or not (
                base.comparisons
                and hints.follow(context, base, choices, context.pick(base.comparisons))
            ):
                choices = mutate(context, base)
            execution = yield Trial(choices, traced=feedback.reads == "trace")
            if not execution.passed or (score := feedback.score(execution, feature)) < climb.score:
                continue
            growth = size_of(choices) - size_of(base.choices)
            if score > climb.score or context.random() < (
                0.5 if growth < 0 else 0.15 / (1 + growth)
            ):
                climb.turns, climb.score = climb.turns * (score == climb.score), score
                climb.base = parent_from((yield Trial(choices, traced=True, recorded=True)))

    def _slopes(self) -> Iterator[tuple[Feedback, Feature, _Climb]]:
        outcomes = self.corpus.feedback(Outcomes)
        for feedback in self.corpus.feedbacks:
            for feature in feedback.slopes():
                best = feedback.best[feature]
                if type(feedback) is Nearness and best.score == EQUAL:
                    site: int = feature[0]  # type: ignore[assignment]
                    if outcomes is None or outcomes.is_met(site, Test(test_of(site))):
                        continue
                climb = self._climbs.get((feedback, feature))
                if climb is None or climb.score < best.score:
                    climb = self._climbs[feedback, feature] = _Climb(best.score)
                if best.entry is not None:
                    yield feedback, feature, climb
