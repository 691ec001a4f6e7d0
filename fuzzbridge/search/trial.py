"""What a stage asks to have run, and what comes of it."""

from collections.abc import Callable, Collection, Generator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, TypeAlias

from fuzzbridge.bridge.executor import Invent
from fuzzbridge.bridge.outcomes import REJECTED
from fuzzbridge.bridge.symbolic import Explorer
from fuzzbridge.choices.record import Record
from fuzzbridge.choices.tape import Choice
from fuzzbridge.instrument.operands import Operands, Trace


@dataclass(slots=True)
class Trial:
    choices: list[Choice]
    traced: bool = False
    """Whether operands are noted."""
    recorded: bool = False
    discovers: bool = False
    """Whether to look out for code that is not yet instrumented."""
    invent: Invent | Random | Explorer | None = None
    """Goes on past the end of the choices. Hypothesis or the solver makes a whole input."""
    is_probe: bool = False
    """Whether its operands are for the stage alone, which spares the feedbacks' time."""
    left: int = 0
    another: Callable[[], list[Choice]] = list
    """The runner may take up to `left` more from this, for as long as they show nothing."""


class Execution:
    record: Record | None = None
    trace: Trace | None = None
    """Read it before the next trial."""
    observed: tuple[dict[str, Any], dict[str, float]] | None = None
    """The test's `event()`s and `target()` scores."""
    counters: Sequence[int] = ()
    """Those that feedbacks should look at, as with `operands`: what is known is left out."""
    rare: Sequence[int] = ()
    is_accepted = False
    operands: Sequence[Operands] = ()
    worth: float = 0.0
    """Of what it was first to show."""

    def __init__(self, outcome: BaseException | None, counts: bytes) -> None:
        self.outcome, self.counts = outcome, counts

    @property
    def passed(self) -> bool:
        """A rejected input passes, since it may be on the way to one that `assume` lets by."""
        return self.outcome is None or self.outcome is REJECTED

    def focus(self, subjects: Collection[Any]) -> "Execution":
        """Have feedbacks look at these counters and sites, whether or not they are known."""
        counts, numbers = self.counts, [each for each in subjects if type(each) is int]
        self.counters = [at for at in numbers if at < len(counts) and counts[at]]
        if self.trace is not None:
            sites = (site for site in numbers if site in self.trace.sites)
            self.operands = list(filter(None, map(self.trace.operands, sites)))
        return self


Trials: TypeAlias = Generator[Trial, Execution, None]


def size_of(choices: list[Choice]) -> int:
    return len(choices) + sum([len(c) for c in choices if type(c) is str or type(c) is bytes])
