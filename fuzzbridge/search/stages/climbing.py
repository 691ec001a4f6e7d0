"""Mutates the best input of one graded feature, and moves on to any mutant that is as good."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from operator import gt, lt, ne

from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.instrument.sites import Test, test_of
from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.experiment import solve
from fuzzbridge.search.feedback import Feature, Feedback
from fuzzbridge.search.feedbacks.nearness import EQUAL, Nearness
from fuzzbridge.search.feedbacks.outcomes import Outcomes
from fuzzbridge.search.preparation import parent_from
from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials, size_of

_MUTANTS = 24
_GRADED = 6
_PROMISE, _PROMISING_TURNS = 5.0, 30
_IS_FALSE = {Test.EQUAL: ne, Test.LESS: gt, Test.GREATER: lt}


@dataclass
class _Climb:
    score: float
    is_promising: bool
    turns: int = 0
    """Since the score last rose."""
    base: Parent | None = None

    @property
    def promise(self) -> float:
        return _PROMISE * self.is_promising / (1 + self.turns / _PROMISING_TURNS)


class Climbing(Stage):
    share, delay, stamina = 2.5, 0.005, 0.7
    _is_graded, _promise = False, 0.0

    @cached_property
    def _climbs(self) -> dict[tuple[Feedback, Feature], _Climb]:
        return {}

    def stamina_now(self) -> float:
        """A score that has risen step by step may well rise again, after a long time."""
        return max(self._promise, self.stamina if self._is_graded else super().stamina_now())

    def trials(self) -> Trials:
        context, slopes = self.context, list(self._slopes())
        self.unvisited.clear()
        self._promise = max((climb.promise for *_, climb in slopes), default=0.0)
        if not slopes:
            return
        self._is_graded = any(each.best[at].improvements >= _GRADED for each, at, _ in slopes)
        weights = [
            (each.share**2 + 3 * climb.promise) / (1 + climb.turns) for each, _, climb in slopes
        ]
        [(feedback, feature, climb)] = context.fresh.generator.choices(slopes, weights)
        climb.turns += 1
        if climb.base is None or context.random() < 0.05:
            entry = feedback.best[feature].entry
            climb.base = (yield from self.parent_of(entry)) if entry else None
        is_traced = feedback.reads == "trace"
        for _ in range(_MUTANTS):
            if (base := climb.base) is None:
                return
            is_solving = context.random() < feedback.solving and bool(numeric := _unmet(base))
            moves = (
                solve(context, base, context.pick(numeric))
                if is_solving
                else self._mutant(base, is_traced)
            )
            best, highest = None, climb.score
            with suppress(StopIteration):
                trial = next(moves)
                while True:
                    trial.is_probe = True
                    execution = yield trial
                    if (
                        execution.passed
                        and (score := feedback.score(execution, feature)) >= highest
                    ):
                        best, highest = trial.choices, score
                    trial = moves.send(execution)
            if best is None:
                continue
            growth = size_of(best) - size_of(base.choices)
            chance = 1 if is_solving else 0.5 if growth < 0 else 0.15 / (1 + growth)
            if highest > climb.score or context.random() < chance:
                climb.turns, climb.score = climb.turns * (highest == climb.score), highest
                climb.base = parent_from((yield Trial(best, traced=True, recorded=True)))

    def _mutant(self, base: Parent, is_traced: bool) -> Trials:
        yield Trial(mutate(self.context, base, guided=0.18), traced=is_traced)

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
                    climb = _Climb(best.score, best.score >= feedback.promising)
                    self._climbs[feedback, feature] = climb
                if best.entry is not None:
                    yield feedback, feature, climb


def _unmet(parent: Parent) -> list[Comparison]:
    """Those that are false as they are written, but for `!=`."""
    numeric = (c for c in parent.comparisons if {type(c.left), type(c.right)} <= {int, float})
    return [c for c in numeric if c.test <= Test.GREATER and _IS_FALSE[c.test](c.left, c.right)]
