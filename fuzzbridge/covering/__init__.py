"""Covering arrays: a few rows that hold every allowed combination of any t parameters."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import covertable
from hypothesis import strategies as st

from fuzzbridge.covering.model import Assignment, Model
from fuzzbridge.errors import InternalError, UsageError
from fuzzbridge.strategies import copies_of, ordered_values

if TYPE_CHECKING:
    import pytest

MOST_PARAMETERS = 100
MOST_COMBINATIONS = 20_000
MOST_JOINT_VALUES = 1_000
"""Combinations of any one set of parameters. Each needs a row of its own."""

# Greedy selection gives fewer rows, in a time that grows with combinations times parameters.
_MOST_GREEDY_WORK = 100_000
_MOST_WORK_TO_RETRY = 5_000
_ATTEMPTS = 8

_Strengths = list[tuple[tuple[int, ...], int]]
"""Sets of columns, each with its strength. The first is the whole array."""


class CoveringArray(tuple[dict[str, Any], ...]):
    """The rows, each a dictionary from a parameter's name to its value."""

    def parametrize(self) -> "pytest.MarkDecorator":
        """A mark that runs a test once for each row, with an argument for each parameter."""
        import pytest

        return pytest.mark.parametrize(list(self[0]), [tuple(row.values()) for row in self])

    def strategy(self) -> st.SearchStrategy[dict[str, Any]]:
        """A strategy that draws a copy of one row."""
        return copies_of(tuple(self))


def covering_array(
    parameters: Mapping[str, Iterable[object]],
    *,
    strength: int = 2,
    constraints: Iterable[Callable[..., object]] = (),
    groups: Mapping[tuple[str, ...], int] | None = None,
) -> CoveringArray:
    """Rows in which every allowed combination of values of any `strength` parameters appears.

    A constraint takes some parameters by name and says whether their values may go together.
    `groups` gives some sets of parameters a higher strength. The same call gives the same rows.
    """
    if not 1 <= len(parameters) <= MOST_PARAMETERS:
        raise UsageError(f"there must be 1 to {MOST_PARAMETERS} parameters, not {len(parameters)}")
    if not all(isinstance(name, str) for name in parameters):
        raise UsageError(f"the names of parameters must be strings, not {list(parameters)}")
    if callable(constraints):
        raise UsageError("constraints must be a list of functions, even if there is only one")
    model = Model(
        {name: ordered_values(v, f"the values of {name!r}") for name, v in parameters.items()},
        list(constraints),
    )
    strengths = _strengths(model, strength, groups or {})
    interactions, combinations = _interactions(model, strengths)
    if not model.allows({}):
        raise UsageError("the constraints allow no row at all")
    work = combinations * len(model.names)
    salts = range(_ATTEMPTS if work <= _MOST_WORK_TO_RETRY else 1)
    greedy = work <= _MOST_GREEDY_WORK
    rows = min((_generate(model, strengths, salt, greedy=greedy) for salt in salts), key=len)
    if fault := next(model.faults(rows, interactions), None):
        raise InternalError(f"the generated covering array is wrong: {fault}")
    return CoveringArray(map(model.named, rows))


def _strengths(model: Model, strength: int, groups: Mapping[tuple[str, ...], int]) -> _Strengths:
    count = len(model.names)
    if not isinstance(strength, int) or not 1 <= strength <= count:
        raise UsageError(
            f"strength must be from 1 to {count}, the number of parameters, not {strength!r}"
        )
    strengths = [(tuple(range(count)), strength)]
    for names, raised in groups.items():
        if not isinstance(names, tuple):
            raise UsageError(f"a group must be a tuple of names, not {names!r}")
        columns = tuple(sorted(set(model.columns(names, "a group"))))
        if not isinstance(raised, int) or not strength <= raised <= len(columns):
            raise UsageError(
                f"the strength of the group {names} must be at least the array's ({strength}) "
                f"and at most its number of parameters ({len(columns)}), not {raised!r}"
            )
        strengths.append((columns, raised))
    return strengths


def _interactions(model: Model, strengths: _Strengths) -> tuple[list[tuple[int, ...]], int]:
    """The sets of columns whose values must all meet, and how many combinations that makes."""
    interactions = []
    combinations = 0
    for columns, strength in strengths:
        for chosen in itertools.combinations(columns, strength):
            interactions.append(chosen)
            joint = math.prod(len(model.values[column]) for column in chosen)
            if joint > MOST_JOINT_VALUES:
                raise UsageError(
                    f"{', '.join(model.names[column] for column in chosen)} alone have {joint:,} "
                    f"combinations, and the limit is {MOST_JOINT_VALUES:,}"
                )
            combinations += joint
            if combinations > MOST_COMBINATIONS:
                raise UsageError(
                    f"more than {MOST_COMBINATIONS:,} combinations to cover: "
                    "lower the strength, or use fewer parameters or values"
                )
    return interactions, combinations


def _generate(model: Model, strengths: _Strengths, salt: int, *, greedy: bool) -> list[Assignment]:
    # Placing the parameters with the most values first gives fewer rows.
    columns = sorted(range(len(model.names)), key=lambda column: -len(model.values[column]))
    rows: list[Assignment] = covertable.make(
        {column: list(range(len(model.values[column]))) for column in columns},
        salt=salt,
        strength=strengths[0][1],
        sub_models=[{"fields": group, "strength": raised} for group, raised in strengths[1:]],
        criterion=covertable.criteria.greedy if greedy else covertable.criteria.simple,
        # One constraint that sees every partial row, so that covertable never enters a dead end.
        # In its three-valued logic None means "ask again", whereas True would be final.
        constraints=[
            {
                "operator": "fn",
                "requires": [],
                "evaluate": lambda row: None if model.allows(row) else False,
            }
        ],
    )
    return sorted(rows, key=lambda row: sorted(row.items()))
