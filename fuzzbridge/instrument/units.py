"""The instrumented files and functions, and which lines their counters stand for."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

from fuzzbridge.instrument.templates import Compiled, Key


@dataclass(eq=False)
class File:
    name: str
    namespace: dict[str, Any]
    compiled: Compiled
    digest: str = ""
    """Of its source, unless it was generated."""
    units: dict[Key, "Unit"] = field(default_factory=dict)
    indices: dict[int, int] = field(default_factory=dict)
    """The counter of each marker in a function that has run."""

    def __post_init__(self) -> None:
        self.units = {key: Unit(self, *each) for key, each in self.compiled.templates.items()}

    def aims(self) -> Iterator[tuple[int, int]]:
        """The counter and the line of each statement that the search is aimed at."""
        aims = self.compiled.aims.items()
        return ((self.indices[marker], line) for marker, line in aims if marker in self.indices)


@dataclass(eq=False)
class Unit:
    """One `def` or lambda, and the function objects made from it."""

    file: File
    plain: CodeType
    counting: CodeType
    tracing: CodeType
    functions: list[FunctionType] = field(default_factory=list)
    counters: set[int] = field(default_factory=set)
    dormant: CodeType | None = None
    awake: bool = False
    rescans: int = 0

    @property
    def lines(self) -> set[int]:
        return {line for _, _, line in self.plain.co_lines() if line}
