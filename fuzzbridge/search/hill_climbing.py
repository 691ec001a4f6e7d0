"""Closes the gap between two compared numbers, by watching how it answers to changes."""

import math
from fractions import Fraction
from typing import Any

from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.instrument.sites import Test
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.mutator import mutate
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.comparison_feedback import NEAREST
from fuzzbridge.search.comparison_stage import ComparisonStage
from fuzzbridge.search.feedback import Feedback

_MUTANTS = 16
_HINTS = 6
_SECANTS = 6


class HillClimbingStage:
    def __init__(
        self, context: MutationContext, feedback: Feedback, comparison_stage: ComparisonStage
    ) -> None:
        self._context, self._feedback, self._comparison_stage = context, feedback, comparison_stage
        self._bases: dict[int, Parent] = {}

    def climb(self) -> bool:
        """Work on the input that came nearest to an unmet comparison. Says whether there is one."""
        context, feedback, slopes = self._context, self._feedback, self._feedback.nearness.slopes
        if not slopes:
            return False
        site = min(slopes, key=lambda site: (1 + slopes[site]) * context.random())
        slopes[site] += 1
        # Each fruitless climb makes the next less likely, since some goals cannot be met.
        if context.random() * (1 + slopes[site] / 50) > 1:
            return False
        entry = feedback.scheduler.holder_of((site, NEAREST))
        if slopes[site] == 1 or site not in self._bases:
            if entry is None or (holder := feedback.parent_of(entry)) is None:
                return False
            self._bases[site] = holder
        base = self._bases[site]
        if base.numbers:
            self._interpolate(base, site)
        self._comparison_stage.study(base, _HINTS)
        self._explore(base, site)
        return True

    def _explore(self, base: Parent, site: int) -> None:
        """Move to a mutant that is nearer, or as near and shorter. Look one step past another."""
        context, feedback = self._context, self._feedback
        mutants = [mutate(context, base) for _ in range(_MUTANTS)]
        mutants += [base.choices[: int(context.random() * len(base.choices))]]
        probes = feedback.probe([base.choices, *mutants], site)
        here, *gaps = (abs(_least_gap(seen)) for seen in probes)
        level = [(gap, choices) for gap, choices in zip(gaps, mutants, strict=True) if gap <= here]
        if not level:
            return
        gap, best = min(level, key=lambda pair: (pair[0], len(pair[1])))
        if (gap, len(best)) < (here, len(base.choices)) or context.random() < 0.2:
            self._bases[site] = feedback.offer_traced(best) or base
        _, other = max(context.pick(level), context.pick(level), key=lambda pair: len(pair[1]))
        if (neighbour := feedback.offer_traced(other)) is not None:
            self._comparison_stage.study(neighbour, _HINTS)

    def _interpolate(self, parent: Parent, site: int) -> None:
        """The secant method, for an operand that is a smooth function of one leaf."""
        at, choices = self._context.pick(parent.numbers), parent.choices.copy()
        last: Any = choices[at]
        domain: Any = parent.domains[at]
        first_gap = last_gap = _least_gap([c for c in parent.comparisons if c.site == site])
        try:
            step = last_gap * 2 ** self._context.pick((0, 0, 4, 8, -4, -12))
            step = step if type(last) is float else round(step) or 1
            number = last - step if domain.allows(last - step) else last + step
            for _ in range(_SECANTS):
                choices[at] = number = domain.bend(number)
                gap = _least_gap(self._feedback.probe([choices], site)[0])
                if not gap or gap == last_gap:
                    break
                move = Fraction(gap) * Fraction(number - last) / Fraction(gap - last_gap)
                last, last_gap = number, gap
                number -= float(move) if type(number) is float else round(move)
        except (ArithmeticError, ValueError):
            # The comparison was not reached, or a number was not finite.
            return
        if abs(gap) < abs(first_gap):
            self._feedback.offer_traced(choices)


def _least_gap(comparisons: list[Comparison]) -> Any:
    gaps = (
        left - right
        for _, test, left, right, _ in comparisons
        if test <= Test.GREATER and _is_ordinary(left) and _is_ordinary(right)
    )
    return min(gaps, key=abs, default=math.inf)


def _is_ordinary(operand: Any) -> bool:
    return type(operand) in (int, float) and bool(abs(operand) < 1e300)
