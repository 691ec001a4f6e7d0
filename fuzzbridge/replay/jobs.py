"""What can be asked of a replay, and what it answers, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from fuzzbridge.choices.tape import Choice
from fuzzbridge.findings.finding import Call, Failure, Tree
from fuzzbridge.store.given import Reading

Result = TypeVar("Result", covariant=True)


@dataclass(frozen=True)
class Job(Generic[Result]):
    """Something for a worker to do."""

    target: str


class Tries(NamedTuple):
    """How often to run the last input: `fewest` times, and up to `most` within `seconds`."""

    fewest: int = 1
    most: int = 1
    seconds: float = 0.0
    once_failed: int = 1
    """Takes the place of `most` once it has failed."""


class View(NamedTuple):
    """What a person who is watching wants of a replay."""

    output: Path | None = None
    """Gets what the first try prints and logs, even if that kills its process."""
    variables: Path | None = None
    debug: Failure | None = None
    """If given, the debugger stops where this happens."""


@dataclass
class Replayed:
    inputs: list[list[Choice]] = field(default_factory=list)
    """As they were used, up to the one that decides."""
    spoilers: list[int] = field(default_factory=list)
    """Which of those before it failed."""
    raised: list[str] = field(default_factory=list)
    """The identities of what that input raised."""
    failures: list[Failure] = field(default_factory=list)
    """What pytest reports, after the test's decorators and its tear-down have had their say."""
    rejected: bool = False
    skip: str = ""
    seconds: float = 0.0
    outcomes: list[bool] = field(default_factory=list)
    """For each try, whether it failed."""


@dataclass(frozen=True)
class Replay(Job[Replayed]):
    """Runs the inputs in order, or with none, the test's `@example`s. Sends `Values`."""

    inputs: Sequence[list[Choice]]
    mode: Literal["plain", "watched", "decoded"] = "plain"
    """`watched` records the values as it goes, for an input that may never return. `decoded`
    takes any choices and is quick, but gives no verdict; it also sends the last `Record`."""
    until: frozenset[str] = frozenset()
    """An earlier input that raises one of these identities takes the last one's place."""
    tries: Tries = Tries()  # noqa: RUF009
    view: View = View()  # noqa: RUF009


class Values(NamedTuple):
    """Of one input, so far. None while it runs unwatched."""

    at: int
    call: Call | None
    has_failed: bool = False


@dataclass(frozen=True)
class Reencode(Job[list[Choice] | None]):
    """Finds the choices that make the saved values today."""

    saved: Call


@dataclass(frozen=True)
class Convert(Job[list[Choice]]):
    """Finds the choices for the content of a foreign file, mostly without running the test."""

    content: bytes
    reading: Reading | None


@dataclass(frozen=True)
class Encode(Job[list[bytes | str]]):
    """Gives a tape, or the reason for refusing, for each seed. The test does not run."""

    seeds: Sequence[tuple[str, bytes | dict[str, Any]]]
    """What to call it, and a file's content or the arguments by name."""


@dataclass
class Original:
    """What an export must know of a test."""

    module: str
    path: list[str]
    """The names that lead from the module to the test."""
    is_plain: bool
    """Whether calling its body, with `fixtures` and `parameters`, does all that pytest would."""
    fixtures: list[str]
    parameters: dict[str, Tree]
    definition: tuple[str, int] | None
    """The file of its body, and the first line of its decorators."""
    machine: str | None = None
    invariants: dict[str, bool] = field(default_factory=dict)
    """Each with whether it is checked before all the machine's initializers have run."""
    initializers: int = 0


@dataclass(frozen=True)
class Inspect(Job[Original]):
    """The test is set up, but does not run."""


class Leak(NamedTuple):
    choices: list[Choice]
    call: Call
    failure: Failure


@dataclass(frozen=True)
class FindLeak(Job[Leak | None]):
    """Looks among the inputs for one that leaves more memory behind each time it runs."""

    inputs: Sequence[list[Choice]]
    enough: int
    """So many bytes settle it."""


class Published(Protocol):
    def publish(self, choices: Sequence[Choice] | None, executions: int = 0) -> None: ...
    def journal(self, choice: Choice) -> None: ...
    def clear(self) -> None: ...


class Link(Protocol):
    """A job's way out of its process."""

    root: Path

    @property
    def current(self) -> Published: ...
    def send(self, event: object) -> None: ...
