"""Finds the choices that make a saved call's values under today's strategies."""

from collections.abc import Callable, Iterable
from typing import Any

from hypothesis.internal.conjecture.data import ConjectureData
from hypothesis.stateful import Bundle, Rule

from fuzzbridge.bridge import reference
from fuzzbridge.bridge.examples import CannotEncode, invert
from fuzzbridge.bridge.handover import State
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.finding import Call, Tree
from fuzzbridge.findings.values.rebuild import CannotRebuild, rebuild


def reencode(state: State, saved: Call, journal: Callable[[Choice], None]) -> list[Choice] | None:
    """Runs the test, since only it knows the strategies of its later draws.

    `journal` hears of each choice before it is used. Check the result: the edit may have changed
    more than the strategies.
    """
    strategies = state.stuff.given_kwargs
    if saved.machine is None and set(saved.arguments) != set(strategies):
        return None
    guide = _Guide(strategies, saved, journal)
    choices = reference.execute_on(state, guide.data)[0]
    return None if guide.is_lost else choices


class _Guide:
    """Supplies the choices of each outermost draw just before Hypothesis reads them."""

    def __init__(
        self, strategies: dict[str, Any], saved: Call, journal: Callable[[Choice], None]
    ) -> None:
        self._saved, self._journal = saved, journal
        self._arguments = [saved.arguments.get(name, {"given": "data"}) for name in strategies]
        self._draws, self._steps = [draw.value for draw in saved.draws], saved.steps.copy()
        self._depth = 0
        self._has_flags = self._rule_is_next = self.is_lost = False
        self.data: Any = ConjectureData.for_choices(())
        self._plain_draw, self._plain_boolean = self.data.draw, self.data.draw_boolean
        vars(self.data).update(max_choices=None, draw=self._draw, draw_boolean=self._draw_boolean)

    def _draw(self, strategy: Any, *arguments: Any, **options: Any) -> Any:
        self._depth += 1
        try:
            if self._depth == 1:
                self._supply(self._choices_for(strategy))
            return self._plain_draw(strategy, *arguments, **options)
        finally:
            self._depth -= 1

    def _draw_boolean(self, *arguments: Any, **options: Any) -> Any:
        if self._depth == 0 and self._saved.machine is not None:
            # A state machine asks whether to stop.
            self._rule_is_next = bool(self._steps)
            self._supply([not self._steps])
        return self._plain_boolean(*arguments, **options)

    def _supply(self, choices: Iterable[Choice]) -> None:
        used, fresh = self.data.choices, []
        try:
            fresh = list(choices)
        except (CannotEncode, CannotRebuild, LookupError, ValueError):
            self.is_lost = True
            self.data.mark_invalid()
        for choice in fresh:
            self._journal(choice)
        self.data.prefix, self.data.index = (*used, *fresh), len(used)

    def _choices_for(self, strategy: Any) -> Iterable[Choice]:
        if self._rule_is_next:
            self._rule_is_next = False
            yield from self._step(self.data.hypothesis_runner)
        elif waiting := self._arguments or self._draws:
            yield from self._value(strategy, waiting.pop(0))

    def _step(self, machine: Any) -> Iterable[Choice]:
        step, initializers = self._steps.pop(0), machine._initialize_rules_to_run
        rules: list[Rule] = initializers or machine._rules_strategy.rules
        at = [rule.function.__name__ for rule in rules].index(step.rule)
        index = [at] * (len(rules) > 1)  # Hypothesis draws none to pick from one.
        if initializers:
            yield from index
        else:
            # No chance of switching a rule off, then the rule, which is not switched off.
            yield from (*index, False) if self._has_flags else (0, *index, False)
            self._has_flags = True
        strategies = rules[at].arguments if initializers else rules[at].arguments_strategies
        for name, strategy in strategies.items():
            tree = step.arguments[name]
            if isinstance(strategy, Bundle) and isinstance(tree, dict):
                newest_first = [each.name for each in reversed(machine.bundle(strategy.name))]
                yield newest_first.index(tree["variable"])
            else:
                yield from self._value(strategy, tree)

    def _value(self, strategy: Any, tree: Tree) -> Iterable[Choice]:
        if isinstance(tree, dict) and "given" in tree:
            return ()
        return invert("a saved value", strategy, rebuild(tree, self._saved))
