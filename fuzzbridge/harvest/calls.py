"""Recorded calls, as plain data."""

import heapq
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import NamedTuple, TypeAlias

from fuzzbridge.findings.finding import Tree

_MOST_CALLS = 500


class Function(NamedTuple):
    """The same for a project's source and for its installed copy."""

    module: str
    name: str

    @classmethod
    def of(cls, code: CodeType, names: Mapping[str, object]) -> "Function":
        """`names` are its globals."""
        return cls(str(names.get("__name__")), code.co_qualname)

    @classmethod
    def running_in(cls, frame: FrameType) -> "Function":
        return cls.of(frame.f_code, frame.f_globals)

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]


class Observation(NamedTuple):
    """One call."""

    function: Function
    values: dict[str, Tree]
    """The arguments that are plain data. For a stream, its content."""
    kinds: dict[str, str]
    """The type of each other argument, as `module:name`."""
    is_direct: bool
    """Whether the caller lay outside the function's own package."""
    raised: str = ""
    """The type of what it raised, in a test that passed all the same."""


@dataclass
class Observations:
    """Keeps a sample of the different calls of each function, whatever their order."""

    _samples: dict[tuple[Function, bool], dict[int, Observation]] = field(default_factory=dict)

    def add(self, observations: Iterable[Observation]) -> None:
        for each in observations:
            sample = self._samples.setdefault((each.function, each.is_direct), {})
            sample[zlib.crc32(ascii(each[1:]).encode())] = each
            if len(sample) > 2 * _MOST_CALLS:
                for key in heapq.nlargest(_MOST_CALLS, sample):
                    del sample[key]

    def of(self, function: Function, *, is_direct: bool) -> list[Observation]:
        sample = self._samples.get((function, is_direct), {})
        return [sample[key] for key in heapq.nsmallest(_MOST_CALLS, sample)]


Flows: TypeAlias = Mapping[Function, Sequence[tuple[str, str]]]
"""For each function that a target calls: a parameter, and the drawn argument that it is given."""
