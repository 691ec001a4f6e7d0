"""What counts as equal in a check, and the first place where two values differ."""

import dataclasses
import functools
import itertools
import math
import sys
from collections import Counter, OrderedDict, deque
from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from types import SimpleNamespace
from typing import Any, NamedTuple

from fuzzbridge.errors import UsageError

PLAIN_TYPES = frozenset({type(None), bool, int, str, bytes})
"""Immutable, and `==` tells any two values of one such type apart."""

_SEQUENCE_RULES: set[object] = {list.__eq__, tuple.__eq__, deque.__eq__}
_MAPPING_RULES: set[object] = {dict.__eq__}
_SET_RULES: set[object] = {set.__eq__, frozenset.__eq__}

_Parts = tuple[str, Iterator[tuple[Any, Any, Any]]]
"""A template for one step of a path, and each part's step, left side and right side."""


class _Nothing:
    def __repr__(self) -> str:
        return "nothing"


_NOTHING = _Nothing()
"""Stands past the end of the shorter of two sequences."""


class Difference(NamedTuple):
    path: str
    left: object
    right: object
    reason: str


@dataclasses.dataclass(frozen=True, kw_only=True)
class Equality:
    """By default NaN equals NaN, 0.0 differs from -0.0, and 1, 1.0 and True all differ.

    The rules hold at any depth. The tolerances are those of `math.isclose`. They apply to floats,
    complex numbers and decimals, but not to dictionary keys or set members.
    """

    rel_tol: float = 0.0
    abs_tol: float = 0.0
    nans_equal: bool = True
    signed_zeros: bool = True
    exact_types: bool = True

    def __post_init__(self) -> None:
        if not (0 <= self.rel_tol < 1 and 0 <= self.abs_tol < math.inf):
            raise UsageError(
                "rel_tol must be at least 0 and below 1, and abs_tol finite and at least 0, "
                f"not {self.rel_tol!r} and {self.abs_tol!r}"
            )

    def __call__(self, left: object, right: object) -> bool:
        return self.difference(left, right) is None

    def difference(self, left: Any, right: Any) -> Difference | None:
        # A stack of our own: a RecursionError here would be reported as the user's bug.
        stack: list[_Parts] = [("", iter([(None, left, right)]))]
        steps: list[object] = []
        # Holding the pairs keeps their ids from being reused.
        entered: dict[tuple[int, int], object] = {}
        while stack:
            for step, left, right in stack[-1][1]:
                kind = type(left)
                if kind is type(right) and kind in PLAIN_TYPES and left == right:
                    continue
                if left is right and self.nans_equal:
                    continue
                outcome = self._compare(left, right)
                if outcome is None:
                    continue
                if isinstance(outcome, str):
                    trail = zip(stack, [*steps, step], strict=True)
                    path = "".join(template.format(at) for (template, _), at in trail)
                    return Difference(path, left, right, outcome)
                if (pair := (id(left), id(right))) not in entered:
                    entered[pair] = (left, right)
                    stack.append(outcome)
                    steps.append(step)
                    break
            else:
                stack.pop()
                del steps[-1:]
        return None

    def _compare(self, left: Any, right: Any) -> _Parts | str | None:
        """None if equal, the reason if not, or the parts that decide it."""
        if left is _NOTHING or right is _NOTHING:
            return "lengths differ"
        kind: Any = type(left)
        if kind is not type(right) and self.exact_types:
            return f"types differ, {kind.__name__} and {type(right).__name__}"
        # A subclass that overrides __eq__ is left to say for itself what equal means.
        rule = kind.__eq__
        if rule is type(right).__eq__:
            if rule in _SEQUENCE_RULES:
                if len(left) == len(right):
                    return "[{}]", zip(itertools.count(), left, right)
                pairs = itertools.zip_longest(left, right, fillvalue=_NOTHING)
                return "[{}]", ((at, *pair) for at, pair in enumerate(pairs))
            if rule in _MAPPING_RULES:
                return self._compare_mappings(left, right)
            if rule in _SET_RULES:
                partners = self._pair_up(left, right, "member")
                return partners if isinstance(partners, str) else None
        if isinstance(left, float | Decimal) or isinstance(right, float | Decimal):
            return self._compare_numbers(left, right)
        return self._compare_objects(left, right)

    def _compare_objects(self, left: Any, right: Any) -> _Parts | str | None:
        kind: Any = type(left)
        if kind is type(right):
            if (names := compared_fields(left)) is not None:
                return _attributes(left, right, names)
            if kind is complex or _is_numpy(left, "complexfloating"):
                return _attributes(left, right, ("real", "imag"))
            if kind is OrderedDict:
                return ".items()", iter([(None, list(left.items()), list(right.items()))])
            if kind is Counter:
                return self._compare_mappings(_nonzero(left), _nonzero(right))
            if kind is SimpleNamespace:
                return self._compare_mappings(vars(left), vars(right))
        if is_array(left) and is_array(right):
            if left.shape != right.shape:
                return f"shapes differ, {left.shape} and {right.shape}"
            if left.dtype != right.dtype and self.exact_types:
                return f"dtypes differ, {left.dtype} and {right.dtype}"
            return "", iter([(None, left.tolist(), right.tolist())])
        if _is_numpy(left, "floating"):
            return self._compare_numbers(left, right)
        return None if left == right else _why_unequal(left, right)

    def _compare_numbers(self, left: Any, right: Any) -> str | None:
        if _is_nan(left) or _is_nan(right):
            if not (_is_nan(left) and _is_nan(right)):
                return "only one is NaN"
            return None if self.nans_equal else "NaN equals nothing"
        tolerant = self.rel_tol or self.abs_tol
        if left == right:
            if left == 0 and self.signed_zeros and not tolerant:
                same_sign = math.copysign(1, left.real) == math.copysign(1, right.real)
                return None if same_sign else "the zeros differ in sign"
            return None
        if not tolerant:
            return "values differ"
        try:
            # A decimal too large for a float would turn into an infinity, equal to any other.
            close = math.isfinite(left) and math.isclose(
                left, right, rel_tol=self.rel_tol, abs_tol=self.abs_tol
            )
        except (OverflowError, TypeError):
            close = False
        return None if close else f"not within rel_tol={self.rel_tol}, abs_tol={self.abs_tol}"

    def _compare_mappings(self, left: dict[Any, Any], right: dict[Any, Any]) -> _Parts | str:
        partners = self._pair_up(left, right, "key")
        if isinstance(partners, str):
            return partners
        return "[{!r}]", ((key, left[key], right[partner]) for key, partner in partners)

    def _pair_up(
        self, left: Collection[Any], right: Collection[Any], noun: str
    ) -> list[tuple[Any, Any]] | str:
        """Match each key or member with an equal one, or name one that has no match."""
        unmatched = {key: key for key in right}
        partners = []
        for key in left:
            kind = type(key)
            if kind in PLAIN_TYPES and key in unmatched and type(unmatched[key]) is kind:
                partners.append((key, unmatched.pop(key)))
                continue
            # A look-up takes 1 for True, and misses a key that holds a NaN.
            same = self._without_tolerance
            if key in unmatched and same(key, unmatched[key]):
                matches = [unmatched[key]]
            else:
                matches = [other for other in unmatched if same(key, other)]
            if not matches:
                return f"only the first has the {noun} {show(key)}"
            if len(matches) > 1 and isinstance(left, dict) and isinstance(right, dict):
                matches = [other for other in matches if self(left[key], right[other])] or matches
            partners.append((key, unmatched.pop(matches[0])))
        if unmatched:
            return f"only the second has the {noun} {show(next(iter(unmatched)))}"
        return partners

    @functools.cached_property
    def _without_tolerance(self) -> "Equality":
        return dataclasses.replace(self, rel_tol=0.0, abs_tol=0.0)


