"""The messages between the coordinator and a worker. `replay.jobs` has more jobs."""

from collections.abc import Hashable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Generic, Literal, NamedTuple

from fuzzbridge.changes.checkout import Checkout
from fuzzbridge.choices.current_input import History, Running
from fuzzbridge.choices.tape import Choice
from fuzzbridge.draft.decisions import Decisions
from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.findings.finding import Failure, Launch, Tree
from fuzzbridge.harvest.calls import Flows, Function, Observation, Observations
from fuzzbridge.replay.jobs import Job, Result
from fuzzbridge.search.plan import Plan
from fuzzbridge.targets.collection import Collection, Selection


@dataclass(frozen=True)
class Setup:
    """What a worker is told as it starts."""

    root: Path
    corpus: Path
    selection: Selection
    pytest_arguments: tuple[str, ...]
    folder: Path
    """Its working folder."""
    launch: Launch
    jobs: int
    run_id: str
    files: tuple[str, ...] | None = None
    """If given, it collects only these."""
    is_attached: bool = False
    """Whether it has the terminal, for a debugger."""
    compiles: bool | None = None
    """What an earlier worker has found out about Hypothesis."""
    coverage_sources: tuple[str, ...] | None = None
    """If given, coverage.py measures from before the first import."""
    checkout: Checkout | None = None
    """If given, it runs the merge base."""
    searches: bool = True
    """Otherwise it starts sooner, without the modules of the search."""
    may_fork: bool = True

    def moved_to(self, checkout: Checkout) -> "Setup":
        paths = tuple(map(checkout.moved_word, self.selection.paths))
        return replace(
            self,
            root=checkout.moved(self.root),
            corpus=checkout.moved(self.corpus),
            folder=checkout.moved(self.folder),
            selection=replace(self.selection, paths=paths),
            pytest_arguments=tuple(map(checkout.moved_word, self.pytest_arguments)),
            checkout=checkout,
        )


@dataclass(frozen=True)
class Collect(Job[Collection]):
    target: str = ""


@dataclass(frozen=True)
class Finish(Job[None]):
    """Ends the pytest session, and then the process."""

    target: str = ""
    is_judged: bool = True
    """Whether anyone wants to know what fails only then."""


@dataclass(frozen=True)
class Fuzz(Job[int]):
    """Sends `Imported`, `Progress` and `Found`. Returns how many properties the test called."""

    plan: Plan


class Imported(NamedTuple):
    """What `hypothesis fuzz` had stored."""

    tapes: list[bytes]


class Gain(NamedTuple):
    choices: list[Choice]


@dataclass(frozen=True)
class Shrink(Job[bool]):
    """Sends each `Gain`. Returns whether it came to its end in time."""

    choices: list[Choice]
    identity: str
    seconds: float
    fatal: frozenset[bytes]
    """Candidates that hung or killed an earlier attempt."""
    tries: int
    margin: int
    """Stack frames that a candidate gets beyond the usual."""


@dataclass(frozen=True)
class Explain(Job[None]):
    """Sends each sentence."""

    choices: list[Choice]
    identity: str
    seconds: float


class Reading(NamedTuple):
    """Only an input of which there is something to say gets one."""

    saved: bytes
    news: Set[Hashable]
    """What no earlier input of this job showed."""
    fails: bool = False
    mended: bytes | None = None
    """The choices that were really used, if they are not the stored ones."""
    outdoes: Set[bytes] = frozenset()
    """Earlier inputs that are now the best for nothing."""


class Batch(NamedTuple):
    inputs: int
    readings: list[Reading]
    coverage: bytes = b""


Observer = Literal["arcs", "features", "coverage"]


@dataclass(frozen=True)
class Measure(Job[None]):
    """Runs stored inputs under an observer, and sends each `Batch`."""

    tapes: Sequence[bytes]
    observer: Observer


@dataclass(frozen=True)
class Import(Job[list[bytes]]):
    """Gives the tapes of what `hypothesis fuzz` has stored."""


@dataclass(frozen=True)
class TraceFlows(Job[Flows]):
    """Runs the target on a few random inputs."""


@dataclass(frozen=True)
class Observe(Job[None]):
    """Runs plain tests, and sends an `Observed` for each."""

    tests: Sequence[str]
    functions: frozenset[Function]


class Observed(NamedTuple):
    has_passed: bool
    observations: list[Observation]
    secrets: dict[str, str]
    """Those in the environment as the test began."""


@dataclass(frozen=True)
class Sow(Job[list[bytes]]):
    """Gives the tape of each seed that the target's strategies can make. The test does not run."""

    seeds: Sequence[Mapping[str, Tree]]


@dataclass(frozen=True)
class Survey(Job[frozenset[Function]]):
    """Imports modules, and gives the functions whose calls a draft would learn from."""

    modules: Sequence[str]
    output: Path


@dataclass(frozen=True)
class Draft(Job[str]):
    """Sends each `Trying` and `Decision`, and gives the text of the file."""

    modules: Sequence[str]
    output: Path
    observations: Observations
    decisions: Decisions
    """What earlier workers decided, and what ended them."""


@dataclass
class JobResult(Generic[Result]):
    """The last event of every job."""

    value: Result | None = None
    skip: str = ""
    """Why the test's set-up skipped it."""
    error: UsageError | InternalError | None = None
    late: list[Failure] = field(default_factory=list)
    """What pytest reports that no input raised: a tear-down, or an exception in a thread."""
    death: Failure | None = None
    """Why the worker died, or was killed by its monitor."""
    stopped: bool = False
    """Whether it was killed because time ran out."""
    running: Running | None = None
    """The input that it died or was stopped in."""
    stuck: float = 0.0
    """The seconds that it had spent in that input."""
    grown: int = 0
    """The bytes by which it had grown in that input."""
    history: History = History()  # noqa: RUF009
    """Given where something failed."""
    set_up_seconds: float = 0.0
    is_last: bool = False
    """Whether the worker can take no job but `Finish` after it."""
    is_lost: bool = False
    """Whether the machine that it ran on went away."""
    secrets: dict[str, str] = field(default_factory=dict)

    @property
    def trouble(self) -> str:
        """Why there is no value."""
        if self.death is not None:
            return self.death.message
        return self.skip or str(self.error or "the time ran out")
