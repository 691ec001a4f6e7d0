"""Keeps the search from walking into a known hang or crash again and again."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

from fuzzbridge.choices import tape
from fuzzbridge.choices.dissection import assemble
from fuzzbridge.choices.tape import Choice
from fuzzbridge.search.plan import Plan
from fuzzbridge.search.runner import Runner
from fuzzbridge.search.trial import Trial

# Another bug may need the same values, so a few inputs with them still run.
_MOST_LET_THROUGH, _LEAST_LET_THROUGH = 0.002, 0.00002
_HELD_PER_REPORT = 1000
_POSITIONS = 32
_DEATHS_PER_DOUBT, _SURVIVALS = 3, 10


class CrashFilter:
    """A death costs as much as thousands of executions. While deaths are that common, the plan is
    `wary`, and whatever resembles the inputs that died is held back too."""

    def __init__(self, plan: Plan, random: Callable[[], float], runner: Runner) -> None:
        self._random, self._runner, self.is_wary = random, runner, plan.wary
        fatal = [tape.decode(saved) for saved in plan.fatal]
        self._fatal = {tuple(choices) for choices in fatal}
        self._fatal_tapes = plan.fatal
        self._triggers = [trigger for trigger in plan.triggers if trigger]
        sound = [tape.decode(saved) for saved in plan.inputs] if plan.wary else []
        self._safe = _safe_values(fatal, sound, random()) if sound else {}
        # Shrinking stopped at these numbers, so they are thresholds unless sound inputs say no.
        self._thresholds = [
            trigger
            for trigger in (self._triggers if plan.wary else ())
            if _DEATHS_PER_DOUBT * _beyond(sound, trigger) <= _beyond(fatal, trigger)
        ]
        self._bars_invention = plan.wary and bool(plan.inputs)
        self._let_through = max(_MOST_LET_THROUGH / (1 + len(fatal) ** 2 / 10), _LEAST_LET_THROUGH)
        self._held, self._risks = 0, count()
        self.any = bool(self._fatal or self._triggers)

    def vet(self, trial: Trial) -> Trial | None:
        """The trial as it may run, or None."""
        if not self.any:
            return trial
        if trial.invent is None:
            return None if self._holds_back(assemble(trial.choices)) else trial
        if not callable(trial.invent):
            return None
        # New arguments can be looked at, but not what a test draws later.
        if choices := self._runner.executor.generate(None, trial.invent):
            return None if self._holds_back(choices) else replace(trial, choices=choices)
        return None if self._bars_invention and self._mostly_hold() else trial

    def _holds_back(self, choices: list[Choice]) -> bool:
        if self.is_wary and (record := self._runner.executor.outline(choices)):
            choices = record.choices
        if tuple(choices) in self._fatal and tape.encode(choices) in self._fatal_tapes:
            return self._hold()
        if self._is_suspect(choices):
            return self._mostly_hold()
        if not any(_has_all(choices, trigger, or_beyond=True) for trigger in self._thresholds):
            return False
        if not (is_held := self._mostly_hold()) and next(self._risks) == _SURVIVALS:
            # Past a real threshold, this process would have died by now.
            self._thresholds = []
        return is_held

    def _is_suspect(self, choices: list[Choice]) -> bool:
        return any(
            at >= len(choices) or choices[at] not in safe for at, safe in self._safe.items()
        ) or any(_has_all(choices, trigger, or_beyond=False) for trigger in self._triggers)

    def _mostly_hold(self) -> bool:
        return self._random() > self._let_through and self._hold()

    def _hold(self) -> bool:
        self._held += 1
        if self._held % _HELD_PER_REPORT == 0:
            # Silence would look like a hang.
            self._runner.report()
        return True


def _beyond(inputs: list[list[Choice]], trigger: list[Choice]) -> int:
    return sum(_has_all(choices, trigger, or_beyond=True) for choices in inputs)


def _has_all(choices: list[Choice], trigger: list[Choice], *, or_beyond: bool) -> bool:
    def has(value: Choice) -> bool:
        if isinstance(value, str | bytes):
            return any(type(c) is type(value) and value in c for c in choices)  # type: ignore[operator]
        if not or_beyond:
            return value in choices and any(type(c) is type(value) and c == value for c in choices)
        numbers = (c for c in choices if type(c) is int or type(c) is float)
        return any(c >= value if value > 0 else c <= value for c in numbers)

    return all(map(has, trigger))


def _safe_values(
    fatal: list[list[Choice]], sound: list[list[Choice]], roll: float
) -> dict[int, set[Choice]]:
    """The positions that alone tell fatal inputs from sound ones, each with its sound values."""
    telling, cleared = {}, False
    for at in range(min(_POSITIONS, max(map(len, sound), default=0))):
        safe = {choices[at] for choices in sound if at < len(choices)}
        deadly = {choices[at] for choices in fatal if at < len(choices)}
        if deadly and not deadly & safe:
            telling[at] = safe
        else:
            cleared = True
    if telling and not cleared:
        # To pin every position would leave nothing to search. A wrong guess soon dies.
        del telling[list(telling)[int(roll * len(telling))]]
    return telling
