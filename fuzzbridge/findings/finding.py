"""What a finding is, apart from how it is found, stored or shown."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from fuzzbridge.choices.tape import Choice

Kind: TypeAlias = Literal["exception", "timeout", "memory", "crash"]
Stage: TypeAlias = Literal["input", "test", "session"]
Tree: TypeAlias = Any
"""A value as JSON-ready literals and constructor calls; `values` reads it."""


@dataclass(frozen=True)
class Frame:
    file: str
    """Relative to the project's root when it lies inside it."""
    line: int
    function: str
    code: str


@dataclass(frozen=True)
class Failure:
    kind: Kind
    type: str
    """The exception's name, or "Timeout", "OutOfMemory", "SIGSEGV", "Exit" and the like."""
    message: str
    identity: str
    """Twelve hex digits, equal for one bug until its function or statement is edited."""
    location: str
    """The "file:line" of the frame that gives the identity; empty when no stack could be had."""
    frames: tuple[Frame, ...] = ()
    """The user's frames, outermost first."""
    label: str = ""
    """Which of several joined checks broke."""
    site: tuple[Frame, ...] = ()
    """The frames that give the identity, innermost first, each with its whole statement."""
    cause: "Failure | None" = None
    """The exception at the start of the chain, if a handler wrapped one."""
    stage: Stage = "input"
    """When it shows: as the `input` runs; at the end of the `test`, from a thread or its own
    fixtures; or when a class, a module or the `session` is torn down."""

    @property
    def late(self) -> bool:
        return self.stage == "session"

    @property
    def is_fatal(self) -> bool:
        """Whether it takes its process with it."""
        return self.kind != "exception" and self.type not in ("MemoryError", "MemoryLeak")

    @property
    def is_leak(self) -> bool:
        return self.type == "MemoryLeak"


@dataclass
class Draw:
    """One value that the test took from `data()`."""

    label: str | None
    value: Tree


@dataclass
class Step:
    """One rule that a state machine ran."""

    rule: str
    arguments: dict[str, Tree]
    results: list[str] = field(default_factory=list)
    """The names under which later steps refer to what the rule returned."""
    unpacks: bool = False
    """Whether the rule returned `multiple(...)`."""


@dataclass
class Call:
    """The values of one execution, as they were before the test touched them."""

    arguments: dict[str, Tree] = field(default_factory=dict)
    draws: list[Draw] = field(default_factory=list)
    machine: str | None = None
    """The class's name, when the target is a state machine."""
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Launch(NamedTuple):
    """What a process must be started with for a finding to show."""

    hash_seed: str
    arguments: tuple[str, ...] = ()
    """Those of an atheris script."""


@dataclass
class Earlier:
    """An input that must run first, in the same process."""

    target: str
    choices: list[Choice]
    call: Call = field(default_factory=Call)
    times: int = 1


@dataclass
class Finding:
    """One failing input. Findings of one target and identity are variants of one bug."""

    target: str
    failure: Failure
    choices: list[Choice]
    call: Call = field(default_factory=Call)
    confirmed: bool | None = None
    """Whether it failed again in a fresh process; None until that has been tried."""
    shrunk: bool = False
    """Whether shrinking ran to its end. If not, the next run goes on with it."""
    known: str | None = None
    """The reason that the user gave for marking it known."""
    seed: int = 0
    hash_seed: str = "0"
    versions: dict[str, str] = field(default_factory=dict)
    timeout: float | None = None
    memory: int | None = None
    """The limits that it needs, in seconds and bytes."""
    history: list[Earlier] = field(default_factory=list)
    rate: tuple[int, int] | None = None
    """For an intermittent bug: it failed so many times, in so many."""
    explicit: bool = False
    """Whether the test's own `@example`s fail it, in a way that no choices do."""
    script_arguments: tuple[str, ...] = ()
    explanation: list[str] = field(default_factory=list)
    """What matters in its input, as sentences."""

    @property
    def launch(self) -> Launch:
        return Launch(self.hash_seed, self.script_arguments)

    def limits(self, timeout: float, memory: int) -> tuple[float, int]:
        """The limits under which to run it again, given those in force.

        A looser limit would hide a timeout or a memory finding. A tighter one would cut any other
        finding short.
        """
        kind = self.failure.kind
        if self.timeout is not None:
            timeout = self.timeout if kind == "timeout" else max(timeout, self.timeout)
        if self.memory is not None:
            memory = self.memory if kind == "memory" else max(memory, self.memory)
        return timeout, memory