def compared_fields(value: object) -> tuple[str, ...] | None:
    """The fields that a dataclass's generated `__eq__` compares; None for any other value."""
    kind: type = type(value)
    return _compared_fields(kind) if hasattr(kind, "__dataclass_fields__") else None


@functools.lru_cache(maxsize=1024)
def _compared_fields(kind: Any) -> tuple[str, ...] | None:
    owner = next(base for base in kind.__mro__ if "__eq__" in vars(base))
    code = getattr(owner.__eq__, "__code__", None)
    if dataclasses.is_dataclass(owner) and code and "__create_fn__" in code.co_qualname:
        return tuple(field.name for field in dataclasses.fields(owner) if field.compare)
    return None


def is_array(value: object) -> bool:
    return _is_numpy(value, "ndarray")


def show(value: object, width: int = 400) -> str:
    """A repr that is short, and that cannot replace a check's failure with its own."""
    try:
        text = repr(value)
    except Exception as error:
        return f"<{type(value).__name__} whose repr raised {type(error).__name__}>"
    return text if len(text) <= width else f"{text[: width // 2]} ... {text[-width // 2 :]}"


def _attributes(left: object, right: object, names: Iterable[str]) -> _Parts:
    return ".{}", ((name, getattr(left, name), getattr(right, name)) for name in names)


def _nonzero(counts: Counter[Any]) -> dict[Any, int]:
    return {key: count for key, count in counts.items() if count}


def _is_nan(number: object) -> bool:
    if isinstance(number, Decimal):
        return number.is_nan()  # comparing a signalling NaN would raise
    return (isinstance(number, float) or _is_numpy(number, "floating")) and number != number


def _is_numpy(value: object, type_name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), type_name, ()))


def _why_unequal(left: Any, right: Any) -> str:
    kind: Any = type(left)
    if kind is type(right) and isinstance(left, str | bytes | bytearray):
        unequal = (at for at, (a, b) in enumerate(zip(left, right, strict=False)) if a != b)
        at = next(unequal, min(len(left), len(right)))
        return f"from index {at}, {left[at : at + 20]!r} against {right[at : at + 20]!r}"
    if kind.__eq__ is object.__eq__ and kind.__repr__ is object.__repr__:
        return f"different objects, and {kind.__name__} defines no __eq__"
    return "values differ"
