"""The inputs worth mutating, and the choice of which is next: rare, cheap and little used first."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import accumulate

from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.parent import Parent

_RARE_BRANCHES = 6
_OWNER_BONUS = 4


@dataclass(slots=True, eq=False)
class CorpusEntry:
    choices: list[Choice]
    cost: float
    """An estimate of the time that it takes, made from counts so that a seed repeats a run."""
    permanent: bool
    """Otherwise it stays only while it holds a record."""
    parent: Parent | None = None
    rarest: list[int] = field(default_factory=list)
    records: int = 0
    picks: int = 0

    @property
    def is_retired(self) -> bool:
        return not (self.permanent or self.records)


class Scheduler:
    def __init__(self, random: Callable[[], float]) -> None:
        self._random = random
        self.entries: list[CorpusEntry] = []
        self._reach: Counter[int] = Counter()
        self._holders: dict[Hashable, CorpusEntry] = {}
        self._owners: dict[int, CorpusEntry] = {}
        """The cheapest entry that reaches each branch."""
        self._weighed: list[CorpusEntry] = []
        self._cumulative: list[float] = []
        self._picks_left = 0
        self.usual_cost = math.inf

    def add(self, entry: CorpusEntry, branches: list[int], records: Iterable[Hashable]) -> None:
        """`records` names what it does better than any input before, such as a loop's count."""
        self._reach.update(branches)
        for branch in branches:
            owner = self._owners.get(branch)
            if owner is None or entry.cost < owner.cost:
                self._owners[branch] = entry
                entry.permanent = True
        entry.rarest = sorted(branches, key=self._reach.__getitem__)[:_RARE_BRANCHES]
        for name in records:
            if name in self._holders:
                self._holders[name].records -= 1
            self._holders[name] = entry
            entry.records += 1
        self.entries.append(entry)
        self._picks_left -= 8

    def holder_of(self, record: Hashable) -> CorpusEntry | None:
        return self._holders.get(record)

    def pick(self) -> CorpusEntry:
        self._picks_left -= 1
        if self._picks_left < 0:
            self._weigh()
        entry = self._weighed[bisect(self._cumulative, self._random() * self._cumulative[-1])]
        entry.picks += 1
        return entry

    def _weigh(self) -> None:
        self.entries = [entry for entry in self.entries if not entry.is_retired]
        self._weighed = self.entries.copy()
        # What it takes to reach a branch, and not what the longest loops take.
        self.usual_cost = max((owner.cost for owner in self._owners.values()), default=math.inf)
        self._cumulative = list(accumulate(map(self._weight, self._weighed)))
        self._picks_left = 8 + len(self._weighed) // 2

    def _weight(self, entry: CorpusEntry) -> float:
        owners, reach = self._owners, self._reach
        rarity = sum((_OWNER_BONUS if owners[b] is entry else 1) / reach[b] for b in entry.rarest)
        # Otherwise each long input would take more of the time than a short one.
        cost = entry.cost * max(1, entry.cost / self.usual_cost) ** 1.5
        return float((0.01 + rarity) / (cost * math.sqrt(1 + entry.picks)))
