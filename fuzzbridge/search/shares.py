"""Shares the time among the stages, by what each has lately gained."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials

_LEAST, _MOST = 0.4, 4.0
_SHORTEST_MEMORY = 0.02
_FRUIT, _PATIENCE, _TIRED = 0.4, 0.005, 0.15
AWAITED = 2
_IDLE_SECONDS = 0.001


@dataclass(slots=True, eq=False)
class Account:
    stage: Stage
    due: float
    """Its time so far, each part divided by its share at that time."""
    seconds: float = 0.0
    worth: float = 0.0
    fruitless: float = 0.0
    """Its seconds since it found something of worth."""
    turn: Trials | None = None
    waiting: Trial | None = None
    """The next trial of a turn that was interrupted."""


class Shares:
    def __init__(self, stages: Sequence[Stage]) -> None:
        total = sum(stage.share for stage in stages)
        self.accounts = [Account(stage, stage.delay / total) for stage in stages]
        self._seconds = 0.0

    def next(self) -> Account:
        return min(self.accounts, key=lambda account: account.due)

    def charge(self, account: Account, seconds: float, worth: float, *, is_idle: bool) -> None:
        self._seconds += seconds
        account.stage.spent += seconds
        fading = math.exp(-seconds / (_SHORTEST_MEMORY + self._seconds / 4))
        all_seconds = all_worth = 1e-9
        account.seconds, account.worth = account.seconds + seconds, account.worth + worth
        for each in self.accounts:
            each.seconds, each.worth = each.seconds * fading, each.worth * fading
            all_seconds, all_worth = all_seconds + each.seconds, all_worth + each.worth
        # Half a branch on both sides keeps a lucky turn, or a long calm, from deciding much.
        expected = all_worth * account.seconds / all_seconds
        merit = min(max((account.worth + 0.5) / (expected + 0.5), _LEAST), _MOST)
        account.fruitless = (account.fruitless + seconds) * max(0, 1 - worth / _FRUIT)
        if account.stage.is_awaited():
            merit *= AWAITED
        elif account.stage.tires:
            merit *= max(_TIRED, 1 / (1 + account.fruitless / _PATIENCE))
        if account.stage.is_over:
            self.accounts.remove(account)
        account.due += max(seconds, _IDLE_SECONDS * is_idle, 1e-6) / (account.stage.share * merit)
