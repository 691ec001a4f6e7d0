"""Which rows a covering array's constraints allow, and whether given rows cover enough.

Parameters and their values appear here as indices, so values need not be hashable or comparable.
"""

import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from fuzzbridge.errors import UsageError

Assignment = Mapping[int, int]
"""The index of a value for each of some parameters."""

MOST_SEARCH_STEPS = 1_000_000


class _Constraint(NamedTuple):
    columns: tuple[int, ...]
    holds: Callable[..., object]


class Model:
    def __init__(
        self,
        parameters: Mapping[str, Sequence[object]],
        constraints: Sequence[Callable[..., object]],
    ) -> None:
        self.names = tuple(parameters)
        self.values = tuple(parameters.values())
        self._constraints = [_Constraint(self._columns_read(c), c) for c in constraints]
        self._clusters = _linked([constraint.columns for constraint in self._constraints])
        self._known: dict[tuple[tuple[int, ...], tuple[int | None, ...]], bool] = {}
        self._steps = 0

    def columns(self, names: Sequence[str], user: str) -> tuple[int, ...]:
        for name in names:
            if name not in self.names:
                raise UsageError(
                    f"{user} names {name!r}, but the parameters are {', '.join(self.names)}"
                )
        return tuple(map(self.names.index, names))

    def named(self, assignment: Assignment) -> dict[str, object]:
        return {self.names[c]: self.values[c][assignment[c]] for c in sorted(assignment)}

    def allows(self, assignment: Assignment) -> bool:
        """Whether some whole row with these values meets every constraint."""
        for cluster in self._clusters:
            key = (cluster, tuple(map(assignment.get, cluster)))
            if key not in self._known:
                fixed = {column: assignment[column] for column in cluster if column in assignment}
                free = [column for column in cluster if column not in fixed]
                self._known[key] = self._meets(fixed) and self._extends(fixed, free)
            if not self._known[key]:
                return False
        return True

    def faults(
        self, rows: Sequence[Assignment], interactions: Sequence[tuple[int, ...]]
    ) -> Iterator[str]:
        """Each row that is not allowed, and each allowed combination that no row holds."""
        for row in rows:
            if len(row) != len(self.names) or not self._meets(row):
                yield f"the row {self.named(row)} is not allowed"
                return
        for columns in interactions:
            present = {tuple(row[column] for column in columns) for row in rows}
            for indices in itertools.product(*(range(len(self.values[c])) for c in columns)):
                combination = dict(zip(columns, indices, strict=True))
                if indices not in present and self.allows(combination):
                    yield f"no row holds {self.named(combination)}"

    def _columns_read(self, constraint: Callable[..., object]) -> tuple[int, ...]:
        if not callable(constraint):
            raise UsageError(f"a constraint must be a function, not {constraint!r}")
        names = []
        for argument in inspect.signature(constraint).parameters.values():
            if argument.kind is argument.VAR_KEYWORD:
                return tuple(range(len(self.names)))
            if argument.name in self.names or argument.default is argument.empty:
                names.append(argument.name)
        if not names:
            raise UsageError("a constraint must take at least one of the parameters by name")
        return self.columns(names, "a constraint")

    def _meets(self, assignment: Assignment, changed: int | None = None) -> bool:
        """Whether no constraint whose parameters all have values is broken."""
        return all(
            holds(**self.named({column: assignment[column] for column in columns}))
            for columns, holds in self._constraints
            if (changed is None or changed in columns) and all(c in assignment for c in columns)
        )

    def _extends(self, fixed: dict[int, int], free: Sequence[int]) -> bool:
        if not free:
            return True
        column = free[0]
        for index in range(len(self.values[column])):
            self._steps += 1
            if self._steps > MOST_SEARCH_STEPS:
                raise UsageError(
                    f"the constraints need more than {MOST_SEARCH_STEPS:,} steps to solve: "
                    "split them into constraints that each take fewer parameters"
                )
            longer = {**fixed, column: index}
            if self._meets(longer, column) and self._extends(longer, free[1:]):
                return True
        return False


def _linked(column_sets: Sequence[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """Merge sets that overlap. Each of the results can then be solved alone."""
    clusters: list[set[int]] = []
    for columns in column_sets:
        merged = set(columns).union(*(c for c in clusters if not c.isdisjoint(columns)))
        clusters = [cluster for cluster in clusters if cluster.isdisjoint(merged)] + [merged]
    return [tuple(sorted(cluster)) for cluster in clusters]
