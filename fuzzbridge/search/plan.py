"""What a search is told, and what it tells."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, TypeAlias

from fuzzbridge.choices.current_input import CurrentInput
from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.finding import Call, Failure
from fuzzbridge.findings.results import Insight
from fuzzbridge.findings.sources import Aims

Engine: TypeAlias = Literal["portable", "libFuzzer", "blind"]


class Reach(IntEnum):
    """How far the search reaches into the test. Each step back is slower, and disturbs less."""

    HYPOTHESIS = 0
    """Random inputs, through Hypothesis's own executor."""
    DECODED = 1
    INSTRUMENTED = 2


@dataclass
class Plan:
    """One time slice of one target's search."""

    seed: int
    seconds: float = float("inf")
    """Counted from when the corpus has been replayed."""
    runs: int | None = None
    engine: Engine = "portable"
    reach: Reach = Reach.INSTRUMENTED
    opening: bool = True
    """Whether this is the target's first slice of the run, which tries the user's examples."""
    urgent: list[bytes] = field(default_factory=list)
    """Tapes to run before the corpus."""
    inputs: list[bytes] = field(default_factory=list)
    samples: list[bytes] = field(default_factory=list)
    """The contents of the user's seed files."""
    words: list[bytes] = field(default_factory=list)
    shapes: dict[str, set[str]] = field(default_factory=dict)
    """For each identity that has been found, the shapes that need no report."""
    settled: set[str] = field(default_factory=set)
    """Identities of which no more variants are wanted."""
    fatal: set[bytes] = field(default_factory=set)
    """Tapes that hung or killed a worker."""
    triggers: list[list[Choice]] = field(default_factory=list)
    """The values that are left in each shrunk hang or crash. Mutants with them are held back."""
    wreckage: set[str] = field(default_factory=set)
    """Identities that show only once another failure has spoilt the process."""
    solves: bool = False
    """Whether the solver may be used, where it is installed."""
    is_endless: bool = False
    """Whether it goes on even when every input has been tried."""
    wary: bool = False
    """Whether hangs and crashes are so common that they starve the search."""
    aims: Aims | None = None
    """The changed lines, in a run that has a merge base."""
    is_watched: bool = False
    """Whether someone wants its `Insight`."""
    failing: list[list[Choice]] = field(default_factory=list)
    """The inputs of findings, to be run only for the lines that they reach."""
    tidies: bool = False
    """Whether to say at the end which inputs are still of use."""
    imports: bool = False
    """Whether to take in what `hypothesis fuzz` has stored."""


class Reached(NamedTuple):
    """What inputs have run of one file."""

    digest: str
    functions: set[str]
    aims: set[int]


@dataclass
class Progress:
    """Totals of this slice, and what is new since the last report."""

    seconds: float = 0.0
    executions: int = 0
    attempts: int = 0
    rejected: int = 0
    choices: int = 0
    steps: int = 0
    coverage: int = 0
    singletons: int = 0
    exhausted: bool = False
    replayed: bool = False
    """Whether the plan's urgent inputs and its corpus have all been run."""
    news: int = 0
    """The inputs that were first to show something of weight."""
    inputs: list[bytes] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    reached: dict[str, Reached] = field(default_factory=dict)
    """By the name under which a file is shown."""
    suspects: list[bytes] = field(default_factory=list)
    """Failing inputs that might pass at the merge base."""
    insight: Insight | None = None
    held: list[bytes] | None = None
    """All the inputs that are still of use."""

    def totals(self) -> "Progress":
        """Without what is told only once."""
        return replace(
            self, inputs=[], remarks=[], reached={}, suspects=[], insight=None, held=None
        )


@dataclass
class Found:
    failure: Failure
    choices: list[Choice]
    call: Call
    seconds: float
    execution: int
    follows_failure: bool = False
    """Whether an earlier input has failed in this process."""
    is_repeated: bool = False
    """Whether it failed again on Hypothesis's own path, in that process."""


def trigger_of(shrunk: list[Choice]) -> list[Choice]:
    """The values that shrinking could not take away, and so are likely to be the cause."""
    telling = (choice for choice in shrunk if not isinstance(choice, bool))
    cores = (c.strip("0") if isinstance(c, str) else c for c in telling)
    trigger = [core.strip(b"\0") if isinstance(core, bytes) else core for core in cores]
    return [value for value in trigger if value]


def is_spent(runs: float, executions: int, attempts: int) -> bool:
    """A strategy that rejects everything must not keep a run that counts executions going."""
    return executions >= runs or attempts > 100 * (runs + 100)


class SliceOver(BaseException):
    """Raised between executions to end a search."""


class Link(Protocol):
    """The search's way out of its process."""

    current: CurrentInput
    root: Path
    has_failed: bool
    """Whether any input has failed in this process."""

    def report(self, progress: Progress) -> list[bytes]:
        """Returns the tapes that other workers have found, or raises SliceOver."""

    def send(self, event: Found) -> None: ...


@dataclass
class Unlinked:
    """For a search to which no coordinator listens."""

    current: CurrentInput
    root: Path
    has_failed: bool = False

    def report(self, progress: Progress) -> list[bytes]:
        return []

    def send(self, event: Found) -> None:
        raise NotImplementedError
