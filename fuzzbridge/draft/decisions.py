"""What has been drafted and left out so far, as plain data. It outlasts a worker."""

from dataclasses import dataclass, field
from typing import NamedTuple


class LeftOut(Exception):
    """The message says why there is no test."""


class Test(NamedTuple):
    name: str
    drawn: tuple[tuple[str, str], ...]
    """Each argument, with the source of its strategy."""
    decorators: tuple[str, ...]
    body: tuple[str, ...]
    imports: frozenset[str]

    @property
    def source(self) -> str:
        strategies = ", ".join(f"{name}={strategy}" for name, strategy in self.drawn)
        head = f"def {self.name}({', '.join(name for name, _ in self.drawn)}):"
        body = (f"    {line}" for line in self.body)
        return "\n".join([f"@given({strategies})", *self.decorators, head, *body])


class Trying(NamedTuple):
    """A worker is about to run a candidate for a test."""

    candidate: str


class Decision(NamedTuple):
    subject: str
    tests: list[Test]
    reason: str = ""
    """Why there are none."""
    is_narrow: bool = False


@dataclass
class Decisions:
    made: dict[str, Decision] = field(default_factory=dict)
    fatal: dict[str, str] = field(default_factory=dict)
    """The candidates that ended a worker, and how."""
