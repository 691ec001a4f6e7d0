"""Meets one comparison after another, each in the input that met the last.

The steps of a keyword, a protocol or a long condition often show nothing new until the end.
"""

from collections.abc import Sequence

from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.operands import Comparison
from fuzzbridge.instrument.sites import Test
from fuzzbridge.mutate import hints
from fuzzbridge.mutate.parent import Parent
from fuzzbridge.search.experiment import solve
from fuzzbridge.search.preparation import parent_from
from fuzzbridge.search.stage import ParentTrials
from fuzzbridge.search.stages.comparisons import Comparisons
from fuzzbridge.search.stages.extension import longer
from fuzzbridge.search.trial import Trial, Trials

_STEPS = 24
_TRIES = 6
_MOST_STALLS = 3
_SOLVING, _CORNERS = 0.5, 0.5


class Pursuit(Comparisons):
    share = 2.0

    def trials(self) -> Trials:
        if (parent := (yield from self.next_parent())) is None or not parent.comparisons:
            return
        frontier: Sequence[Comparison] = parent.comparisons
        stalls, standing = 0, parent
        for _ in range(self.afford(_STEPS)):
            if further := (yield from self._advance(parent, frontier)):
                stalls, standing = 0, further
            elif (stalls := stalls + 1) > _MOST_STALLS:
                return
            elif trial := longer(self.context, standing):
                # The comparisons that a further step leads to say what it should have been.
                trial.recorded = True
                further = parent_from((yield trial))
                standing = further if further and further.hits > standing.hits else standing
            if further:
                known = {(each.site, each.turn, each.left) for each in parent.comparisons}
                frontier = [c for c in further.comparisons if (c.site, c.turn, c.left) not in known]
                parent = further
            if not (further and frontier):
                frontier = parent.comparisons

    def _advance(self, parent: Parent, frontier: Sequence[Comparison]) -> ParentTrials:
        context = self.context
        misses = [each for each in frontier if each.left != each.right]
        goals = self.goals.choose(self.entry, misses, _TRIES, tries_per_goal=6, least_eagerness=0.3)
        for comparison, _ in goals:
            choices = parent.choices.copy()
            if hints.follow(context, parent, choices, comparison) and (
                further := (yield from _if_further(parent, choices))
            ):
                return further
        # Where the bounds of several inequalities meet, a bug is likelier than at any one.
        last = Test.GREATER if context.random() < _CORNERS else Test.EQUAL
        numeric = [each for each, _ in goals if each.test <= last]
        if numeric and context.random() < _SOLVING:
            solved = yield from solve(context, parent, numeric[0])
            return (yield from _if_further(parent, solved)) if solved else None
        return None


def _if_further(parent: Parent, choices: list[Choice]) -> ParentTrials:
    execution = yield Trial(choices, traced=True, recorded=True)
    is_further = execution.trace is not None and execution.trace.hits() > parent.hits
    return parent_from(execution) if is_further else None
