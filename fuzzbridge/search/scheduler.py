"""The inputs worth mutating, and the choice of which is next: rare, cheap and little used first."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.mutate.parent import Parent

_RARE_BRANCHES = 6
_OWNER_BONUS = 4
_OWNERS_SHARE = 3.0
_EASY = 100


@dataclass(slots=True, eq=False)
class CorpusEntry:
    choices: list[Choice]
    cost: float = 0.0
    """An estimate of its seconds, made from counts so that a seed repeats a run."""
    seconds: float = 0.0
    """What its mutants have taken on average, where the clock may be asked."""
    record: Record | None = None
    """Until it has been trimmed."""
    parent: Parent | None = None
    """Made when a stage first wants it."""
    features: dict[Any, set[Any]] = field(default_factory=dict)
    """By feedback, those for which it is the best input."""
    owned: int = 0
    """The branches that no cheaper entry reaches."""
    rarest: list[Hashable] = field(default_factory=list)
    worth: float = 0.0
    """Of what it was first to show."""
    born: int = 0
    """The trials that it took to find."""
    favour: float = 1.0
    """For how near it comes to a changed line."""
    picks: int = 0
    visits: Counter[object] = field(default_factory=Counter)
    is_stored: bool = False

    @property
    def is_retired(self) -> bool:
        return not (self.features or self.owned)

    def hold(self, feedback: object, feature: object) -> None:
        self.features.setdefault(feedback, set()).add(feature)

    def lose(self, feedback: object, feature: object) -> None:
        self.features[feedback].remove(feature)
        if not self.features[feedback]:
            del self.features[feedback]


class Scheduler:
    def __init__(self, random: Callable[[], float]) -> None:
        self._random = random
        self.entries: list[CorpusEntry] = []
        self.reach: Counter[Hashable] = Counter()
        """For each branch and other mark, the entries that have reached it."""
        self._owners: dict[Hashable, CorpusEntry] = {}
        self._weighed: list[CorpusEntry] = []
        self._cumulative: list[float] = []
        self._picks_left = 0
        self._favoured = 0
        """So many of the weighed entries are, and they stand first."""
        self.usual_cost = math.inf

    def add(self, entry: CorpusEntry) -> None:
        self.entries.append(entry)
        self._picks_left -= 8
        if entry.favour > 1 and not self._favoured:
            self._weigh()

    def place(
        self, entry: CorpusEntry, branches: list[int], others: Iterable[Hashable] = ()
    ) -> None:
        """An outcome that few inputs get to marks the frontier as a rare branch does."""
        owners, cost = self._owners, entry.cost
        # Every input reaches -1, so there is always an entry.
        for branch in (-1, *branches):
            if (owner := owners.get(branch)) is None or cost < owner.cost:
                if owner is not None:
                    owner.owned -= 1
                owners[branch] = entry
                entry.owned += 1
        self.reach.update(marks := [*branches, *others])
        entry.rarest = sorted(marks, key=self.reach.__getitem__)[:_RARE_BRANCHES]

    def wants_favoured(self) -> bool:
        """Half of the time, if only a few entries come near a changed line."""
        return 0 < 2 * self._favoured < len(self._weighed) and self._random() < 0.5

    def pick(self, *, favoured: bool = False) -> CorpusEntry:
        self._picks_left -= 1
        if self._picks_left < 0:
            self._weigh()
        total = self._cumulative[self._favoured - 1 if favoured else -1]
        entry = self._weighed[bisect(self._cumulative, self._random() * total)]
        entry.picks += 1
        return entry

    def _weigh(self) -> None:
        self.entries = [entry for entry in self.entries if not entry.is_retired]
        entries = self._weighed = sorted(self.entries, key=lambda entry: entry.favour == 1)
        self._favoured = sum(entry.favour > 1 for entry in entries)
        # What it takes to reach a branch, and not what the longest loops take.
        costs = sorted(entry.cost for entry in entries if entry.owned)
        self.usual_cost = min(costs[-1], 2 * costs[3 * len(costs) // 4 - 1])
        weights = list(map(self._weight, entries))
        totals: dict[Any, float] = {}
        for entry, weight in zip(entries, weights, strict=True):
            for feedback in entry.features:
                totals[feedback] = totals.get(feedback, 0) + weight * entry.cost
        scales = {feedback: feedback.share / total for feedback, total in totals.items()}
        scale = _OWNERS_SHARE / sum(w * e.cost for e, w in zip(entries, weights, strict=True))
        self._cumulative = list(
            accumulate(
                weight * (scale + sum(map(scales.__getitem__, entry.features)))
                for entry, weight in zip(entries, weights, strict=True)
            )
        )
        self._picks_left = 8 + len(entries) // 2

    def _weight(self, entry: CorpusEntry) -> float:
        owner_of, reach = self._owners.get, self.reach
        rarity = sum((_OWNER_BONUS if owner_of(b) is entry else 1) / reach[b] for b in entry.rarest)
        # Otherwise each long input would take more of the time than a short one.
        cost = max(entry.cost, entry.seconds / 8) * max(1, entry.cost / self.usual_cost) ** (
            1.5 - 1.5 * entry.worth
        )
        # What was hard to find is likely to be far from the rest.
        promise = (0.01 + rarity) * (_EASY + entry.born) ** 1.3 * (0.05 + entry.worth)
        return float(entry.favour * promise / (cost * (1 + entry.picks) ** 0.7))
