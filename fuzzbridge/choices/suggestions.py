"""Values that a user marked as special, kept for the mutator to try anywhere in an input."""

import dataclasses
import itertools
from collections import deque
from collections.abc import Iterable, Iterator

Leaf = int | float | str | bytes

MOST_LEAVES = 1024
LONGEST_LEAF = 4096
MOST_PARTS_PER_CALL = 16 * MOST_LEAVES

# Keyed so that 1 and 1.0 stay apart, as do 0.0 and -0.0, and NaN is kept once.
_leaves: dict[tuple[type, Leaf], Leaf] = {}


def suggest(values: Iterable[object]) -> None:
    """Record the numbers, strings and bytes in `values`, shallowest first, until full."""
    for leaf in _leaves_in(values):
        if len(_leaves) >= MOST_LEAVES:
            return
        _leaves.setdefault((type(leaf), leaf.hex() if isinstance(leaf, float) else leaf), leaf)


def suggested() -> list[Leaf]:
    """The distinct leaves of everything suggested so far, each of an exact built-in type."""
    return list(_leaves.values())


def _leaves_in(values: Iterable[object]) -> Iterator[Leaf]:
    # The allowance also ends the walk of a value that contains itself.
    pending = deque(itertools.islice(values, MOST_PARTS_PER_CALL))
    allowance = MOST_PARTS_PER_CALL - len(pending)
    while pending:
        value = pending.popleft()
        leaf = _as_leaf(value)
        if leaf is None:
            parts = list(itertools.islice(_parts(value), allowance))
            allowance -= len(parts)
            pending.extend(parts)
        elif not isinstance(leaf, str | bytes) or len(leaf) <= LONGEST_LEAF:
            yield leaf


def _as_leaf(value: object) -> Leaf | None:
    """A number, string or bytes without its subclass (an IntEnum's, say); else None."""
    match value:
        case bool():
            return None
        case int():
            return int.__int__(value)
        case float():
            return float.__float__(value)
        case str():
            return str.__str__(value)
        case bytes() | bytearray():
            return bytes(memoryview(value))
    return None


def _parts(value: object) -> Iterable[object]:
    if isinstance(value, dict):
        return itertools.chain.from_iterable(value.items())
    if isinstance(value, list | tuple | set | frozenset | deque):
        return value
    if isinstance(value, complex):
        return value.real, value.imag
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return (getattr(value, field.name, None) for field in dataclasses.fields(value))
    return ()
