"""Shares the time among the stages, by what each has lately gained."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from fuzzbridge.search.stage import Stage
from fuzzbridge.search.trial import Trial, Trials

_LEAST, _MOST = 0.4, 4.0
_SHORTEST_MEMORY = 0.02
_FRUIT, _PATIENCE = 0.4, 0.1
_KEEN = 2
_IDLE_SECONDS = 0.001

_due = attrgetter("due")


@dataclass(slots=True, eq=False)
class Account:
    stage: Stage
    due: float
    """Its time so far, each part divided by its share at that time."""
    seconds: float = 0.0
    worth: float = 0.0
    fruitless: float = 0.0
    """Its seconds since it found something of worth."""
    is_keen: bool = False
    """Whether its turn began while an entry awaited it."""
    turn: Trials | None = None
    waiting: Trial | None = None
    """The next trial of a turn that was interrupted."""

    def resume(self, effort: float) -> tuple[Trials, Trial | None]:
        self.stage.resumed = effort
        if self.turn is None or self.waiting is None:
            self.is_keen, self.turn = self.stage.is_awaited(), self.stage.trials()
            self.waiting = next(self.turn, None)
        return self.turn, self.waiting


class Shares:
    def __init__(self, stages: Sequence[Stage]) -> None:
        total = sum(stage.share for stage in stages)
        self.accounts = [Account(stage, stage.delay / total) for stage in stages]
        self._seconds, self._added = 0.0, 0

    def next(self) -> Account:
        first = min(self.accounts, key=_due)
        if self._added != (added := first.stage.corpus.added):
            self._added = added
            for account in self.accounts:
                if account.stage.is_awaited() and not account.is_keen:
                    # Neither its fatigue nor a turn on an old entry may keep a new one waiting.
                    account.due, account.waiting = first.due, None
                    account.is_keen = True
        return first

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
        if account.is_keen:
            merit *= _KEEN
        else:
            stamina = account.stage.stamina_now()
            merit *= max(stamina, 1 / (1 + account.fruitless / (_PATIENCE * stamina)))
        if account.stage.is_over:
            self.accounts.remove(account)
        account.due += max(seconds, _IDLE_SECONDS * is_idle, 1e-6) / (account.stage.share * merit)
