"""What every feedback is: one way for an input to earn its place."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from fuzzbridge.instrument.constants import Constants
from fuzzbridge.search.scheduler import CorpusEntry
from fuzzbridge.search.trial import Execution

Feature: TypeAlias = tuple[Hashable, ...]
"""It starts with its subject: a counter, a site, or a word."""
Scores: TypeAlias = Iterable[tuple[Feature, float]]


@dataclass(slots=True)
class Best:
    score: float
    entry: CorpusEntry | None = None
    """None if the input did not show it twice."""
    improvements: int = 0


class Gain(NamedTuple):
    feedback: "Feedback"
    feature: Feature
    score: float


class Feedback:
    """The input with the best score for each feature is kept."""

    worth: ClassVar[float]
    """Of one new feature, where a new branch is 1."""
    share: ClassVar[float]
    """Of the parents, so that a feedback with many features does not crowd out the others."""
    reads: ClassVar[Literal["counts", "observed", "trace"]]
    marks: ClassVar[bool] = False
    """Whether its features count towards how rare an entry is."""
    is_lasting: ClassVar[bool] = False
    """Otherwise its inputs are soon outdone, and are stored only once they have stood a while."""
    is_costly: ClassVar[bool] = False
    """Whether it is left out in a large program, where its features would swamp the search."""
    most: ClassVar[float] = math.inf
    """Features for each subject."""
    solving: ClassVar[float] = 0.04
    """The part of a climb's moves that solve a comparison."""
    promising: ClassVar[float] = math.inf
    """The score that is seldom reached by chance, so that its climb deserves more time."""

    def __init__(self, constants: Constants) -> None:
        self.constants = constants
        self.best: dict[Feature, Best] = {}
        self._counts: Counter[Hashable] = Counter()

    def scores(self, execution: Execution) -> Scores:
        raise NotImplementedError

    def slopes(self) -> Iterable[Feature]:
        """The features whose scores are worth climbing."""
        return ()

    def score(self, execution: Execution, feature: Feature) -> float:
        scores = self.scores(execution.focus(feature[:1]))
        return max((score for each, score in scores if each == feature), default=-math.inf)

    def gains(self, execution: Execution) -> list[Gain]:
        gains, best_of = [], self.best.get
        for feature, score in self.scores(execution):
            best = best_of(feature)
            if score > best.score if best else self._counts[feature[0]] < self.most:
                gains.append(Gain(self, feature, score))
        return gains

    def award(self, feature: Feature, score: float, entry: CorpusEntry | None) -> float:
        """Returns what the gain is worth."""
        if (best := self.best.get(feature)) is None:
            if self._counts[feature[0]] >= self.most:
                return 0.0
            self._counts[feature[0]] += 1
            best = self.best[feature] = Best(score)
        elif score < best.score:
            return 0.0
        elif best.entry is not None:
            best.entry.lose(self, feature)
        best.improvements += score > best.score
        best.score, best.entry = score, entry
        if entry is not None:
            entry.hold(self, feature)
        return self.worth / (1 + best.improvements / 32 + self._counts[feature[0]] / 16)
