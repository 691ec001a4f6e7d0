"""What is asked of a collection and what it finds, as plain data."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from fuzzbridge.errors import UsageError
from fuzzbridge.findings.ids import TargetId
from fuzzbridge.store.given import Reading
from fuzzbridge.store.settings import Settings

DRAFT_ADVICE = (
    "To have tests written for a module's functions: "
    "fuzzbridge draft MODULE --output test_drafted.py"
)


class NothingToFuzz(UsageError):
    pass


@dataclass(frozen=True)
class Selection:
    paths: tuple[str, ...] = ()
    keyword: str = ""
    marks: str = ""


@dataclass(frozen=True)
class Target:
    id: str
    reading: Reading | None = None
    """How atheris would give it a file, if it is a harness."""
    is_caller: bool = False
    """Whether it is a plain test that calls properties, and not one itself."""
    has_examples: bool = False
    dictionaries: tuple[Path, ...] = ()
    seeds: tuple[Path, ...] = ()
    timeout: float | None = None
    memory: int | None = None
    """The limits that a harness asks of libFuzzer."""

    @property
    def path(self) -> str:
        return TargetId.parse(self.id).path

    def limits(self, settings: Settings) -> tuple[float, int]:
        """What the user has set is never the default's own object, and so always wins."""
        timeout, memory = settings.for_target(self.id).timeout, settings.memory
        return (
            (timeout is Settings.timeout and self.timeout) or timeout,
            (memory is Settings.memory and self.memory) or memory,
        )

    def for_call(self, number: int) -> "Target":
        """The target for a later one of the properties that its test calls."""
        return replace(self, id=f"{self.id}#{number}", is_caller=False)


@dataclass(frozen=True)
class LeftOut:
    id: str
    reason: str
    kind: Literal["skipped", "plain", "broken", "deselected"]
    """What the user has `deselected` on the command line needs no mention."""


@dataclass
class Collection:
    targets: list[Target] = field(default_factory=list)
    superseded: list[Target] = field(default_factory=list)
    """The bytes of harnesses that only wrap a property. They are run for their saved findings."""
    left_out: list[LeftOut] = field(default_factory=list)
    modules: set[str] = field(default_factory=set)
    """The files that pytest imported to look for tests, whether or not it found any."""
    whole_paths: list[Path] = field(default_factory=list)
    """The files and folders in which every test was looked at."""
    compiles: bool = True
    """Whether our decoder may compile this release of Hypothesis's strategies."""

    def chosen(self, settings: Settings) -> "Collection":
        """With the targets that the settings exclude left out. Refuses if there never were any."""
        left_out = [left for left in self.left_out if left.kind != "deselected"]
        if not self.targets and all(left.kind == "plain" for left in left_out):
            count = len(left_out)
            detail = f"no test, of {count} collected, uses" if count else "no test was found with"
            raise NothingToFuzz(
                f"nothing to fuzz: {detail} @given, a state machine or an atheris harness"
                f"\n{DRAFT_ADVICE}"
            )
        chosen = Collection(superseded=self.superseded, left_out=left_out)
        for target in self.targets:
            if settings.for_target(target.id).exclude:
                chosen.left_out.append(LeftOut(target.id, "excluded in pyproject.toml", "skipped"))
            else:
                chosen.targets.append(target)
        return chosen

    @property
    def files(self) -> set[str]:
        """Those in which pytest found any test."""
        ids = (*(target.id for target in self.targets), *(left.id for left in self.left_out))
        return {TargetId.parse(each).path for each in ids}

    def why_missing(self, target_id: str) -> str:
        ids = (target_id, TargetId.parse(target_id).path)
        return next((left.reason for left in self.left_out if left.id in ids), "no such target")
