"""The one result type from which every report is written."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias, get_args

from fuzzbridge.findings.finding import Finding
from fuzzbridge.findings.stacks import is_in_project

FindingStatus: TypeAlias = Literal["new", "failing", "stale", "present", "known", "fixed"]
STATUSES: tuple[FindingStatus, ...] = get_args(FindingStatus)
"""Gravest first."""
TargetStatus: TypeAlias = Literal["fuzzed", "skipped", "waited", "unfuzzed"]

NO_TURN = "it got no turn before the time ran out; give more --time, or fewer targets"
"""A target's reason from the start of a run, until it has another or is fuzzed."""
WAITED = "the run ended before there was time for it; it comes first next time"


@dataclass(frozen=True)
class FirstSeen:
    """Counted from the target's first execution in this run, replays included."""

    seconds: float
    execution: int


@dataclass
class FindingResult:
    finding: Finding
    status: FindingStatus
    file: str
    """Relative to the working directory when it lies inside it."""
    first_seen: FirstSeen | None = None
    remark: str = ""
    """Anything else that the reader should know, as one sentence."""
    variants: list["FindingResult"] = field(default_factory=list)
    """The bug's other variants. None has a graver status than this one."""

    @property
    def fails_run(self) -> bool:
        return self.status in ("new", "failing", "stale")


class SourceLine(NamedTuple):
    file: str
    line: int
    code: str


class Stuck(NamedTuple):
    """A condition that has only ever come out one way."""

    place: SourceLine
    never: bool
    share: float
    """Of recent inputs, those that came to it."""
    operands: list[tuple[str, str]]
    """For each of its comparisons, the nearest pair."""


@dataclass
class Insight:
    """What a search looks like from the inside. It is gathered only for the page."""

    samples: list[str] = field(default_factory=list)
    events: Counter[str] = field(default_factory=Counter)
    rejections: Counter[tuple[str, SourceLine | None]] = field(default_factory=Counter)
    """By what rejected, and where."""
    stuck: list[Stuck] = field(default_factory=list)


@dataclass
class ChangeResult:
    """What a run with `--changed` made of the lines that differ from the merge base."""

    base: str
    """The merge base's commit."""
    statements: int = 0
    """Those inside functions that have changed, outside the tests' own files."""
    unreached: list[SourceLine] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    """Those that reached a changed line."""


@dataclass
class TargetResult:
    id: str
    status: TargetStatus = "unfuzzed"
    reason: str = ""
    """Why it was skipped or is unfuzzed."""
    executions: int = 0
    """Calls of the test's body."""
    rejected: int = 0
    """Executions that `assume` ended, plus inputs that a filter kept from the body."""
    attempts: int = 0
    """Inputs tried, whether or not they reached the body."""
    choices: int = 0
    steps: int = 0
    """Rules run, for a state machine."""
    seconds: float = 0.0
    coverage: int = 0
    """Branches of instrumented code that were reached."""
    corpus: int = 0
    last_gain: float = 0.0
    """The value of `seconds` when coverage last grew."""
    history: list[tuple[float, int]] = field(default_factory=list)
    """Pairs of `seconds` and `coverage`."""
    singletons: int = 0
    """Features that only one execution of the last slice showed."""
    sampled: int = 0
    """The executions among which `singletons` were counted."""
    exhausted: bool = False
    """Whether every input that the strategies can make has been run."""
    activity: str = ""
    """While a run is live: "fuzzing", "confirming", "shrinking: 12 choices" or empty."""
    findings: list[FindingResult] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    insight: Insight = field(default_factory=Insight)


@dataclass
class RunResult:
    seed: int
    engine: str
    """One of "libFuzzer", "portable" or "blind"."""
    jobs: int = 1
    budget: float = 0.0
    seconds: float = 0.0
    targets: list[TargetResult] = field(default_factory=list)
    """A file that did not import stands here as an unfuzzed target under its path."""
    remarks: list[str] = field(default_factory=list)
    """What belongs to no target, such as damaged files and orphans in the corpus."""
    interrupted: bool = False
    error: str = ""
    """What ended the run early, such as a full disk."""
    internal_error: str = ""
    folder: str = ""
    """The project's root from the repository's, with a final slash, if they differ."""
    change: ChangeResult | None = None

    def in_repository(self, file: str) -> str:
        return self.folder + file if is_in_project(file) else file

    @property
    def exit_status(self) -> int:
        if self.internal_error:
            return 3
        if self.interrupted:
            return 130
        if any(found.fails_run for target in self.targets for found in target.findings):
            return 1
        statuses = {target.status for target in self.targets}
        return 2 if self.error or "unfuzzed" in statuses or "fuzzed" not in statuses else 0
