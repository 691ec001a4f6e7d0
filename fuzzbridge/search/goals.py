"""Chooses which of an input's comparisons are worth a try at turning."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.instrument.sites import Test
from fuzzbridge.mutate.context import MutationContext
from fuzzbridge.search.corpus import Corpus
from fuzzbridge.search.feedbacks.outcomes import Outcomes
from fuzzbridge.search.feedbacks.tables import Entries
from fuzzbridge.search.scheduler import CorpusEntry

_MOST_REMEMBERED = 50_000
_OWN = 10
_ORDERED = 0.4
"""Chance meets an inequality more often than anything else."""


class Goals:
    """A goal is a site, or one word that it looks for. Each stage counts its own tries."""

    def __init__(self, corpus: Corpus, context: MutationContext) -> None:
        self._corpus, self._context = corpus, context
        self._outcomes, entries = corpus.feedback(Outcomes), corpus.feedback(Entries)
        self._entries = entries.best if entries else {}
        self._constants, self._favoured = corpus.constants.values, corpus.steering.sites
        self._tries: Counter[Hashable] = Counter()
        self._tried: set[int] = set()
        self._spent_tables: set[int] = set()

    def choose(
        self,
        entry: CorpusEntry,
        comparisons: Sequence[Comparison],
        most: int,
        tries_per_goal: float = 4,
        least_eagerness: float = 0,
    ) -> list[tuple[Comparison, float]]:
        """Each with its urgency from 0 to 1, which is high for what is unmet and seldom tried.

        In an entry of worth all are tried, since what is met elsewhere may lead further here.
        """
        entry.visits[self] += 1
        eagerness = max(entry.worth / math.sqrt(entry.visits[self]), least_eagerness)
        by_goal: dict[Hashable, list[Comparison]] = {}
        constants, tries, random = self._constants, self._tries, self._context.random
        for comparison in comparisons:
            site, _, left, right, _, _ = comparison
            word = right if _is_word(right) and right in constants else None
            word = left if word is None and _is_word(left) and left in constants else word
            by_goal.setdefault(
                (site, word) if word and comparison.test != Test.IN else site, []
            ).append(comparison)
        if not by_goal:
            return []
        goals = list(by_goal.items())
        urgencies = [
            (0.2 if self.is_met(goal, each[-1]) else 1) * (0.05 + 0.95 / (1 + tries[goal] / 12))
            for goal, each in goals
        ]
        weights = [
            urgency * (1 if _mark(each[-1]) in self._tried else 2)
            + eagerness * (_ORDERED if Test.EQUAL < each[-1].test < Test.IN else 1)
            for urgency, (_, each) in zip(urgencies, goals, strict=True)
        ]
        for at, (_, each) in enumerate(goals if self._favoured else ()):
            weights[at] *= self._favoured.get(each[0].site, 1)
        count = min(most, int(tries_per_goal * sum(weights) + random()))
        ranks = self._corpus.steering.ranks
        for at, (_, each) in enumerate(goals if self._corpus.is_large else ()):
            # Among hundreds, one that is unmet in the project's own code must not wait its turn.
            weights[at] *= 1 + _OWN * ranks.get(each[0].site, 0) * urgencies[at] ** 2
        if len(self._tried) > _MOST_REMEMBERED:
            self._tried.clear()
        chosen = []
        for at in self._context.fresh.generator.choices(range(len(goals)), weights, k=count):
            goal, each = goals[at]
            if random() < 0.8:
                each = [one for one in each if one.left != one.right] or each
            comparison = each[-1] if random() < 0.5 else self._context.pick(each)
            tries[goal] += 1
            self._tried.add(_mark(comparison))
            chosen.append((self._narrowed(comparison), urgencies[at]))
        return chosen

    def is_met(self, goal: Hashable, comparison: Comparison) -> bool:
        if type(goal) is tuple:
            return goal in self._entries
        if comparison.test is Test.IN and comparison.site not in self._spent_tables:
            return False
        return self._outcomes is not None and self._outcomes.is_met(*comparison[:2])

    def _narrowed(self, comparison: Comparison) -> Comparison:
        """Most often, to the members that have never been found."""
        site, members = comparison.site, comparison.right
        if comparison.test is not Test.IN:
            return comparison
        unused: tuple[Any, ...] = ()
        if type(members) is tuple:
            constants, used = self._constants, self._entries
            unused = tuple([m for m in members if m in constants and (site, m) not in used])
        (self._spent_tables.discard if unused else self._spent_tables.add)(site)
        is_narrowed = unused and self._context.random() < 0.7
        return comparison._replace(right=unused) if is_narrowed else comparison


def _is_word(operand: Any) -> bool:
    return type(operand) in (str, bytes) or (type(operand) is tuple and len(operand) < 8)


def _mark(comparison: Comparison) -> int:
    return hash(comparison[:3] if type(comparison.right) is tuple else comparison[:4])
