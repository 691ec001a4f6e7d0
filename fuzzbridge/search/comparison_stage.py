"""Follows an input's comparisons to get past them, and mends those that a change has broken."""

from collections.abc import Iterator, Sequence

from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.instrument.sites import Test
from fuzzbridge.mutate import hints
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.comparison_feedback import ComparisonFeedback
from fuzzbridge.search.feedback import Feedback

REPAIRS = 3
_TRIES_PER_REPAIR = 6
_TRIES_PER_SITE = 4


class ComparisonStage:
    def __init__(self, context: MutationContext, feedback: Feedback) -> None:
        self._context, self._feedback, self._nearness = context, feedback, feedback.nearness

    def study(self, parent: Parent, tries: int) -> None:
        for choices, is_worth_tracing in leads(self._context, self._nearness, parent, tries):
            if is_worth_tracing:
                self.offer_repaired(parent, choices)
            else:
                self._feedback.offer(choices)

    def offer_repaired(self, parent: Parent, choices: list[Choice]) -> Parent | None:
        """Trace a mutant, and restore what was equal in its parent."""
        context, feedback = self._context, self._feedback
        mutant = feedback.offer_traced(choices)
        for _ in range(REPAIRS):
            if mutant is None or not (broken := _broken(parent, mutant)):
                break
            comparison = context.pick(broken)
            tries = (_followed(context, mutant, comparison) for _ in range(_TRIES_PER_REPAIR))
            probes = ((c, feedback.probe([c], comparison.site)[0]) for c in tries if c is not None)
            mended = next((choices for choices, seen in probes if _equalities(seen)), None)
            if mended is None:
                break
            mutant = feedback.offer_traced(mended)
        return mutant


def leads(
    context: MutationContext, nearness: ComparisonFeedback, parent: Parent, tries: int
) -> Iterator[tuple[list[Choice], bool]]:
    """Follow the parent's comparisons, mostly those that have never been met.

    Yields each mutant, and whether it is worth tracing.
    """
    by_site: dict[int, list[Comparison]] = {}
    for comparison in parent.comparisons:
        by_site.setdefault(comparison.site, []).append(comparison)
    if not (sites := list(by_site.values())):
        return
    weights = [nearness.urgency(comparisons[-1]) for comparisons in sites]
    count = min(tries, _TRIES_PER_SITE * len(sites))
    # Tracing costs more with each comparison, so a long trace gets fewer traced tries.
    affordable = min(1, 16 / len(sites))
    for comparisons in context.fresh.generator.choices(sites, weights, k=count):
        comparison = comparisons[-1] if context.random() < 0.4 else context.pick(comparisons)
        if (choices := _followed(context, parent, comparison)) is not None:
            yield choices, context.random() < affordable * max(nearness.urgency(comparison), 0.3)
            nearness.note_try(comparison)


def repaired(context: MutationContext, parent: Parent, mutant: Parent) -> list[Choice] | None:
    """Restore something that was equal in the parent, as a checksum or a length is."""
    broken = _broken(parent, mutant)
    return _followed(context, mutant, context.pick(broken)) if broken else None


def _followed(
    context: MutationContext, parent: Parent, comparison: Comparison
) -> list[Choice] | None:
    choices = parent.choices.copy()
    return choices if hints.follow(context, parent, choices, comparison) else None


def _broken(parent: Parent, mutant: Parent) -> list[Comparison]:
    lost = (held := _equalities(parent.comparisons)) and held - _equalities(mutant.comparisons)
    return (
        [comparison for comparison in mutant.comparisons if comparison.site in lost] if lost else []
    )


def _equalities(comparisons: Sequence[Comparison]) -> set[int]:
    """The sites at which two numbers were equal."""
    return {
        site
        for site, test, left, right, _ in comparisons
        if test is Test.EQUAL and type(left) is int and left == right
    }
