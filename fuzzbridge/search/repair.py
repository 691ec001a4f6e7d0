"""Restores what was equal in a parent and is not in its mutant, such as a checksum or a length."""

from collections.abc import Callable, Generator

from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.sites import Test
from fuzzbridge.mutate import hints
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.preparation import parent_from
from fuzzbridge.search.trial import Execution, Trial

_REPAIRS = 3
_TRIES = 8
_ONWARDS = 0.5


def equalities_of(parent: Parent, where: Callable[[int], bool] = lambda _: True) -> list[int]:
    equal = (c for c in parent.comparisons if c.test is Test.EQUAL and c.left == c.right)
    return list(dict.fromkeys(c.site for c in equal if type(c.left) is int and where(c.left)))


def checksums_of(context: MutationContext, parent: Parent) -> list[int]:
    """The equalities that are unlikely to be with a constant, a count or a position."""
    holds = context.fresh.dictionary.holds
    return equalities_of(parent, lambda value: value > 64 and not holds(value))


def repaired(
    context: MutationContext, equalities: list[int], choices: list[Choice]
) -> Generator[Trial, Execution, Execution]:
    """Run a mutant, and mend it. Returns the last execution, which is recorded."""
    execution = yield Trial(choices, traced=True, recorded=True)
    for _ in range(_REPAIRS):
        if not (broken := _broken(execution, equalities)) or not (mutant := parent_from(execution)):
            break
        site = context.pick(broken)
        comparisons = [each for each in mutant.comparisons if each.site == site]
        for _ in range(_TRIES if comparisons else 0):
            mended = mutant.choices.copy()
            if hints.follow(context, mutant, mended, context.pick(comparisons)):
                execution = yield Trial(mended, traced=True, recorded=True)
                operands = execution.trace and execution.trace.operands(site)
                if operands and operands.hits:
                    break
                # Where one choice stands on both sides, it takes a second change.
                if operands and context.random() < _ONWARDS and (moved := parent_from(execution)):
                    mutant = moved
                    comparisons = [e for e in moved.comparisons if e.site == site] or comparisons
        else:
            break
    return execution


def _broken(execution: Execution, equalities: list[int]) -> list[int]:
    seen = map(execution.trace.operands, equalities) if execution.trace else ()
    return [operands.site for operands in seen if operands and not operands.hits]
